"""kcf_tracker as a separate process: choosing targets, and what it reports."""

from functools import partial

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, PointStamped, PoseStamped, TwistStamped, Vector3Stamped
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, LaserScan, RegionOfInterest
from std_msgs.msg import Empty, Header, String
from std_srvs.srv import Trigger
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2D, Detection2DArray

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.ros.messages import box_of, class_and_score, detection_message
from kcf_ros.ros.running import LATCHED
from testbed.driven import TRACKER, Driven, header_at
from testbed.rig import wait
from testbed.room import DepthCamera, wall
from testbed.stage import Stage, walk

STAGE = Stage()
BOXES = walk(40)
FRAMES = STAGE.frames(BOXES)


@pytest.mark.parametrize("preset", ["robust", "kcf"])
def test_the_boxes_are_the_cores_own(rig, preset):
    node = Driven(rig, preset=preset)
    singles = rig.listen(Detection2D, "kcf_tracker/detection")
    assert node.step(FRAMES[0]) == []
    node.choose(BOXES[0])
    core = Tracker(FRAMES[0], BOXES[0], TrackerConfig.from_preset(preset), time=0.0)
    for index, frame in enumerate(FRAMES[1:], 1):
        (found,), expected = node.step(frame), core.update(frame, sum([0.04] * index))
        assert box_of(found) == pytest.approx(expected.box, abs=1e-9)
        assert class_and_score(found)[1] == pytest.approx(expected.score, abs=1e-9)
        assert (found.id, found.header) == ("1", header_at(index))
    wait(lambda: len(singles) == 39)
    assert singles == [array.detections[0] for array in node.arrays[1:]]


def test_states_and_a_new_roi_in_each(rig):
    node = Driven(rig)
    singles = rig.listen(Detection2D, "kcf_tracker/detection")
    node.send_roi(BOXES[0])
    node.settle()
    assert box_of(node.step(FRAMES[0])[0]) == BOXES[0]
    assert not any(node.step(STAGE.background) for _ in range(5))
    assert len(wait(lambda: singles)) == 1
    assert [node.step(FRAMES[0]) for _ in range(6)][-1][0].id == "1"
    node.choose(BOXES[0])
    node.step(STAGE.background)
    node.begin(FRAMES[30], BOXES[30])
    assert node.step(FRAMES[31])[0].id == "3"

    node.step(STAGE.background)
    node.set(lost_timeout=0.3)
    node.await_state("lost")
    node.set(lost_timeout=0)
    assert not any(node.step(FRAMES[31]) for _ in range(10))
    node.choose(BOXES[31])
    assert node.step(FRAMES[32])
    assert rig.call(Trigger, "kcf_tracker/stop").success
    assert node.step(FRAMES[33]) == []
    node.await_state("idle")
    assert node.states == ["idle", *["tracking", "searching"] * 3, "lost", "tracking", "idle"]


def test_it_says_that_it_is_starting(rig):
    heard = []
    rig.node.create_subscription(Empty, "kcf_tracker/starting", heard.append, 10)
    rig.start(TRACKER)
    wait(lambda: len(heard) > 1)


def test_no_input_and_back(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    node.step(FRAMES[1])
    node.set(input_timeout=0.5)
    node.await_state("no_input")
    wait(lambda: node.arrays[-1].detections == [])
    assert node.step(FRAMES[2])[0].id == "1"
    wait(lambda: node.states.count("no_input") == 2)

    node.set(input_timeout=60)  # The state decides what is stale, not a second clock.
    node.send_roi(BOXES[30])
    node.settle()
    assert node.process.log.count("ROI accepted") == 1
    assert box_of(node.step(FRAMES[30])[0]) == BOXES[30]


def test_a_refused_box_leaves_the_track_alone(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    for box in (Box(5, 5, 0, 0), Box(0, 0, 2**32 - 1, 2**32 - 1), Box(900, 900, 30, 30)):
        node.choose(box, "ROI refused: the box")
    targets = rig.publisher(Detection2D, "kcf_tracker/target")
    for box in (Box(9, 9, float("nan"), 30), Box(90, 90, -30, -30)):
        targets.publish(detection_message(Header(), box))
    node.process.expect("Target refused: the box", 2)
    targets.publish(detection_message(header_at(-100), BOXES[0]))
    node.process.expect("no longer held")
    assert node.step(FRAMES[1])[0].id == "1"


def test_a_late_target_gives_the_same_track(rig):
    node = Driven(rig, max_targets=2)
    targets = rig.publisher(Detection2D, "kcf_tracker/target")
    node.step(FRAMES[0])
    targets.publish(detection_message(Header(), BOXES[0], "prompt"))
    node.await_state("tracking")
    for frame in FRAMES[1:31]:
        node.step(frame)
    targets.publish(detection_message(header_at(0), BOXES[0], "late", "toy"))
    node.process.expect("The primary target is 'late'")
    for frame in FRAMES[31:]:
        prompt, late = node.step(frame)
        assert (late.bbox, late.id, class_and_score(late)[0]) == (prompt.bbox, "late", "toy")
    rig.publisher(String, "kcf_tracker/drop").publish(String(data="late"))
    node.process.expect("Dropped target 'late'")
    assert [found.id for found in node.step(FRAMES[-1])] == ["prompt"]


def test_clicks(rig):
    node = Driven(rig, click_size=40)
    node.step(FRAMES[0])
    click = PointStamped(header=header_at(0), point=Point(x=84.0, y=90.0))
    rig.publisher(PointStamped, "kcf_tracker/click").publish(click)
    node.process.expect("Click accepted as target '1': x 64, y 70, width 40, height 40")
    rig.publisher(Point, "kcf_tracker/debug_image_mouse_left").publish(Point(x=200.0, y=100.0))
    node.process.expect("Click accepted as target '2'")
    assert box_of(node.step(FRAMES[0])[0]) == pytest.approx((180, 80, 40, 40), abs=0.5)


def test_each_sender_can_tell_its_own_outcome(rig):
    node = Driven(rig)
    outcomes = rig.listen(DiagnosticArray, "kcf_tracker/choice")
    node.step(FRAMES[0])
    mine, theirs = Header(frame_id="mine"), header_at(0)
    target = detection_message(mine, Box(300, 20, 40, 30.5), "cup")
    rig.publisher(Detection2D, "kcf_tracker/target").publish(target)
    click = PointStamped(header=theirs, point=Point(x=-5.0))
    rig.publisher(PointStamped, "kcf_tracker/click").publish(click)
    wait(lambda: len(outcomes) == 2)
    assert [each.header for each in outcomes] == [mine, theirs]
    (taken,), (refused,) = (each.status for each in outcomes)
    assert (taken.name, taken.level, taken.message) == ("Target", DiagnosticStatus.OK, "accepted")
    values = {pair.key: pair.value for pair in taken.values}
    assert (values.pop("id"), values.pop("frame_stamp")) == ("cup", "1000000000000")
    assert Box(**{key: float(value) for key, value in values.items()}) == (300, 20, 20, 30.5)
    assert (refused.name, refused.level, refused.values) == ("Click", DiagnosticStatus.ERROR, [])
    assert "outside the 320 x 240 frame" in refused.message


def test_select_answers_with_the_id_or_the_reason(rig):
    node, middle = Driven(rig), Box.around(160, 120, 48, 40)
    answer = rig.call(Trigger, "kcf_tracker/select")
    assert (answer.success, answer.message) == (False, "the camera sends no images")
    node.step(STAGE.frame(middle))
    answer = rig.call(Trigger, "kcf_tracker/select")
    assert (answer.success, answer.message) == (True, "1")
    assert box_of(node.step(STAGE.frame(middle))[0]).contains(160, 120)


def test_the_image_size_is_published_when_it_changes(rig):
    node = Driven(rig)
    node.step(FRAMES[0])
    sizes = rig.listen(RegionOfInterest, "kcf_tracker/image_size", LATCHED)
    wait(lambda: sizes)
    for frame in (FRAMES[1], FRAMES[2][:100, :200]):
        node.step(frame)
    wait(lambda: len(sizes) > 1)
    assert [(size.width, size.height) for size in sizes] == [(320, 240), (200, 100)]


def test_a_detector_starts_a_target_on_its_own_frame_unless_stopped(rig):
    node = Driven(rig, auto_select=True)
    for frame in FRAMES[:30]:
        node.step(frame)
    found = detection_message(header_at(0), BOXES[0], "", "toy")
    array = Detection2DArray(header=header_at(0), detections=[found])
    detector = rig.publisher(Detection2DArray, "detector/detections")
    detector.publish(array)
    node.await_state("tracking")
    (tracked,) = node.step(FRAMES[30])
    assert box_of(tracked).overlap(BOXES[30]) > 0.85 and class_and_score(tracked)[0] == "toy"

    assert rig.call(Trigger, "kcf_tracker/stop").success
    detector.publish(array)
    node.settle()
    assert node.step(FRAMES[31]) == [] and node.diagnostics()["stopped"] == "true"
    assert rig.call(Trigger, "kcf_tracker/resume").success
    detector.publish(array)
    node.process.expect("The primary target is '2'")


def test_a_detector_of_another_type_or_with_no_usable_box_is_named(rig):
    node = Driven(rig, detector_classes=[0, 2])
    other = rig.start(
        TRACKER, "-r", "__node:=other", "-r", "detector/detections:=kcf_tracker/state"
    )
    other.expect("has the type std_msgs/msg/String, not vision_msgs/msg/Detection2DArray")
    node.step(FRAMES[0])
    found = detection_message(header_at(0), BOXES[0], "", "7")
    rig.publisher(Detection2DArray, "detector/detections").publish(
        Detection2DArray(detections=[found])
    )
    node.process.expect("the class '7' is not in detector_classes")
    assert node.set(detector_classes=7).successful
    wait(lambda: node.get("detector_classes") == "7")


def test_bearing_position_pose_and_velocity(rig):
    node = Driven(rig, target_frame="/person")
    poses, frames = rig.listen(PoseStamped, "kcf_tracker/pose"), rig.listen(TFMessage, "/tf")
    velocities = rig.listen(TwistStamped, "kcf_tracker/velocity")
    bearings = rig.listen(Vector3Stamped, "kcf_tracker/bearing")
    positions = rig.listen(PointStamped, "kcf_tracker/position")
    info, depth = rig.publisher(CameraInfo, "camera_info", LATCHED), rig.publisher(Image, "depth")
    # The node subscribes anew to a latched publisher, and would lose what was on its way.
    readers = partial(rig.node.get_subscriptions_info_by_topic, info.topic_name)
    wait(lambda: [each.qos_profile.durability for each in readers()] == [LATCHED.durability])
    node.settle()
    node.begin(FRAMES[0], BOXES[0])
    info.publish(CameraInfo())
    node.settle()
    for frame in FRAMES[1:4]:
        node.step(frame)
    node.settle()
    assert not bearings and node.process.log.count("No bearing: the camera is not calibrated") == 1

    info.publish(CameraInfo(k=[400.0, 0.0, 159.5, 0.0, 400.0, 119.5, 0.0, 0.0, 1.0]))
    millimetres = np.full((240, 320), 2500, "<u2").tobytes()
    image = Image(height=240, width=320, step=640, encoding="16UC1", data=millimetres)
    image.header = header_at(4)
    depth.publish(image)
    node.settle()
    (found,) = node.step(FRAMES[4])
    x, y = box_of(found).centre
    expected = np.array([(x - 160) / 400, (y - 120) / 400, 1])
    ray, point = wait(lambda: bearings)[0].vector, wait(lambda: positions)[0].point
    assert (ray.x, ray.y, ray.z) == pytest.approx(expected / np.linalg.norm(expected))
    assert (point.x, point.y, point.z) == pytest.approx(2.5 * expected)
    assert found.results[0].pose.pose.position == point and bearings[0].header == header_at(4)

    covariance = found.results[0].pose.covariance.reshape(6, 6)
    assert min(np.linalg.eigvalsh(covariance)) > 0 and covariance[2, 2] < 0.1**2

    # This depth comes after its image.
    for index in range(5, 12):
        node.step(FRAMES[index])
        assert len(positions) == index - 4
        image.header = header_at(index)
        depth.publish(image)
        wait(lambda: positions[-1].header == image.header)
    wait(lambda: len(poses) == len(frames) == 8 and velocities[-1].header == image.header)
    pose, (frame,), twist = poses[-1].pose, frames[-1].transforms, velocities[-1].twist
    assert pose.position == positions[-1].point and poses[-1].header == frame.header == image.header
    assert (frame.child_frame_id, frame.transform.translation.x) == ("person", pose.position.x)
    assert frame.transform.rotation == pose.orientation
    axis = np.array([pose.orientation.x, pose.orientation.y, pose.orientation.z])
    turn = cv2.Rodrigues(axis / np.linalg.norm(axis) * 2 * np.arccos(pose.orientation.w))[0]
    away = np.array([pose.position.x, 0, pose.position.z])
    assert turn[:, 0] == pytest.approx(away / np.linalg.norm(away))
    assert turn[:, 2] == pytest.approx((0, -1, 0), abs=1e-9)
    # 2 px across and 0.7 px down a frame, at 25 Hz and 2.5 m.
    linear = (twist.linear.x, twist.linear.y, twist.linear.z)
    assert linear == pytest.approx((0.31, 0.11, 0), abs=0.04)

    (later,) = node.step(FRAMES[12], header_at(50))
    wait(lambda: len(bearings) == 9)
    assert later.results[0].pose.covariance[0] == -1 and len(positions) == 8


def test_each_depth_image_gives_obstacles_with_no_target(rig):
    node = Driven(rig)
    scans, depth = rig.listen(LaserScan, "kcf_tracker/obstacles"), rig.publisher(Image, "depth")
    millimetres = DepthCamera(0.4, pitch=15).see([wall(2, (0.1, 9))]).values.tobytes()
    image = Image(height=240, width=320, step=640, encoding="16UC1", data=millimetres)
    image.header = header_at(0)
    for _ in range(11):
        node.step(FRAMES[0])
    depth.publish(image)
    node.process.expect("No obstacles: there is no CameraInfo")
    node.set(horizontal_fov=70.0)
    # After its image, and with no image yet.
    node.step(FRAMES[1])
    for index in 11, 12:
        image.header = header_at(index)
        depth.publish(image)
        wait(lambda: scans and scans[-1].header.stamp == image.header.stamp)
    assert [scan.header.frame_id for scan in scans] == ["camera_level"] * 2
    scan = scans[-1]
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    assert angles[-1] == pytest.approx(scan.angle_max, abs=1e-5)
    right, left, unseen = (scan.ranges[angles.searchsorted(angle)] for angle in (-0.3, 0.3, 1))
    assert np.isposinf(right) and left == pytest.approx(2.1, abs=0.08) and np.isnan(unseen)


def test_debug_images_and_diagnostics(rig):
    node = Driven(rig, debug_rate_hz=0.01)
    node.begin(FRAMES[0], BOXES[0])
    raw = rig.listen(Image, "kcf_tracker/debug_image")
    jpegs = rig.listen(CompressedImage, "kcf_tracker/debug_image/compressed")
    for frame in FRAMES[1:10]:
        node.step(frame)
    values = node.diagnostics()
    wait(lambda: raw and jpegs)
    assert values["state"] == "tracking" and values["target 1"].startswith("tracking")
    assert 0 < float(values["processing_ms_p50"]) <= float(values["processing_ms_p99"])

    assert [message.header for message in raw + jpegs] == [header_at(1)] * 2
    picture = np.frombuffer(raw[0].data, np.uint8).reshape(240, 320, 3)
    assert (picture[88:94, 56:65] == (110, 230, 70)).all(2).any()
    decoded = cv2.imdecode(np.frombuffer(jpegs[0].data, np.uint8), cv2.IMREAD_COLOR)
    assert cv2.absdiff(decoded, picture).mean() < 6
