"""kcf_mavlink: the tracker as a MAVLink camera, which a ground station aims."""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped, TwistStamped
from rclpy.node import Node
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from ...core.box import Box
from ...core.frame import frame_size
from ...engine.inputs import Image
from ...extras import install_command
from ...mavlink.settings import MavlinkSettings
from ...mavlink.sight import Answer
from ..camera_input import CameraInput
from ..messages import box_of, detection_message, nanoseconds
from ..parameters import declare_fixed
from ..running import LATCHED, every, run


class TrackerInputs:
    """The tracker's topics, and the size of its images, which none of them tells."""

    def __init__(self, node: Node, transport: str) -> None:
        self._click = node.create_publisher(PointStamped, "kcf_tracker/click", 10)
        self._target = node.create_publisher(Detection2D, "kcf_tracker/target", 10)
        self._drop = node.create_publisher(String, "kcf_tracker/drop", 10)
        self._stop = node.create_client(Trigger, "kcf_tracker/stop")
        self._unread: Image | None = None
        self._size: tuple[int, int] | None = None
        camera = CameraInput(node, "image", self._on_image)
        every(node, 0.1, lambda: camera.watch(transport, "auto"))

    def image_size(self) -> tuple[int, int] | None:
        # Only on demand, since a compressed image must be decoded for it.
        if self._unread:
            with contextlib.suppress(ValueError):  # The tracker reports a broken frame.
                self._size = frame_size(self._unread.read())
            self._unread = None
        return self._size

    def click(self, x: float, y: float, stamp: int) -> None:
        self._click.publish(PointStamped(header=_header(stamp), point=Point(x=x, y=y)))

    def choose(self, box: Box, stamp: int, id: str) -> None:
        self._target.publish(detection_message(_header(stamp), box, id))

    def drop(self, id: str) -> None:
        self._drop.publish(String(data=id))

    def stop(self) -> Callable[[], bool]:
        return self._stop.call_async(Trigger.Request()).done

    def _on_image(self, image: Image, _: float) -> None:
        self._unread = image


class MavlinkNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_mavlink")
        settings = declare_fixed(self, MavlinkSettings)
        try:
            from ...mavlink.bridge import Bridge
            from ...mavlink.link import Link

            tracker = TrackerInputs(self, settings.image_transport)
            log = self.get_logger()
            link = Link(settings.connection, log.info, log.warning)
            self._bridge = Bridge(settings, link, tracker, log.warning)
            self._tick()  # pymavlink imports pyserial only when it opens a port.
        except ModuleNotFoundError as error:
            command = install_command("pymavlink", "pyserial")
            raise ValueError(f"{error}. Run: {command}") from None
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        self.create_subscription(Detection2DArray, "kcf_tracker/detections", self._on_answer, 1)
        self.create_subscription(Detection2D, "kcf_tracker/detection", self._on_primary, 1)
        if settings.gimbal:
            self.create_subscription(TwistStamped, "kcf_follow/command", self._on_rates, 1)
        every(self, 0.02, self._tick)

    def destroy_node(self) -> None:
        self._bridge.close()
        super().destroy_node()

    def _tick(self) -> None:
        self._bridge.tick(time.monotonic())

    def _on_state(self, state: String) -> None:
        self._bridge.sight.set_state(state.data)

    def _on_answer(self, array: Detection2DArray) -> None:
        boxes = {each.id: box_of(each) for each in array.detections}
        self._bridge.sight.add(Answer(time.monotonic(), nanoseconds(array.header.stamp), boxes))

    def _on_primary(self, detection: Detection2D) -> None:
        self._bridge.sight.primary = detection.id

    def _on_rates(self, command: TwistStamped) -> None:
        rates = command.twist.angular
        self._bridge.gimbal.steer(rates.z, rates.y, time.monotonic())


def _header(stamp: int) -> Header:
    return Header(stamp=Time(sec=stamp // 10**9, nanosec=stamp % 10**9))


def main() -> None:
    run(MavlinkNode)
