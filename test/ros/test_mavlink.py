"""kcf_mavlink with the real tracker, an autopilot on loopback, and MAVSDK as the ground station."""

import contextlib
import math
import random
import signal
import time

import pytest

pytest.importorskip("pymavlink")

from geometry_msgs.msg import TwistStamped
from sensor_msgs.msg import CameraInfo
from std_srvs.srv import Trigger

from kcf_ros.ros.messages import box_of, nanoseconds
from kcf_ros.scene import Scene
from testbed import autopilot as wire
from testbed.autopilot import Autopilot, command, corners, of_kind
from testbed.driven import Driven
from testbed.gimbals import CONFIGURE, euler
from testbed.rig import python_command, wait

NODE = "kcf_ros.ros.nodes.mavlink"


def shares(box):
    return box.x / 640, box.y / 480, (box.x + box.width) / 640, (box.y + box.height) / 480


def start(rig, autopilot, **parameters):
    process = rig.start(NODE, connection=f"udpout:127.0.0.1:{autopilot.port}", **parameters)
    wait(lambda: autopilot.heard)
    rig.sync("kcf_mavlink")
    return process


@contextlib.contextmanager
def mavsdk_camera(port):
    mavsdk = pytest.importorskip("mavsdk")
    from mavsdk.plugins.camera import Camera

    station = mavsdk.Configuration.create_with_component_type(mavsdk.ComponentType.GROUND_STATION)
    with mavsdk.Mavsdk(station) as sdk:
        sdk.add_any_connection(f"udpout://127.0.0.1:{port}")
        yield Camera(sdk.first_autopilot(30))


def insist(order):
    """MAVSDK gives up sooner than a busy machine's nodes find each other."""
    from mavsdk import MavsdkError

    def is_accepted():
        with contextlib.suppress(MavsdkError):
            return order()

    wait(is_accepted)


def test_mavsdk_finds_the_camera_and_the_gimbal_centres_what_it_chooses(rig):
    pytest.importorskip("mavsdk")
    # At a third of the speed, a busy machine keeps up.
    rig.start("kcf_ros.ros.nodes.camera", paused=True, rate_hz=10)
    rig.start("kcf_ros.ros.nodes.follow")
    tracker, scene = Driven(rig), Scene()
    infos, head = rig.listen(CameraInfo, "camera_info"), rig.publisher(TwistStamped, "head/command")

    def turn(pitch_up, yaw_right):
        rates = TwistStamped()
        rates.twist.angular.y, rates.twist.angular.z = -pitch_up, -yaw_right
        head.publish(rates)

    def goals():
        return of_kind(wire.GOAL, autopilot.heard)

    def assert_given_back():
        wait(lambda: autopilot.gimbal.holder == (0, 0))
        assert of_kind("COMMAND_LONG", autopilot.heard)[-1].param1 == -3
        wait(lambda: abs(autopilot.gimbal.rates).max() < 1e-3)

    with Autopilot(turn) as autopilot, mavsdk_camera(autopilot.port) as camera:
        node = start(rig, autopilot, gimbal=True)
        (found,) = wait(lambda: camera.camera_list().cameras)
        assert (found.component_id, found.vendor_name) == (100, "kcf_ros")
        insist(lambda: camera.track_stop(100))
        rig.call(Trigger, "kcf_camera/play")
        wait(lambda: len(tracker.arrays) > 3)
        assert not goals()

        insist(lambda: camera.track_rectangle(100, *shares(scene.target_box(len(infos)))))
        wait(lambda: len(infos) > 72)
        found = {nanoseconds(each.header.stamp): each.detections for each in tracker.arrays}
        late = {index: found.get(nanoseconds(infos[index].header.stamp)) for index in range(55, 70)}
        assert sum(map(bool, late.values())) > 7
        for index, seen in late.items():
            assert math.dist(scene.target_box(index).centre, (320, 240)) > 100
            assert not seen or math.dist(box_of(seen[0]).centre, (320, 240)) < 50
        # The target starts on the left, and MAVLink's yaw is to the right.
        assert next(yaw for each in goals() if abs(yaw := euler(each.q)[2]) > 0.02) < 0

        insist(lambda: camera.track_stop(100))
        tracker.await_state("idle")
        assert_given_back()
        insist(lambda: camera.track_point(100, 0.2, 0.5, 0.0))
        wait(lambda: autopilot.gimbal.holder == wire.CAMERA)
        node.send_signal(signal.SIGTERM)
        assert node.wait(30) == 0
        assert_given_back()
        commands = {each.command for each in of_kind("COMMAND_LONG", autopilot.heard)}
        assert commands == {CONFIGURE, wire.INTERVAL, wire.REQUEST}


class Operator:
    """Keeps the camera running while waiting, but still has its first frame on screen."""

    def __init__(self, rig, autopilot):
        self.tracker, self._autopilot = Driven(rig), autopilot
        self.node = start(rig, autopilot, video_delay=60)
        self.picture = Scene().render(0)
        # These answers show that the two nodes have found each other, both ways.
        assert self.ask(wire.RECTANGLE, 0, 0, 0, 0) == wire.DENIED
        wait(lambda: self.ask(wire.RECTANGLE, 0.8, 0.1, 0.9, 0.2) == wire.ACCEPTED)

    def until(self, condition):
        def after_a_frame():
            time.sleep(0.03)  # At full speed, a late box would never catch up.
            self.tracker.step(self.picture)
            return condition()

        return wait(after_a_frame)

    def ask(self, id, *parameters):
        """The final result."""
        known = len(self._autopilot.heard)

        def results():
            acks = of_kind("COMMAND_ACK", self._autopilot.heard[known:])
            return [ack.result for ack in acks if ack.command == id]

        self._autopilot.send(command(id, *parameters))
        result = self.until(lambda: [each for each in results() if each != wire.IN_PROGRESS])[0]
        # On a busy machine the video may have paused.
        return self.ask(id, *parameters) if result == wire.REJECTED else result

    def last(self, kind):
        return self.until(lambda: of_kind(kind, self._autopilot.heard))[-1]


def test_refusals_garbage_and_a_flood_leave_the_track_alone(rig):
    box = Scene().target_box(0)
    with Autopilot() as autopilot:
        operator = Operator(rig, autopilot)
        tracker = operator.tracker
        assert operator.ask(wire.INTERVAL, 275, 100_000) == wire.ACCEPTED
        assert operator.ask(wire.RECTANGLE, *shares(box)) == wire.ACCEPTED
        tracker.process.expect("The primary target is '2'")
        (chosen,) = tracker.step(operator.picture)
        operator.until(lambda: operator.last(wire.STATUS).tracking_status)
        assert corners(operator.last(wire.STATUS)) == pytest.approx(shares(box), abs=0.01)

        noise = random.Random(0)
        for _ in range(2000):
            autopilot.send(noise.randbytes(100) + command(wire.POINT, math.nan, 2) * 10)
        # Until the flood has drained, a command may be dropped with it.
        operator.until(
            lambda: autopilot.send(command(521)) or operator.last("COMMAND_ACK").command == 521
        )
        assert "outside the picture" in operator.node.log

        # Only the tracker knows that the operator's frame is gone.
        tracker.set(buffer_seconds=0)
        tracker.step(operator.picture)
        assert operator.ask(wire.RECTANGLE, 0.5, 0.5, 0.7, 0.7) == wire.FAILED
        assert operator.ask(wire.POINT, 0.6, 0.6) == wire.FAILED
        operator.node.expect("Refused: it is too late")
        assert rig.node.count_subscribers(f"{rig.namespace}/image") == 1
        assert [each.id for each in tracker.step(operator.picture)] == [chosen.id]

        operator.picture = operator.picture * 0
        operator.until(lambda: not operator.last(wire.STATUS).tracking_status)
        assert not of_kind(wire.GOAL, autopilot.heard)


def test_a_late_box_lands_on_what_the_operator_saw(rig):
    scene = Scene()
    with Autopilot() as autopilot:
        operator = Operator(rig, autopilot)
        for index in range(2, 61, 2):
            operator.picture = scene.render(index)
            operator.tracker.step(operator.picture)
        assert scene.target_box(0).overlap(scene.target_box(60)) == 0
        assert operator.ask(wire.RECTANGLE, *shares(scene.target_box(0))) == wire.ACCEPTED
        operator.tracker.process.expect("The primary target is '2'")
        (seen,) = operator.tracker.step(operator.picture)
        assert box_of(seen).overlap(scene.target_box(60)) > 0.6


@pytest.mark.parametrize(
    ("missing", "connection", "words"),
    [
        ("pymavlink", "udpout:127.0.0.1:9", "pip install pymavlink"),
        ("serial", "/no/such/port", "pyserial"),
        ("nothing", "", "connection must be"),
    ],
)
def test_it_says_in_one_line_why_it_cannot_start(rig, missing, connection, words):
    python, option, code = python_command(NODE)
    code = f"import sys; sys.modules[{missing!r}] = None; {code}"
    given = ["--ros-args", "-p", f"connection:={connection}"] if connection else []
    process = rig.run([python, option, code, *given])
    assert process.wait(30) == 1
    (line,) = process.own_lines
    assert line.startswith("error: ") and words in line
