"""kcf_mavlink: the tracker as a MAVLink camera, which a ground station aims."""

from __future__ import annotations

import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped, TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from ...core.box import Box
from ...extras import install_command
from ...mavlink.settings import MavlinkSettings
from ...mavlink.sight import Answer
from ..executors import FREQUENT, subscribe_frequent
from ..messages import box_of, detection_message, id_and_refusal, nanoseconds
from ..parameters import declare_fixed
from ..running import LATCHED, every, run


class TrackerInputs:
    """The tracker's topics. `answered` gets a ticket, the target's id and the refusal."""

    def __init__(self, node: Node, answered: Callable[[str, str, str], None]) -> None:
        self._answered = answered
        self._click = node.create_publisher(PointStamped, "kcf_tracker/click", 10)
        self._target = node.create_publisher(Detection2D, "kcf_tracker/target", 10)
        self._drop = node.create_publisher(String, "kcf_tracker/drop", 10)
        self._stop = node.create_client(Trigger, "kcf_tracker/stop")
        node.create_subscription(DiagnosticArray, "kcf_tracker/choice", self._on_outcome, 100)

    def click(self, x: float, y: float, stamp: int, ticket: str) -> None:
        self._click.publish(PointStamped(header=_header(stamp, ticket), point=Point(x=x, y=y)))

    def choose(self, box: Box, stamp: int, ticket: str) -> None:
        self._target.publish(detection_message(_header(stamp, ticket), box))

    def stop(self, ticket: str) -> None:
        call = self._stop.call_async(Trigger.Request())
        call.add_done_callback(lambda _: self._answered(ticket, "", ""))

    def drop(self, id: str) -> None:
        self._drop.publish(String(data=id))

    def _on_outcome(self, outcome: DiagnosticArray) -> None:
        self._answered(outcome.header.frame_id, *id_and_refusal(outcome))


class MavlinkNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_mavlink")
        settings = declare_fixed(self, MavlinkSettings, strict=True)
        try:
            from ...mavlink.bridge import Bridge
            from ...mavlink.link import Link

            tracker = TrackerInputs(self, self._on_outcome)
            log = self.get_logger()
            link = Link(settings.connection, log.info, log.warning)
            self._bridge = Bridge(settings, link, tracker, log.warning)
            self._tick()  # pymavlink imports pyserial only when it opens a port.
        except ModuleNotFoundError as error:
            command = install_command("pymavlink", "pyserial")
            raise ValueError(f"{error}. Run: {command}") from None
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        self.create_subscription(RegionOfInterest, "kcf_tracker/image_size", self._on_size, LATCHED)
        subscribe_frequent(self, Detection2DArray, "kcf_tracker/detections", self._on_answer, 1)
        subscribe_frequent(self, Detection2D, "kcf_tracker/detection", self._on_primary, 1)
        if settings.gimbal:
            subscribe_frequent(self, TwistStamped, "kcf_follow/command", self._on_rates, 1)
        every(self, 0.02, self._tick, FREQUENT)

    def destroy_node(self) -> None:
        self._bridge.close(time.monotonic())
        super().destroy_node()

    def _tick(self) -> None:
        self._bridge.tick(time.monotonic())

    def _on_state(self, state: String) -> None:
        self._bridge.sight.set_state(state.data)

    def _on_size(self, size: RegionOfInterest) -> None:
        self._bridge.sight.image_size = size.width, size.height

    def _on_outcome(self, ticket: str, id: str, refusal: str) -> None:
        self._bridge.hear_outcome(ticket, id, refusal, time.monotonic())

    def _on_answer(self, array: Detection2DArray) -> None:
        boxes = {each.id: box_of(each) for each in array.detections}
        self._bridge.sight.add(Answer(time.monotonic(), nanoseconds(array.header.stamp), boxes))

    def _on_primary(self, detection: Detection2D) -> None:
        self._bridge.sight.primary = detection.id

    def _on_rates(self, command: TwistStamped) -> None:
        rates = command.twist.angular
        self._bridge.gimbal.steer(rates.z, rates.y, time.monotonic())


def _header(stamp: int, ticket: str) -> Header:
    return Header(stamp=Time(sec=stamp // 10**9, nanosec=stamp % 10**9), frame_id=ticket)


def main() -> None:
    run(MavlinkNode)
