"""The real window, as the remote control of a real node."""

import pytest

pytest.importorskip("rclpy", reason="ROS is not installed")

from kcf_ros import Box
from kcf_ros.ros.messages import box_of
from testbed.driven import Driven
from testbed.mover import place_at
from testbed.rig import Rig, wait


@pytest.mark.parametrize("transport, buffer_seconds", [("raw", 60), ("compressed", 1)])
def test_a_slow_drag_starts_the_node_on_a_moving_target(hand, transport, buffer_seconds):
    from kcf_ros.studio.remote_window import RemoteWindow

    with Rig() as rig:
        node = Driven(rig, image_transport=transport, buffer_seconds=buffer_seconds)
        # In a process of its own. Within one process, Fast DDS now and then delivers nothing at
        # all to a reader that joins a writer which is already sending.
        rig.start("testbed.mover", image_transport=transport)
        window = hand.window = RemoteWindow(hand.root, {}, "", f"{rig.namespace}/kcf_tracker")
        hand.until(lambda: window.picture.view and window.session.parameters)
        # The window may have heard the camera before the node did.
        hand.until(lambda: window.picture.view.header in [array.header for array in node.arrays])
        hand.drag(place_at(window.picture.view.header), seconds=2)
        hand.until(lambda: window.picture.view.marks and hand.note.startswith("Target 1: x "))
        assert ("no longer held" in node.process.log) == (buffer_seconds == 1)
        latest = wait(lambda: [array for array in node.arrays if array.detections])[-1]
        assert box_of(latest.detections[0]).overlap(place_at(latest.header)) > 0.75

        node.set(buffer_seconds=0)
        hand.drag(Box(5, 5, 0, 0), seconds=0.5)
        hand.until(lambda: hand.note.startswith("Refused: it is too late"))
        node.set(buffer_seconds=60)
        shown = window.picture.view.index
        hand.until(lambda: window.picture.view.index > shown + 20 and window.picture.view.marks)
        hand.drag(Box(*place_at(window.picture.view.header).centre, 0, 0))
        hand.until(lambda: hand.note.startswith("Target 1: x "))

        for preset, window_size in (("kcf", 2.5), ("mosse", 2.0)):
            hand.pick("preset", preset)
            hand.until(lambda size=window_size: node.get("window") == size)
        hand.pick("update_rate", "0.05")
        hand.until(lambda: node.get("update_rate") == 0.05)
        hand.click("Stop")
        hand.until(lambda: window.picture.view.state == "idle")
        hand.click("Resume")
        hand.until(lambda: "may start" in hand.note)


def test_the_node_saves_and_opens_a_target_by_name(hand, tmp_path):
    from kcf_ros.studio.remote_window import RemoteWindow

    with Rig() as rig:
        Driven(rig, target_dir=str(tmp_path))
        rig.start("testbed.mover", image_transport="raw")
        window = hand.window = RemoteWindow(hand.root, {}, "", f"{rig.namespace}/kcf_tracker")
        window.ask_name = lambda: "toy"
        hand.until(lambda: window.picture.view and window.session.parameters)
        hand.drag(place_at(window.picture.view.header))
        hand.until(lambda: hand.note.startswith("Target 1: x "))
        hand.click("Open target")
        hand.until(lambda: hand.note.startswith("Refused") and "No such file" in hand.note)
        hand.click("Save target")
        hand.until(lambda: hand.note.endswith(f"saved the target in {tmp_path / 'toy.kcf'}"))
        hand.click("Open target")
        hand.until(lambda: hand.note == "Target toy: not yet seen")
        hand.until(lambda: [mark.label for mark in window.picture.view.marks] == ["toy"])
