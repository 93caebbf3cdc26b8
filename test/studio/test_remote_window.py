"""The real window, as the remote control of a real node."""

import threading
import time

import pytest

pytest.importorskip("rclpy", reason="ROS is not installed")

from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from kcf_ros import Box
from kcf_ros.ros.messages import box_of, jpeg_message
from testbed.driven import Driven, header_at
from testbed.rig import Rig
from testbed.stage import Stage


def index_of(header):
    return (header.stamp.sec - header_at(0).stamp.sec) * 25 + header.stamp.nanosec // 40_000_000


def place(index):
    return Box(20 + 2 * abs(index % 220 - 110), 90, 48, 40)


@pytest.mark.parametrize("transport, buffer_seconds", [("raw", 60), ("compressed", 1)])
def test_a_slow_drag_starts_the_node_on_a_moving_target(hand, transport, buffer_seconds):
    from kcf_ros.studio.remote_window import RemoteWindow

    def film():
        stage = Stage()
        while not done.is_set():
            frame = stage.frame(place(node.count))
            node.send(frame if transport == "raw" else jpeg_message(Header(), frame))
            time.sleep(0.04)

    with Rig() as rig:
        node = Driven(rig, image_transport=transport, buffer_seconds=buffer_seconds)
        # Made now, since the window is about to join DDS from this same process.
        topics = {"raw": (Image, "image"), "compressed": (CompressedImage, "image/compressed")}
        node.camera = rig.publisher(*topics[transport])
        done, camera = threading.Event(), threading.Thread(target=film)
        camera.start()
        try:
            window = hand.window = RemoteWindow(hand.root, {}, "", f"{rig.namespace}/kcf_tracker")
            hand.until(lambda: window.picture.view and window.session.parameters)
            hand.drag(place(index_of(window.picture.view.header)), seconds=2)
            hand.until(lambda: window.picture.view.marks)
            latest = node.arrays[-1]
            assert box_of(latest.detections[0]).overlap(place(index_of(latest.header))) > 0.75

            clicked = place(index_of(window.picture.view.header))
            hand.drag(Box(*clicked.centre, 0, 0))
            node.process.expect("Click accepted as target '1'")

            for preset, window_size in (("kcf", 2.5), ("mosse", 2.0)):
                hand.pick("preset", preset)
                hand.until(lambda size=window_size: node.get("window") == size)
            hand.pick("update_rate", "0.05")
            hand.until(lambda: node.get("update_rate") == 0.05)
            hand.click("Stop")
            hand.until(lambda: window.picture.view.state == "idle")
            hand.click("Resume")
            hand.until(lambda: "may start" in hand.note)
        finally:
            done.set()
            camera.join()
