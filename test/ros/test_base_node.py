"""A base's follower on real topics: lidar, depth, late odometry, and a tracker that dies."""

import math
import time

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, TransformStamped, TwistStamped, Vector3Stamped
from nav_msgs.msg import Odometry
from rclpy.duration import Duration
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Empty, Header, String
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray

from kcf_ros.control.settings import FollowSettings
from kcf_ros.ros.lidar import Lidar, beams
from kcf_ros.ros.messages import nanoseconds
from kcf_ros.ros.running import LATCHED
from testbed.rig import wait


class Robot:
    """The follower, with the test in the place of the tracker and the lidar."""

    def __init__(self, rig, first_state="idle", **parameters):
        self.rig = rig
        self.process = rig.start("kcf_ros.ros.nodes.follow", drive="base", **parameters)
        self.commands = rig.listen(TwistStamped, "cmd_vel")
        self._bearing = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
        self._position = rig.publisher(PointStamped, "kcf_tracker/position")
        self._state = rig.publisher(String, "kcf_tracker/state", LATCHED)
        self.say(first_state)
        self.say("tracking")
        self._metres = 9.0

    def header(self, frame="", age=0.0):
        stamp = self.rig.node.get_clock().now() - Duration(seconds=age)
        return Header(stamp=stamp.to_msg(), frame_id=frame)

    def say(self, state):
        self._state.publish(String(data=state))
        self.rig.sync("kcf_follow")

    def show(self, left=0.0):
        """The target comes nearer, as if the base drove, and so no fault arises."""
        self._metres = max(self._metres - 0.01, 3)
        bearing, position = Vector3Stamped(header=self.header()), PointStamped()
        position.header = bearing.header
        for vector in bearing.vector, position.point:
            vector.x, vector.z = -left * self._metres, self._metres
        self._bearing.publish(bearing)
        self._position.publish(position)
        time.sleep(0.02)

    def drives(self):
        return any(command.twist.linear.x for command in self.commands[-10:])


def scan_of(header, ranges):
    step = math.tau / len(ranges)
    limits = {"range_min": 0.1, "range_max": 12.0, "angle_min": -math.pi, "angle_increment": step}
    return LaserScan(header=header, ranges=list(map(float, ranges)), **limits)


def link(parent, child, x=0.0, y=0.0, **rotation):
    message = TransformStamped(header=Header(frame_id=parent), child_frame_id=child)
    message.transform.translation.x, message.transform.translation.y = x, y
    message.transform.rotation.w = 0.0
    for name, value in rotation.items():
        setattr(message.transform.rotation, name, value)
    return message


@pytest.mark.parametrize("topic", ["scan", "kcf_tracker/obstacles"])
def test_an_obstacle_stops_it_and_it_says_so(rig, topic):
    robot = Robot(rig, timeout=10)
    reports, scans = rig.listen(DiagnosticArray, "/diagnostics"), rig.publisher(LaserScan, topic)
    # The lidar faces backwards, as many do. The tracker's scan needs no transform.
    frames = TFMessage(transforms=[link("base_link", "laser", z=1.0)])
    rig.publisher(TFMessage, "/tf_static", LATCHED).publish(frames)
    ranges = np.full(360, np.inf)

    def step():
        scans.publish(scan_of(robot.header("laser"), ranges))
        robot.show()

    ranges[0 if topic == "scan" else 180] = 0.5
    rig.sync("kcf_follow")
    wait(lambda: step() or any("blocked" in each.status[0].message for each in reports))
    assert not robot.drives()
    ranges[:] = np.roll(ranges, 180)
    wait(lambda: step() or robot.drives())


def test_a_search_ends_when_the_tracker_stops_answering(rig):
    robot = Robot(rig, on_loss="turn", timeout=1.0)
    answers = rig.publisher(Detection2DArray, "kcf_tracker/detections")
    wait(lambda: robot.show(left=2) or robot.commands)
    robot.show(left=-2)
    robot.say("searching")

    def is_silent():
        known = len(robot.commands)
        time.sleep(0.2)
        rig.sync("kcf_follow")
        return len(robot.commands) == known

    wait(is_silent)
    assert robot.commands[-1].twist.angular.z == 0
    # The same search goes on once the tracker answers.
    wait(lambda: answers.publish(Detection2DArray()) or robot.commands[-1].twist.angular.z)


def test_it_follows_a_track_that_began_as_both_were_started(rig):
    robot = Robot(rig, first_state="searching", timeout=10)
    wait(lambda: robot.show() or "Waits for" in robot.process.log)
    assert not robot.drives()
    rig.publisher(Empty, "kcf_tracker/starting").publish(Empty())
    wait(lambda: robot.show() or robot.drives())


def test_late_odometry_does_not_age_the_commands(rig):
    """diff_drive_controller would drop them."""
    robot, odometry = Robot(rig, timeout=10), rig.publisher(Odometry, "odom")
    for _ in range(20):
        odometry.publish(Odometry(header=robot.header(age=0.5)))
        robot.show()
    before = nanoseconds(robot.header().stamp)
    rig.sync("kcf_follow")
    known = len(robot.commands)
    wait(lambda: len(robot.commands) > known + 5)
    assert nanoseconds(robot.commands[known + 5].header.stamp) > before - 0.25e9


def test_ranges_are_read_as_drivers_send_them():
    _, ranges, _ = beams(scan_of(Header(), [1, math.inf, -math.inf, math.nan, 0, 0.05, 13]))
    expected = [1, math.inf, 0.1, math.nan, math.nan, math.nan, math.inf]
    assert ranges == pytest.approx(expected, nan_ok=True)


@pytest.mark.parametrize(
    "links, backwards, angle, left",
    [
        ([link("base_link", "laser", w=1.0)], False, 90, 0),
        ([link("base_link", "laser", w=1.0)], True, -90, 0),
        ([link("base_link", "laser", y=0.1, w=0.5**0.5, z=0.5**0.5)], False, 180, 0.1),
        ([], False, 90, 0),
        (
            [link("floor", "base_link", z=1.0), link("floor", "/laser", y=0.1, w=1.0)],
            False,
            -90,
            -0.1,
        ),
    ],
    ids=["forwards", "camera backwards", "turned", "unknown", "siblings"],
)
def test_a_lidar_is_placed_by_the_static_transforms(links, backwards, angle, left):
    lidar = Lidar()
    lidar.hear(TFMessage(transforms=links))
    # One thing to the lidar's left, and one of the base's own posts.
    scan = scan_of(Header(frame_id="laser"), [math.inf, math.inf, 0.12, 2])
    angles, ranges, offset = lidar.read(scan, FollowSettings(reverse_travel=backwards))
    (hit,) = np.flatnonzero(np.isfinite(ranges))
    assert np.exp(1j * angles[hit]) == pytest.approx(np.exp(1j * math.radians(angle)), abs=1e-6)
    assert offset == pytest.approx(left) and bool(lidar.problem) == (not links)


def test_a_lidar_that_hangs_upside_down_is_mirrored():
    lidar, mounting = Lidar(), link("base_link", "laser")
    mounting.transform.rotation.x = 1.0
    lidar.hear(TFMessage(transforms=[mounting]))
    angles, *_ = lidar.read(scan_of(Header(frame_id="laser"), [2] * 4), FollowSettings())
    assert angles[2:] == pytest.approx([0, -math.pi / 2], abs=1e-6)
