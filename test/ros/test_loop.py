"""The follower: alone, and in a closed loop with the camera and the tracker."""

import itertools
import math
import signal

import pytest
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TwistStamped, Vector3, Vector3Stamped
from sensor_msgs.msg import CameraInfo
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger

from kcf_ros.ros.messages import box_of, nanoseconds
from kcf_ros.ros.running import LATCHED
from kcf_ros.scene import KNOCK_FRAME, Scene
from testbed.driven import Driven
from testbed.rig import wait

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


def test_the_head_follows_stops_and_picks_the_target_up_again(rig):
    # The ROI is for the first frame, so the camera is up before the tracker looks for it.
    # At half speed, a busy machine keeps up.
    head = "head/command:=kcf_follow/command"
    rig.start("kcf_ros.ros.nodes.camera", "-r", head, paused=True, rate_hz=15)
    rig.start(FOLLOWER, max_rate=0.8)
    commands = rig.listen(TwistStamped, "kcf_follow/command")
    infos = rig.listen(CameraInfo, "camera_info")
    node, scene = Driven(rig), Scene()
    wait(lambda: rig.node.count_subscribers(f"{rig.namespace}/image"))
    node.send_roi(scene.target_box(0))
    rig.sync("kcf_tracker")
    rig.call(Trigger, "kcf_camera/play")
    wait(lambda: len(infos) > 265, 120)
    node.process.kill()
    wait(lambda: not any(map(moving, commands[-25:])))

    stamps = [nanoseconds(info.header.stamp) for info in infos[:260]]
    found = {nanoseconds(array.header.stamp): array.detections for array in node.arrays}
    answers = {index: found[stamp] for index, stamp in enumerate(stamps) if stamp in found}
    assert len(answers) > 230 and {each.id for seen in found.values() for each in seen} == {"1"}
    # The knock blurs two frames, and a busy machine may drop those that would confirm the return.
    knocked = range(KNOCK_FRAME, KNOCK_FRAME + 10)
    for index, seen in answers.items():
        if scene.hidden_share(index) == 1:
            assert not seen, index
        elif scene.hidden_share(index) == 0 and index not in knocked:
            assert seen, index
        if 40 <= index < 90 or 190 <= index < KNOCK_FRAME:
            assert math.dist(box_of(seen[0]).centre, (320, 240)) < 50, index
    assert node.states[:4] == ["idle", "tracking", "searching", "tracking"]

    sights = [stamps[index] for index, seen in answers.items() if seen]
    gone, back = max(itertools.pairwise(sights), key=lambda pair: pair[1] - pair[0])
    meanwhile = [c for c in commands if gone + 567_000_000 < nanoseconds(c.header.stamp) < back]
    assert meanwhile and not any(map(moving, meanwhile))
    assert max(abs(command.twist.angular.z) for command in commands) == 0.8
