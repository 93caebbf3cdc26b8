"""The launch files, with the real `ros2 launch`."""

import contextlib
import importlib.util
import os
import re
import shutil
import signal
import socket
import subprocess
from functools import partial
from pathlib import Path

import cv2
import pytest
from geometry_msgs.msg import Twist, TwistStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import RegionOfInterest
from vision_msgs.msg import Detection2DArray

from kcf_ros import Box
from kcf_ros.offline.sources import open_source
from kcf_ros.ros.transport import large_frame_environment
from kcf_ros.scene import Scene
from testbed.driven import roi_of
from testbed.models import write_model
from testbed.rig import wait

pytest.importorskip("launch_ros", reason="launch_ros is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 is not installed")
needs_model = pytest.mark.skipif(
    "KCF_MODEL_DIR" not in os.environ, reason="KCF_MODEL_DIR is not set"
)


@pytest.fixture
def launch(rig):
    started = []
    bare = {name: v for name, v in os.environ.items() if name not in large_frame_environment({})}

    def start(file, **arguments):
        pairs = [f"{name}:={value}" for name, value in arguments.items()]
        command = ["ros2", "launch", "kcf_ros", file, *pairs]
        started.append(rig.run(command, env=bare, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGINT)  # as Ctrl-C does
            assert process.wait(30) == 0
            assert "Traceback" not in process.log and "process has died" not in process.log


@pytest.mark.parametrize("section", ["/**", "{}/kcf_tracker"])
def test_a_given_argument_wins_and_an_omitted_one_changes_nothing(rig, launch, tmp_path, section):
    file = tmp_path / "my params.yaml"
    values = ":\n  ros__parameters:\n    preset: csk\n    update_rate: 0.5\n"
    file.write_text(section.format(rig.namespace) + values)
    launch("tracker.launch.py", namespace=rig.namespace, params_file=file, update_rate=0)
    names = ["features", "update_rate"]
    features, rate = rig.call(GetParameters, "kcf_tracker/get_parameters", names=names).values
    assert (features.string_value, rate.double_value) == ("gray", 0)


@pytest.mark.parametrize(
    "arguments",
    [
        {"video": "scene"},
        {"driver": "kcf_ros/kcf_camera", "image": "image"},
        pytest.param({"video": "scene", "preset": "assisted"}, marks=needs_model),
    ],
)
def test_a_camera_and_the_readmes_roi(rig, launch, arguments):
    launch("tracker.launch.py", namespace=rig.namespace, **arguments)
    arrays = rig.listen(Detection2DArray, "kcf_tracker/detections")
    wait(lambda: len(arrays) > 5)
    roi = "{x_offset: 280, y_offset: 200, width: 80, height: 80}"
    topic = [f"{rig.namespace}/kcf_tracker/roi", "sensor_msgs/msg/RegionOfInterest"]
    # On a busy machine, ros2 would otherwise exit before the node has found its publisher.
    once = ["ros2", "topic", "pub", "--once", "--keep-alive", "2"]
    subprocess.run([*once, *topic, roi], check=True, timeout=60)
    assert wait(lambda: [array for array in arrays if array.detections])[0].detections[0].id == "1"


def test_follow_me_needs_one_launch_and_one_file(rig, launch, tmp_path):
    file = tmp_path / "robot.yaml"
    file.write_text("/**:\n  ros__parameters:\n    min_score: 0.3\n    max_speed: 0.05\n")
    own = {"follow": "base", "stamped": "false", "command": "wheels", "target_height": 0.3}
    process = launch(
        "tracker.launch.py", namespace=rig.namespace, video="scene", params_file=file, **own
    )
    commands = rig.listen(Twist, "wheels")
    rig.publisher(RegionOfInterest, "kcf_tracker/roi").publish(roi_of(Box(280, 20, 80, 80)))
    wait(lambda: any(0.04 < command.linear.x <= 0.05 for command in commands))
    assert "no parameter" not in process.log and "no effect on" not in process.log


def test_zeros_follow_the_followers_death_on_a_controllers_topic(rig, launch):
    own = {"follow": "base", "command": "wheels/cmd_vel", "target_height": 0.3, "max_speed": 0.05}
    process = launch("tracker.launch.py", namespace=rig.namespace, video="scene", **own)
    commands = rig.listen(TwistStamped, "wheels/cmd_vel")
    rig.publisher(RegionOfInterest, "kcf_tracker/roi").publish(roi_of(Box(280, 20, 80, 80)))
    wait(lambda: rig.node.count_subscribers(f"{rig.namespace}/wheels/odom"))
    wait(lambda: rig.node.count_publishers(f"{rig.namespace}/wheels/cmd_vel") == 2)
    wait(lambda: commands and commands[-1].twist != Twist())
    os.kill(int(re.search(r"kcf_follow-\d.*pid \[(\d+)", process.log)[1]), signal.SIGKILL)
    process.expect("fell silent")
    wait(lambda: commands[-1].twist == Twist())
    os.killpg(process.pid, signal.SIGINT)
    process.wait(30)


def is_running(pid):
    """One that has ended has no command line, even if nobody has reaped it."""
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        return bool(Path(f"/proc/{pid}/cmdline").read_text())


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_robot_stops_and_the_nodes_end_with_launch(rig, launch, number):
    own = {"follow": "base", "target_height": 0.3, "max_speed": 0.05}
    process = launch("tracker.launch.py", namespace=rig.namespace, video="scene", **own)
    commands = rig.listen(TwistStamped, "cmd_vel")
    rig.publisher(RegionOfInterest, "kcf_tracker/roi").publish(roi_of(Box(280, 20, 80, 80)))
    wait(lambda: commands and commands[-1].twist != Twist())
    pids = re.findall(r"started with pid \[(\d+)", process.log)
    process.send_signal(number)
    process.wait(30)
    wait(lambda: not any(map(is_running, pids)))
    wait(lambda: commands[-1].twist == Twist())
    assert len(pids) == 4


def test_an_including_file_keeps_its_own_arguments_and_parameters(rig, tmp_path):
    file = tmp_path / "robot.launch.xml"
    file.write_text(
        """<launch>
          <arg name="max_speed_x" default="1"/>
          <set_parameter name="robot_name" value="rover"/>
          <include file="$(find-pkg-share kcf_ros)/launch/tracker.launch.py"/>
        </launch>"""
    )
    command = ["ros2", "launch", str(file), f"namespace:={rig.namespace}", "follow:=rates"]
    misspelt = rig.run([*command, "max_sped:=0.1"])
    assert misspelt.wait(60) != 0 and "Did you mean 'max_speed'?" in misspelt.log
    process = rig.run([*command, "scan:=lidar"])
    rig.sync("kcf_follow")
    pid = re.search(r"kcf_follow-\d.*pid \[(\d+)", process.log)[1]
    assert "scan:=lidar" in Path(f"/proc/{pid}/cmdline").read_text()


@pytest.mark.skipif(not importlib.util.find_spec("pymavlink"), reason="pymavlink is not installed")
def test_a_gimbal_gets_the_followers_rates_and_the_tracker_alone_the_images(rig, launch):
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        station.settimeout(30)
        link = f"udpout:127.0.0.1:{station.getsockname()[1]}"
        launch("tracker.launch.py", namespace=rig.namespace, image="eye", mavlink=link, gimbal=True)
        assert station.recv(512)[0] == 0xFD  # how MAVLink 2 starts a packet
    for topic, readers in ("kcf_follow/command", 1), ("eye", 1):
        count = partial(rig.node.count_subscribers, f"{rig.namespace}/{topic}")
        wait(lambda count=count, readers=readers: count() == readers)
    (drive,) = rig.call(GetParameters, "kcf_follow/get_parameters", names=["drive"]).values
    assert drive.string_value == "rates"


def test_a_driver_keeps_the_namespace_that_it_gives_itself(rig, launch):
    process = launch("tracker.launch.py", driver="kcf_ros/kcf_camera", image="image")
    pid = wait(lambda: re.search(r"kcf_camera-\d.*pid \[(\d+)", process.log))[1]
    command = wait(Path(f"/proc/{pid}/cmdline").read_text)
    assert "kcf_camera" in command and "__ns" not in command
    # launch can miss a Ctrl-C that comes while it starts its nodes.
    wait(lambda: all(map(rig.node.count_publishers, ("/image", "/kcf_tracker/state"))))


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ({"kernel": "rbf"}, "kernel must be"),
        ({"follow": "me"}, "follow must be one of rates, base, joints"),
        ({"distance": 2}, "distance needs follow"),
        ({"odom": "wheels/odom"}, "odom needs follow"),
        ({"scan": "lidar"}, "scan needs follow"),
        ({"follow": "base", "deadman_buton": 4}, "Did you mean 'deadman_button'?"),
        ({"follow": "base", "max_backup_speed": 0.1}, "Set it in the params_file"),
        ({"gimbal": "true"}, "gimbal needs mavlink"),
        ({"mavlink": "radio"}, "connection must be"),
        ({"params_file": "no"}, "no such"),
        ({"driver": "no_camera/node"}, "'no_camera' not found"),
        ({"driver": "kcf_ros/no_camera"}, "'no_camera' not found"),
    ],
)
def test_a_bad_argument_names_its_cause_and_leaves_nothing_running(launch, arguments, cause):
    process = launch("tracker.launch.py", **arguments)
    assert process.wait(60) != 0 and cause in process.log
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def test_assisted_without_its_files_names_the_cure(launch, tmp_path):
    process = launch("tracker.launch.py", preset="assisted", model_dir=tmp_path / "my: models")
    process.wait(60)
    assert "my: models/nanotrack" in process.log and "kcf model download" in process.log
    assert "Traceback" not in process.log


def test_the_demo_ends_by_itself_with_a_video(launch, tmp_path):
    process = launch("demo.launch.py", output=tmp_path / "demo: 1.mp4")
    assert process.wait(120) == 0 and "process has died" not in process.log
    assert cv2.VideoCapture(str(tmp_path / "demo: 1.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) > 200


def test_the_demo_opens_the_whole_address_and_shows_only_its_host(launch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        address = f"http://admin:hunter2@127.0.0.1:{server.getsockname()[1]}/hunter2"
        process = launch("demo.launch.py", video=address)
        with server.accept()[0] as connection:
            assert b"GET /hunter2" in connection.recv(4096)
    process.wait(60)
    assert "process has died" in process.log and "hunter2" not in process.log


def test_a_photo_and_a_model_start_the_search(rig, launch, tmp_path):
    pytest.importorskip("onnx")
    scene, photo = Scene(), tmp_path / "my toy.png"
    x, y, width, height = map(round, scene.target_box(0))
    cv2.imwrite(str(photo), next(open_source("scene").frames())[y : y + height, x : x + width])
    own = {"target": photo, "reid_model": write_model(tmp_path)}
    launch("tracker.launch.py", namespace=rig.namespace, video="scene", **own)
    arrays = rig.listen(Detection2DArray, "kcf_tracker/detections")
    assert wait(lambda: [each.id for array in arrays for each in array.detections])[0] == "my toy"
    values = rig.call(GetParameters, "kcf_tracker/get_parameters", names=["reid_model"]).values
    assert values[0].string_value == own["reid_model"]
