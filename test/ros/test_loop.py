"""The follower: alone, and in a closed loop with the camera and the tracker."""

import itertools
import math
import signal
import time
from functools import partial

import numpy as np
import pytest
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PointStamped, Twist, TwistStamped, Vector3, Vector3Stamped
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String
from trajectory_msgs.msg import JointTrajectory

from kcf_ros import Box
from kcf_ros.ros.messages import box_of
from kcf_ros.ros.nodes.follow import FollowNode
from kcf_ros.ros.running import LATCHED
from kcf_ros.scene import FOCAL_LENGTH, KNOCK_FRAME, WIDTH, Scene
from testbed.base import Base
from testbed.driven import Driven
from testbed.rig import wait
from testbed.stage import Stage

PERIOD = 1 / 30
FOLLOWER = "kcf_ros.ros.nodes.follow"


def moving(command):
    return bool(command.twist.angular.y or command.twist.angular.z)


class Alone:
    """The follower, with the test in the tracker's place. The target is far right, and up."""

    def __init__(self, rig, **parameters):
        self.process = rig.start(FOLLOWER, **parameters)
        self.commands = rig.listen(TwistStamped, "kcf_follow/command")
        self._bearing = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
        self._state = rig.publisher(String, "kcf_tracker/state", LATCHED)
        self._rig, self._seconds = rig, itertools.count(1)

    def show(self, second=None):
        header = Header(stamp=Time(sec=second or next(self._seconds)))
        self._bearing.publish(Vector3Stamped(header=header, vector=Vector3(x=0.6, y=-0.6, z=0.5)))

    def start_moving(self):
        wait(lambda: self.show() or any(map(moving, self.commands[-1:])))

    def say(self, state):
        self._state.publish(String(data=state))
        self._rig.sync("kcf_follow")

    def set(self, **values):
        changes = [Parameter(name, value=v).to_parameter_msg() for name, v in values.items()]
        service = "kcf_follow/set_parameters_atomically"
        return self._rig.call(SetParametersAtomically, service, parameters=changes).result

    def next_commands(self, meanwhile=lambda: None):
        known = len(self.commands)
        wait(lambda: meanwhile() or len(self.commands) >= known + 15)
        return self.commands[known + 5 :]


def test_a_search_is_left_to_the_timeout_and_other_states_stop_at_once(rig):
    follower = Alone(rig, timeout=10, max_rate=0.01, frame_id="head")
    for state in ("idle", "lost", "no_input"):
        follower.say("tracking")
        follower.start_moving()
        follower.say("searching")
        for command in follower.next_commands():
            rates = command.twist.angular
            assert (rates.z, rates.y, command.header.frame_id) == (-0.01, -0.01, "head")
        follower.say(state)
        wait(lambda: follower.show() or not moving(follower.commands[-1]))
        assert not any(map(moving, follower.next_commands(follower.show)))


def test_one_frame_repeated_does_not_keep_it_turning(rig):
    follower = Alone(rig, max_rate=0.01)
    follower.start_moving()
    wait(lambda: follower.show(second=10**6) or not any(map(moving, follower.commands[-200:])))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_its_last_command_is_zero(rig, number):
    follower = Alone(rig, timeout=10, max_rate=0.01)
    follower.start_moving()
    follower.process.send_signal(number)
    assert follower.process.wait(30) == 0
    wait(lambda: not moving(follower.commands[-1]))


def test_settings_change_live_and_a_bad_one_changes_nothing(rig):
    follower = Alone(rig, timeout=10, max_rate=0.01)
    follower.start_moving()
    assert "pan_min must be below" in follower.set(max_rate=0.03, pan_min=2).reason
    assert follower.set(reverse_tilt=True, max_rate=0.02).successful
    rates = follower.next_commands(follower.show)[-1].twist.angular
    assert (rates.z, rates.y) == (-0.02, 0.02)

    assert follower.set(drive="base").successful
    reports = rig.listen(DiagnosticArray, "/diagnostics")
    rig.node.create_subscription(Twist, "cmd_vel", lambda _: None, 1)
    wait(lambda: follower.show() or time.sleep(0.05) or "stamped" in follower.process.log)
    assert "probe takes geometry_msgs/msg/Twist on" in follower.process.log
    wait(lambda: follower.show() or time.sleep(0.05) or "No range" in follower.process.log)
    wait(
        lambda: [r for r in reports if {"command", "range"} <= {v.key for v in r.status[0].values}]
    )
    assert follower.set(stamped=False).successful
    commands = rig.listen(Twist, "cmd_vel")
    wait(lambda: follower.show() or any(command.angular.z for command in commands))
    assert not any(command.linear.x for command in commands)


def test_it_says_when_a_tracked_target_has_no_bearing(rig):
    follower = Alone(rig)
    follower.say("tracking")
    follower.process.expect("horizontal_fov")
    assert not any(map(moving, follower.commands))


class Stepped:
    """The follower's node on a made-up clock, which moves only when its messages have arrived."""

    def __init__(self, rig, kind, topic, **parameters):
        self.now = 0.0
        self.taken = {}  # the latest header of each type of input
        stepped = self

        class Watched(FollowNode):
            def create_timer(self, *_, **__):
                pass

            def create_subscription(self, kind, topic, callback, qos):
                def take(message):
                    callback(message)
                    stepped.taken[kind] = getattr(message, "header", message)

                return super().create_subscription(kind, topic, take, qos)

        self.node = rig.adopt(partial(Watched, lambda: self.now), **parameters)
        self.commands = rig.listen(kind, topic)

    def await_input(self, kind, header):
        wait(lambda: kind in self.taken and self.taken[kind].stamp == header.stamp)

    def tick(self, expect=True):
        """Returns the latest command once a frame's time has passed."""
        self.now += PERIOD
        known = len(self.commands)
        self.node.send()
        if expect:
            wait(lambda: len(self.commands) > known)
        return self.commands[-1] if self.commands else None


def test_the_head_follows_stops_and_picks_the_target_up_again(rig):
    follower = Stepped(rig, TwistStamped, "kcf_follow/command", max_rate=0.8)
    fov = math.degrees(2 * math.atan(WIDTH / 2 / FOCAL_LENGTH))
    tracker, scene, seen_at = Driven(rig, horizontal_fov=fov), Scene(), 0
    rig.sync("kcf_follow")
    tracker.begin(scene.render(0), scene.target_box(0))
    for index in range(1, 260):
        seen = tracker.step(scene.render(index))
        if seen:
            follower.await_input(Vector3Stamped, seen[0].header)
            seen_at = index
        command = follower.tick()
        scene.turn(command.twist.angular.z * PERIOD, command.twist.angular.y * PERIOD)

        assert [each.id for each in seen] in ([], ["1"])
        if scene.hidden_share(index) == 1:
            assert not seen, index
        elif scene.hidden_share(index) == 0 and not 0 <= index - KNOCK_FRAME < 10:
            assert seen, index
        if 40 <= index < 90 or 190 <= index < KNOCK_FRAME:
            assert math.dist(box_of(seen[0]).centre, (320, 240)) < 50, index
        if (index - seen_at) * PERIOD > 0.3:
            assert not moving(command), index
    assert tracker.states[:4] == ["idle", "tracking", "searching", "tracking"]
    assert max(abs(command.twist.angular.z) for command in follower.commands) == 0.8


def test_a_low_base_follows_a_walker_with_an_uncalibrated_camera(rig):
    follower = Stepped(rig, TwistStamped, "cmd_vel", drive="base", distance=2.0)
    tracker = Driven(rig, horizontal_fov=90, target_height=1.7, optical_frame="eye_optical")
    rig.sync("kcf_follow")
    stage, base, ranges = Stage(480, 320), Base(), []

    def box_of_walker(seconds):
        """1.7 m tall, and seen from 0.3 m above the floor, so its head is cut inside 2.1 m."""
        metres, bearing = base.sight(3 + 0.45 * seconds, 0.3 + 0.2 * seconds)
        ranges.append(metres)
        scale = 240 / (metres * math.cos(bearing))
        left = 240 - 240 * math.tan(bearing) - 0.3 * scale
        return Box(left, 160 - 1.4 * scale, 0.6 * scale, 1.7 * scale)

    tracker.send(stage.frame(box_of_walker(0)))
    wait(lambda: tracker.arrays)
    tracker.choose(box_of_walker(0))
    for _ in range(270):
        header = tracker.send(stage.frame(box := box_of_walker(follower.now)))
        follower.await_input(PointStamped, header)
        follower.await_input(Vector3Stamped, header)
        command = follower.tick()
        base.move(command.twist.linear.x, command.twist.angular.z, PERIOD)
    assert ranges[-90:] == pytest.approx([2.0] * 90, abs=0.25)
    assert abs(box.centre[0] - 240) < 20 and box.y < 4
    assert follower.taken[PointStamped].frame_id == "eye_optical"
    assert command.header.frame_id == "base_link"


URDF = """<robot name="head"><joint name="nod" type="revolute"><limit lower="-0.3" upper="0.2"/>
</joint><joint name="turn" type="continuous"><limit effort="1" velocity="1"/></joint></robot>"""


@pytest.mark.parametrize(
    "controller, kind, topic",
    [
        ("trajectory", JointTrajectory, "joint_trajectory"),
        ("position", Float64MultiArray, "commands"),
    ],
)
def test_joints_follow_within_their_limits_and_halt_alone(rig, controller, kind, topic):
    names = {"pan_joint": "turn", "tilt_joint": "nod", "pan_max": 0.9, "reverse_tilt": True}
    topic = f"head_controller/{topic}"
    follower = Stepped(rig, kind, topic, drive="joints", controller=controller, **names)
    states = rig.publisher(JointState, "joint_states")
    bearings = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
    rig.publisher(String, "robot_description", LATCHED).publish(String(data=URDF))
    wait(lambda: String in follower.taken)
    joints, path = np.array([0.1, -0.1]), []

    def goal(command, seconds):
        """As ros2_control reads each kind of command."""
        if kind is Float64MultiArray:
            return np.array(command.data)
        assert command.joint_names == ["turn", "nod"] and not any(command.points[-1].velocities)
        times = [point.time_from_start.nanosec / 1e9 for point in command.points]
        axes = zip(*(point.positions for point in command.points), strict=True)
        return np.array([np.interp(seconds, times, axis) for axis in axes])

    # This head's positive tilt is up. The target goes beyond both limits, and comes back.
    targets = [(0.5, 0.1)] * 75 + [(1.2, 0.5)] * 90 + [(0.6, -0.1)] * 75 + [(-0.3, -0.1)] * 5
    for index, target in enumerate(targets):
        header, (left, up) = Header(stamp=Time(sec=index + 1)), target - joints
        state = JointState(header=header, name=["nod", "wheel", "turn"])
        state.position = [joints[1], 7.0, joints[0]]
        states.publish(state)
        follower.await_input(JointState, header)
        ray = Vector3(x=-math.sin(left), y=-math.tan(up), z=math.cos(left))
        bearings.publish(Vector3Stamped(header=header, vector=ray))
        follower.await_input(Vector3Stamped, header)
        joints = joints + 0.5 * (goal(command := follower.tick(), PERIOD / 2) - joints)
        path.append(joints)
    assert path[74] == pytest.approx((0.5, 0.1), abs=0.02)
    assert path[164] == pytest.approx((0.9, 0.2), abs=0.01)
    assert path[239] == pytest.approx((0.6, -0.1), abs=0.02)
    ends = np.array([goal(each, 1) for each in follower.commands])
    assert (ends.max(axis=0) <= (0.9 + 1e-9, 0.2 + 1e-9)).all()
    # If the follower died now, in the middle of a turn, this is as far as the head would go.
    assert 0 < joints[0] - goal(command, 1)[0] < 0.2

    # Without joint states, and so also without a target, the controller is left alone.
    follower.now += 1
    rig.sync("kcf_follow")
    known = len(follower.commands)
    follower.tick(expect=False)
    rig.sync("kcf_follow")
    assert len(follower.commands) == known
