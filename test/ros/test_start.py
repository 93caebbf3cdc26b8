"""How a node starts, with no password in its complaints, and whether it outlives its starter."""

import contextlib
import os
import signal
import sys
import time

import pytest
from geometry_msgs.msg import Twist, TwistStamped, Vector3, Vector3Stamped
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import String
from std_srvs.srv import Trigger

from kcf_ros.ros.running import LATCHED
from kcf_ros.scene import Scene
from testbed.rig import python_command, wait

CAMERA = "kcf_ros.ros.nodes.camera"
ADDRESS = "rtsp://admin:hunter2@127.0.0.1/live"
# Starts a node as a launch file does, or else as a shell does.
STARTER = """
import os, signal, subprocess, sys
from kcf_ros.ros.tether import tether_environment
added = tether_environment() if sys.argv[1] == "launch" else {}
subprocess.Popen(sys.argv[2:], env=os.environ | added)
print("started", flush=True)
signal.pause()
"""
# An orphan's status reaches us only through the log.
REPORTER = ["sh", "-c", 'trap : HUP TERM; "$@"; echo "status $?"', "sh"]


def test_a_paused_camera_keeps_its_first_frame_for_a_subscriber(rig):
    rig.start(CAMERA, paused=True, rate_hz=2)
    infos = rig.listen(CameraInfo, "camera_info")
    rig.call(Trigger, "kcf_camera/play")
    time.sleep(1.2)
    assert not infos
    first = wait(rig.listen(Image, "image").copy)[0]
    assert bytes(first.data) == Scene().render(0).tobytes()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["-p", f'source:="{ADDRESS}'], "cannot parse -p source."),
        (["-p", f"source={ADDRESS}"], "cannot parse -p source."),
        (["-p", ADDRESS], "cannot parse an argument."),
        (["-r", f"source:={ADDRESS}"], "cannot parse -r source."),
        ([f"source:={ADDRESS}'"], "cannot parse source."),
        (["-p", f"source:=['{ADDRESS}']"], "source must be text"),
        (["--", "-p", f"source:={ADDRESS}"], "Write --ros-args before"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_bad_argument_is_named_without_its_value(rig, arguments, words):
    process = rig.start(CAMERA, *arguments)
    assert process.wait(30) == 1
    assert words in process.log and "hunter2" not in process.log


@pytest.fixture
def start_follower(rig):
    """Returns its starter."""
    started = []

    def start(how, *prefix):
        node = python_command("kcf_ros.ros.nodes.follow")
        ros = ["--ros-args", "-r", f"__ns:={rig.namespace}", "-p", "timeout:=10"]
        command = [sys.executable, "-c", STARTER, how, *REPORTER, *prefix, *node, *ros]
        started.append(rig.run(command, start_new_session=True))
        return started[-1]

    yield start
    for starter in started:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(starter.pid, signal.SIGTERM)
        starter.expect("status")


def test_the_follower_stops_and_ends_when_its_launch_is_killed(rig, start_follower):
    launch = start_follower("launch")
    commands = rig.listen(TwistStamped, "kcf_follow/command")
    bearings = rig.publisher(Vector3Stamped, "kcf_tracker/bearing")
    states = rig.publisher(String, "kcf_tracker/state", LATCHED)
    for state in "idle", "tracking":
        states.publish(String(data=state))
        rig.sync("kcf_follow")
    aside = Vector3Stamped(vector=Vector3(x=0.6, z=0.5))

    def turns():
        aside.header.stamp.sec += 1
        bearings.publish(aside)
        rig.sync("kcf_follow")
        return commands and commands[-1].twist != Twist()

    wait(turns)
    launch.kill()
    launch.expect("status 0")
    wait(lambda: commands[-1].twist == Twist())


def test_a_node_ends_if_its_launch_died_while_it_started(start_follower):
    launch = start_follower("launch")
    launch.expect("started")
    launch.kill()
    launch.expect("status 0")


def test_a_node_under_nohup_outlives_its_shell(rig, start_follower):
    shell = start_follower("shell", "nohup")
    rig.sync("kcf_follow")
    os.killpg(shell.pid, signal.SIGHUP)
    assert shell.wait(30) == -signal.SIGHUP
    rig.sync("kcf_follow")
