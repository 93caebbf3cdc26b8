"""kcf_tracker as a separate process: transport, time and faults."""

import contextlib
import http.server
import signal
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from builtin_interfaces.msg import Time
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from kcf_ros import Box
from kcf_ros.ros.messages import box_of, jpeg_message
from kcf_ros.ros.transport import large_frame_environment
from testbed.driven import TRACKER, Driven, header_at
from testbed.encodings import encode
from testbed.rig import Rig, wait
from testbed.stage import Stage, walk

BOXES = walk(40)
FRAMES = Stage().frames(BOXES)
RELIABLE, BEST_EFFORT = ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT


def on_target(detections, box):
    return len(detections) == 1 and box_of(detections[0]).overlap(box) > 0.8


@pytest.mark.parametrize("first, second", [(RELIABLE, BEST_EFFORT), (BEST_EFFORT, RELIABLE)])
def test_a_camera_that_starts_first_and_restarts_with_other_qos(rig, first, second):
    def matched(reliability):
        readers = rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/image")
        return [reader.qos_profile.reliability for reader in readers] == [reliability]

    large = cv2.resize(FRAMES[0], (1920, 1080))
    camera = rig.node.create_publisher(Image, "image", QoSProfile(depth=1, reliability=first))
    node = Driven(rig)
    for reliability in (first, second):
        if reliability == second:
            rig.node.destroy_publisher(camera)
            camera = rig.publisher(Image, "image", QoSProfile(depth=1, reliability=second))
        node.camera = camera
        wait(lambda reliability=reliability: matched(reliability))
        node.settle()
        assert [node.step(large) for _ in range(5)] == [[]] * 5


def test_reliability_can_be_overridden(rig):
    rig.node.create_publisher(Image, "image", 1)
    Driven(rig, reliability="best_effort")
    (reader,) = wait(lambda: rig.node.get_subscriptions_info_by_topic(f"{rig.namespace}/image"))
    assert reader.qos_profile.reliability == BEST_EFFORT


def test_compressed_transport_follows_the_remapped_topic(rig):
    node = Driven(rig, "-r", "image:=front/image_raw", image_transport="compressed")
    node.camera = rig.publisher(CompressedImage, "front/image_raw/compressed")
    node.begin(jpeg_message(Header(), FRAMES[0]), BOXES[0])
    png = CompressedImage(format="png", data=cv2.imencode(".png", FRAMES[1])[1].tobytes())
    assert on_target(node.step(png), BOXES[1])


def test_silence_names_the_topics(rig):
    rig.node.create_publisher(Image, "camera/image_raw", 1)
    process = rig.start(TRACKER)
    process.expect(f"No images on {rig.namespace}/image.")
    assert f"{rig.namespace}/camera/image_raw" in process.log


def test_the_encoding_may_change_on_any_frame(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    for index, encoding in enumerate(("yuv422_yuy2", "nv21", "rgba8", "bayer_rggb8", "uyvy"), 1):
        assert on_target(node.step(encode(FRAMES[index], encoding, padding=7)), BOXES[index])


def test_a_change_of_resolution_never_gives_old_coordinates(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    for index in (1, 2):
        doubled = Box(*(2 * value for value in BOXES[index]))
        assert on_target(node.step(cv2.resize(FRAMES[index], (640, 480))), doubled)
    assert node.step(cv2.resize(FRAMES[3], (640, 360))) == []
    node.await_state("searching")
    assert on_target(node.step(FRAMES[3]), BOXES[3])


def test_broken_frames_are_dropped_counted_and_seldom_warned_of(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    for field, value in (("step", 0), ("height", 999), ("encoding", "h265"), ("width", 2**31)):
        message = encode(FRAMES[1], "bgr8")
        setattr(message, field, value)
        node.send(message)
        node.settle()
    assert on_target(node.step(FRAMES[1]), BOXES[1]) and len(node.arrays) == 2
    assert node.diagnostics()["broken_frames"] == "4"
    assert 1 <= node.process.log.count("Dropped a broken frame") < 4


def test_odd_stamps_and_stopped_sim_time_do_no_harm(rig):
    node = Driven(rig, use_sim_time=True)
    node.begin(FRAMES[0], BOXES[0])
    for index, seconds in enumerate((5, 5, 0, 0, 2**31 - 1, -7, 3), 1):
        header = Header(stamp=Time(sec=seconds))
        (found,) = node.step(FRAMES[index], header)
        assert found.header == header and on_target([found], BOXES[index])
    node.set(input_timeout=0.3)
    node.await_state("no_input")


def test_after_a_stall_the_newest_frame_wins(rig):
    node = Driven(rig)
    node.step(FRAMES[0])
    node.process.send_signal(signal.SIGSTOP)
    for frame in FRAMES[1:]:
        node.send(frame)
    node.process.send_signal(signal.SIGCONT)
    wait(lambda: node.arrays[-1].header == header_at(39))
    assert len(node.arrays) < 20


def test_a_frozen_viewer_holds_up_no_detection(rig):
    node = Driven(rig, "-r", "kcf_tracker/debug_image:=view", debug_rate_hz=0)
    viewer = rig.start(TRACKER, "-r", "__node:=viewer", "-r", "image:=view", reliability="reliable")
    wait(lambda: rig.node.count_subscribers(f"{rig.namespace}/view"))
    large = cv2.resize(FRAMES[0], (1280, 960))
    node.begin(large, Box(*(4 * value for value in BOXES[0])))
    viewer.send_signal(signal.SIGSTOP)
    try:
        assert all(node.step(large) for _ in range(60))
    finally:
        viewer.send_signal(signal.SIGCONT)


def test_max_rate_skips_frames(rig):
    node = Driven(rig, max_rate_hz=0.01)
    node.step(FRAMES[0])
    for frame in FRAMES[:5]:
        node.send(frame)
        node.settle()
    node.set(max_rate_hz=0)
    node.step(FRAMES[0])
    assert len(node.arrays) == 2


@pytest.mark.parametrize("busy", [False, True])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_end_it_cleanly(rig: Rig, number, busy):
    node = Driven(rig)
    processes = [node.process]
    if busy:
        processes.append(rig.start("kcf_ros.ros.nodes.camera", rate_hz=200))
        wait(lambda: node.arrays)
        node.choose(Box(66, 206, 67, 67))
    for process in processes:
        # Launch sends a second SIGINT, which may come at any moment of the shutdown.
        wait(lambda process=process: process.send_signal(number) or process.poll() is not None)
        assert process.wait(30) == 0 and "Traceback" not in process.log


def test_a_frozen_driver_is_no_input(rig):
    node = Driven(rig)
    node.begin(FRAMES[0], BOXES[0])
    node.step(FRAMES[1], header_at(1))
    node.set(input_timeout=0.5)
    wait(lambda: node.send(FRAMES[1], header_at(1)) and node.states[-1] == "no_input")
    assert sum(bool(array.detections) for array in node.arrays) == 1
    assert node.diagnostics()["camera"] == "The camera repeats one frame"


def test_the_largest_frame_with_its_debug_image_stays_under_300_megabytes(rig):
    def peak():
        status = Path(f"/proc/{node.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    def png(width, height):
        picture = np.zeros((height, width, 3), np.uint8)
        return CompressedImage(format="png", data=cv2.imencode(".png", picture)[1].tobytes())

    node = Driven(rig, image_transport="compressed")
    node.camera = rig.publisher(CompressedImage, "image/compressed")
    pictures = rig.listen(CompressedImage, "kcf_tracker/debug_image/compressed")
    before = peak()
    node.send(png(8800, 7200))
    node.process.expect("over the limit")
    node.step(png(8192, 4320))
    wait(lambda: pictures)
    assert peak() - before < 300


@pytest.mark.parametrize(
    "distro, profile", [("humble", "fastdds_localhost.xml"), ("kilted", "fastdds.xml"), ("", "")]
)
def test_localhost_only_is_heeded_only_where_ros_heeds_it(distro, profile):
    added = large_frame_environment({"ROS_DISTRO": distro, "ROS_LOCALHOST_ONLY": "1"})
    assert Path(added.get("FASTDDS_DEFAULT_PROFILES_FILE", "")).name == profile


class StallingCamera(http.server.BaseHTTPRequestHandler):
    """Motion JPEG. While the server is not `sending`, its connections stay open and silent."""

    def do_GET(self):
        data = cv2.imencode(".jpg", FRAMES[0])[1].tobytes()
        head = b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
        kind = b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n"
        with contextlib.suppress(OSError):
            self.wfile.write(kind)
            while self.server.sending.wait(30):
                self.wfile.write(head + data + b"\r\n")
                time.sleep(0.03)


def test_kcf_camera_reconnects_and_keeps_its_password(rig):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), StallingCamera) as server:
        server.sending = threading.Event()
        server.sending.set()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        node = Driven(rig)
        node.set(input_timeout=1)
        events = []
        rig.node.create_subscription(ParameterEvent, "/parameter_events", events.append, 1000)
        address = f"http://admin:secret@127.0.0.1:{server.server_port}/secret?key=secret"
        camera = rig.start("kcf_ros.ros.nodes.camera", source=address)
        images = rig.listen(Image, "image")
        wait(lambda: len(images) > 5)
        node.await_state("idle")
        server.sending.clear()
        node.await_state("no_input")
        camera.expect("Reconnecting")
        seen = len(node.arrays)
        server.sending.set()
        wait(lambda: len(node.arrays) > seen + 5)
        (source,) = rig.call(GetParameters, "kcf_camera/get_parameters", names=["source"]).values
        server.shutdown()
    assert source.string_value == "127.0.0.1" and "secret" not in camera.log + str(events)
