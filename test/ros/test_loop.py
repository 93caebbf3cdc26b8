"""The follower: alone, and in a closed loop with the camera and the tracker."""

import array
import collections
import itertools
import math
import signal
import time
from functools import partial

import numpy as np
import pytest
import rclpy.duration
import rclpy.time
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PointStamped, Twist, TwistStamped, Vector3, Vector3Stamped
from nav_msgs.msg import Odometry
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, JointState, Joy, LaserScan
from std_msgs.msg import Float64MultiArray, Header, String
from std_srvs.srv import SetBool, Trigger
from trajectory_msgs.msg import JointTrajectory

from kcf_ros.ros.messages import box_of, image_message, nanoseconds
from kcf_ros.ros.nodes.follow import FollowNode
from kcf_ros.ros.running import LATCHED
from kcf_ros.scene import FOCAL_LENGTH, KNOCK_FRAME, WIDTH, Scene
from testbed.base import Base, Chase, corner, held, walk
from testbed.corridor import FIELD_OF_VIEW, WALKER_HEIGHT, Camera, drawn_gait, hall
from testbed.driven import Driven
from testbed.rig import wait

PERIOD = 1 / 30
FOLLOWER = "kcf_ros.ros.nodes.follow"


def moving(command):
    return getattr(command, "twist", command) != Twist()


class Alone:
    """The follower, with the test in the tracker's place. The target is far right, and up."""

    def __init__(self, rig, first_state="idle", **parameters):
        self.process = rig.start(FOLLOWER, **parameters)
        topic = "cmd_vel" if parameters.get("drive") == "base" else "kcf_follow/command"
        self.commands = rig.listen(TwistStamped if parameters.get("stamped", 1) else Twist, topic)
        self._bearing = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
        self._rig, self._seconds = rig, itertools.count(1)
        if first_state:
            self._state = rig.publisher(String, "kcf_tracker/state", LATCHED)
            self.say(first_state)
            self.say("tracking")

    def show(self, second=None):
        header = Header(stamp=Time(sec=second or next(self._seconds)))
        self._bearing.publish(Vector3Stamped(header=header, vector=Vector3(x=0.6, y=-0.6, z=0.5)))

    def start_moving(self):
        wait(lambda: self.show() or any(map(moving, self.commands[-1:])))

    def enable(self, on):
        return self._rig.call(SetBool, "kcf_follow/enable", data=on)

    def await_silence(self, meanwhile=lambda: None):
        """It gets bearings, and sends nothing."""

        def is_silent():
            known = len(self.commands)
            for _ in range(3):
                meanwhile()
                self.show()
                self._rig.sync("kcf_follow")
                time.sleep(0.05)
            return len(self.commands) == known

        wait(is_silent)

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
    follower.process.expect("horizontal_fov")
    assert not any(map(moving, follower.commands))


def test_a_pause_sends_zeros_and_then_nothing(rig):
    follower = Alone(rig, timeout=10, max_rate=0.01)
    follower.start_moving()
    assert "Paused" in follower.enable(False).message
    follower.await_silence()
    assert not moving(follower.commands[-1])
    rig.publisher(DiagnosticArray, "kcf_tracker/choice").publish(outcome(id="2"))
    follower.await_silence()
    assert not moving(follower.commands[-1]) and follower.enable(True).message == "Enabled"
    follower.start_moving()


def outcome(**values):
    values = [KeyValue(key=key, value=value) for key, value in values.items()]
    return DiagnosticArray(status=[DiagnosticStatus(message="why", values=values)])


@pytest.mark.parametrize("release", ["enable", "choice"])
def test_after_a_restart_in_the_middle_of_a_track_it_waits(rig, release):
    follower = Alone(rig, first_state="tracking", max_rate=0.01)
    choices = rig.publisher(DiagnosticArray, "kcf_tracker/choice")
    choices.publish(outcome())  # refused
    wait(lambda: follower.show() or time.sleep(0.02) or "Waits for" in follower.process.log)
    assert not any(map(moving, follower.commands))
    follower.enable(True) if release == "enable" else choices.publish(outcome(id="2"))
    follower.start_moving()


def test_bearings_from_a_program_without_states_are_followed(rig):
    Alone(rig, first_state=None, max_rate=0.01).start_moving()


def test_one_button_selects_and_another_must_be_held(rig):
    calls = []

    def select(_, response):
        calls.append(response)
        response.message = "no one is there"
        return response

    rig.node.create_service(Trigger, "kcf_tracker/select", select)
    follower = Alone(rig, timeout=10, max_rate=0.01, select_button=0, deadman_button=2)
    joy = rig.publisher(Joy, "joy")

    def press(*buttons):
        joy.publish(Joy(buttons=buttons))
        time.sleep(0.005)

    for buttons in [(0, 0, 0)] + [(1, 0, 0)] * 3:
        press(*buttons)
        follower.show()
        rig.sync("kcf_follow")
    follower.process.expect("Nothing selected: no one is there")
    assert len(calls) == 1 and not any(map(moving, follower.commands))

    for let_go in (lambda: press(0, 0, 0), lambda: None, lambda: press(0)):
        wait(lambda: press(0, 0, 1) or follower.show() or any(map(moving, follower.commands[-1:])))
        follower.await_silence(let_go)
        assert not moving(follower.commands[-1])
    follower.process.expect("deadman_button is 2, and joy has 1 buttons")


@pytest.mark.parametrize("end", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("drive", [{}, {"drive": "base"}, {"drive": "base", "stamped": False}])
def test_zeros_follow_a_follower_that_dies_or_hangs(rig, drive, end):
    brake = rig.start("kcf_ros.ros.nodes.brake")
    rig.sync("kcf_brake")
    follower = Alone(rig, timeout=10, max_rate=0.01, **drive)
    topic = f"{rig.namespace}/{'cmd_vel' if drive else 'kcf_follow/command'}"
    follower.start_moving()
    wait(lambda: rig.node.count_publishers(topic) == 2)
    follower.next_commands(follower.show)
    follower.process.send_signal(end)
    try:
        wait(lambda: not any(map(moving, follower.commands[-5:])))
        brake.expect("fell silent")
    finally:
        follower.process.kill()


@pytest.mark.parametrize("clock", [{}, {"use_sim_time": True}])
def test_commands_are_stamped_by_a_robot_whose_clock_is_ahead(rig, clock):
    """diff_drive_controller drops what is more than 0.5 s old by its own clock."""
    follower = Alone(rig, drive="base", timeout=10, max_rate=0.01, **clock)
    rig.node.create_publisher(Odometry, "wheels/odom", 1)
    follower.start_moving()
    wait(lambda: follower.show() or time.sleep(0.02) or "wheels/odom" in follower.process.log)
    odometry, ahead = rig.publisher(Odometry, "odom"), rclpy.duration.Duration(seconds=3600)

    def is_obeyed():
        now = rig.node.get_clock().now() + ahead
        odometry.publish(Odometry(header=Header(stamp=now.to_msg())))
        follower.show()
        time.sleep(0.02)
        return abs(now.nanoseconds - nanoseconds(follower.commands[-1].header.stamp)) < 0.5e9

    wait(lambda: is_obeyed() and "clock is behind the odometry's" in follower.process.log)


def test_it_names_the_topic_on_which_a_controller_listens(rig):
    process = rig.start(FOLLOWER, drive="base", timeout=10)
    rig.node.create_subscription(TwistStamped, "diff_drive_controller/cmd_vel", lambda _: None, 1)
    bearings = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
    ahead = Vector3Stamped(vector=Vector3(z=1.0))

    def is_named():
        ahead.header.stamp.sec += 1
        bearings.publish(ahead)
        time.sleep(0.05)
        return f"{rig.namespace}/diff_drive_controller/cmd_vel" in process.log

    wait(is_named)


class Stepped:
    """The follower's node on a made-up clock, which moves only when its messages have arrived."""

    def __init__(self, rig, kind, topic, **parameters):
        self.now = 0.0
        self.taken = {}  # the latest header of each type of input
        stepped = self

        class Watched(FollowNode):
            def create_timer(self, *_, **__):
                pass

            def create_subscription(self, kind, topic, callback, qos, **options):
                def take(message):
                    callback(message)
                    stepped.taken[kind] = getattr(message, "header", message)

                return super().create_subscription(kind, topic, take, qos, **options)

        self.node = rig.adopt(partial(Watched, lambda: self.now), **parameters)
        self.commands = rig.listen(kind, topic)

    def enable(self, rig):
        rig.call(SetBool, "kcf_follow/enable", data=True)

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
    wait(lambda: String in follower.taken)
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


def chase_with_nodes(rig, camera, path, seconds, obey=Chase.obey, depth=True, **parameters):
    """The real tracker and follower, 150 ms apart. Returns the base's places, and the walker's."""
    follower = Stepped(rig, TwistStamped, "cmd_vel", drive="base", max_speed=1.6, **parameters)
    tracker = Driven(rig, horizontal_fov=FIELD_OF_VIEW, target_height=WALKER_HEIGHT)
    odometry, depths = rig.publisher(Odometry, "odom"), rig.publisher(Image, "depth")
    wait(lambda: String in follower.taken)
    base, under_way, rows, twist = Base(), collections.deque(), [], Twist()
    random = np.random.default_rng(0)
    tracker.begin(camera.render(base, path(0))[0], camera.box(base, path(0)))
    for index in range(round(seconds / PERIOD)):
        header = Header(stamp=rclpy.time.Time(seconds=2000 + index * PERIOD).to_msg())
        pose = Odometry(header=header)
        pose.pose.pose.position.x, pose.pose.pose.position.y = base.place.real, base.place.imag
        turn = pose.pose.pose.orientation
        turn.z, turn.w = math.sin(base.heading / 2), math.cos(base.heading / 2)
        odometry.publish(pose)
        follower.await_input(Odometry, header)
        under_way.append((header, *camera.render(base, walker := path(index * PERIOD))))
        seen = []
        if len(under_way) > 0.15 / PERIOD:
            header, picture, metres = under_way.popleft()
            if depth:
                message = image_message(header, picture)
                metres = (metres * random.normal(1, 0.01)).astype(np.float32)
                message.encoding, message.step = "32FC1", 4 * 640
                message.data = array.array("B", metres.tobytes())  # Bytes are checked one by one.
                depths.publish(message)
            seen = tracker.step(picture, header)
            if depth and index > 10:
                follower.await_input(LaserScan, header)
        if seen:
            follower.await_input(Vector3Stamped, header)
        if seen and seen[0].results[0].pose.covariance[0] >= 0 and not depth:
            follower.await_input(PointStamped, header)
        # While it has no target it sends nothing, and its last command was zero.
        twist = getattr(follower.tick(expect=bool(seen)), "twist", twist)
        base.move(*obey(index * PERIOD, twist.linear.x, twist.angular.z), PERIOD)
        rows.append((base.place, walker, twist.linear.x, bool(seen)))
    return map(np.array, zip(*rows, strict=True))


def test_a_held_base_goes_on_and_stops_short_of_a_walker_who_halts(rig):
    path = walk(1.4, 2.5, until=7, sway=0.03)
    places, walker, speeds, _ = chase_with_nodes(
        rig, Camera(hall(), drawn_gait()), path, 16, held(2.5, 5)
    )
    assert speeds[round(4.8 / PERIOD)] <= 0.35 and speeds.max() > 1.4
    assert 1.2 < abs(walker - places).min() < 1.8


def test_a_base_pursues_a_walker_round_a_corner(rig):
    path, camera = walk(1.2, 2.5, 5, 5 + 6j), Camera(corner(5), drawn_gait())
    places, walker, _, seen = chase_with_nodes(
        rig, camera, path, 11, distance=2.5, on_loss="pursue"
    )
    assert not seen[30:].all() and seen[-1] and places[-1].imag > 1.5
    assert np.minimum(abs(places.imag), abs(places.real - 5)).max() < 0.4
    assert abs(walker - places).min() > 2.2


def test_a_low_base_follows_a_walker_whose_head_is_cut_by_their_height(rig):
    camera, path = Camera(hall(), drawn_gait(), height=0.3), walk(0.45, 3.3, 30 + 12j)
    places, walker, speeds, seen = chase_with_nodes(rig, camera, path, 9, depth=False)
    assert camera.box(Base(), abs(walker - places)[-1]).y < 0 and seen[10:].all()
    assert abs(walker - places)[-60:] == pytest.approx([1.9] * 60, abs=0.25)
    assert speeds[-60:].std() < 0.1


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
    follower.enable(rig)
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
