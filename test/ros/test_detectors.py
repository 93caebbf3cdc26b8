"""Detectors that publish types of their own."""

import pytest
from vision_msgs.msg import Detection2DArray

from kcf_ros.ros.messages import box_of, class_and_score, detection_message
from testbed.driven import TRACKER, Driven
from testbed.stage import Stage, walk

BOXES = walk(3)
FRAMES = Stage().frames(BOXES)


def yolo_ros(header, box):
    types = pytest.importorskip("yolo_msgs.msg")
    found = types.Detection(class_id=0, class_name="person", score=0.9)
    found.bbox.center.position.x, found.bbox.center.position.y = box.centre
    found.bbox.size.x, found.bbox.size.y = map(float, box[2:])
    return types.DetectionArray(header=header, detections=[found])


def ultralytics_ros(header, box):
    inner = Detection2DArray(detections=[detection_message(type(header)(), box, "", "person")])
    return pytest.importorskip("ultralytics_ros.msg").YoloResult(header=header, detections=inner)


@pytest.mark.parametrize("wrapped", [yolo_ros, ultralytics_ros])
def test_its_boxes_start_a_target(rig, wrapped):
    node = Driven(rig, detector_classes="person", auto_select=True)
    node.step(FRAMES[0])
    message = wrapped(node.arrays[-1].header, BOXES[0])
    detector = rig.publisher(type(message), "detector/detections")
    detector.publish(message)
    node.await_state("tracking")
    (found,) = node.step(FRAMES[1])
    assert box_of(found).overlap(BOXES[1]) > 0.9 and class_and_score(found)[0] == "person"


@pytest.mark.parametrize("named", [True, False])
def test_when_its_topic_is_silent_those_that_exist_are_named(rig, named):
    kind = pytest.importorskip("yolo_msgs.msg").DetectionArray
    rig.node.create_publisher(kind, "yolo/camera/detections", 1)
    node = rig.start(TRACKER, *["-r", "detector/detections:=yolo/detections"] * named)
    topic = f"{rig.namespace}/{'yolo' if named else 'detector'}/detections"
    existing = f"{rig.namespace}/yolo/camera/detections"
    node.expect(f"No detections on {topic}. Detection topics that exist: {existing}\n")
