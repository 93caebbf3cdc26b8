"""Detectors that publish types of their own."""

import pytest
from vision_msgs.msg import Detection2DArray

from kcf_ros.ros.messages import box_of, class_and_score, detection_message
from testbed.driven import Driven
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
    node = Driven(rig, detector_classes="person")
    node.step(FRAMES[0])
    message = wrapped(node.arrays[-1].header, BOXES[0])
    detector = rig.publisher(type(message), "detector/detections")
    detector.publish(message)
    node.await_state("tracking")
    (found,) = node.step(FRAMES[1])
    assert box_of(found).overlap(BOXES[1]) > 0.9 and class_and_score(found)[0] == "person"
