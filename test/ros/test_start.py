"""How a node starts: on the first frame, and with no password in its complaints."""

import time

import pytest
from sensor_msgs.msg import CameraInfo, Image
from std_srvs.srv import Trigger

from kcf_ros.scene import Scene
from testbed.rig import wait

CAMERA = "kcf_ros.ros.nodes.camera"
ADDRESS = "rtsp://admin:hunter2@127.0.0.1/live"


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
        (["--params-file", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_bad_argument_is_named_without_its_value(rig, arguments, words):
    process = rig.start(CAMERA, *arguments)
    assert process.wait(30) == 1
    assert words in process.log and "hunter2" not in process.log
