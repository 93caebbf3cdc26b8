"""kcf_tracker: images and chosen targets in, detections out."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from ...core.frame import Frame
from ..camera_input import CameraInput
from ..choices import Choices
from ..debug_view import DebugView
from ..diagnostics import Diagnostics
from ..geometry import Geometry
from ..history import History, nanoseconds
from ..outputs import Outputs
from ..pace import Pace
from ..parameters import LiveParameters
from ..running import every, run
from ..subscription import MatchingSubscription
from ..targets import Targets

_TICK_SECONDS = 0.1
# A frame that arrives during a spell of catching up waits no longer than this.
_CATCH_UP_SECONDS = 0.003


class TrackerNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_tracker")
        self._history = History()
        self._targets = Targets(self._history, lambda text: self.get_logger().info(text))
        self._live_parameters = LiveParameters(self, self._targets.configure)
        self._geometry = Geometry(lambda text: self.get_logger().warning(text))
        self._outputs = Outputs(self, self._targets, self._geometry)
        self._debug = DebugView(self, self._targets)
        self._diagnostics = Diagnostics(self, self._targets)
        self._pace = Pace()
        self._last_input, self._frame_id = time.monotonic(), ""
        self._no_input = False

        self._camera = CameraInput(self, "image", self._on_frame)
        self._choices = Choices(
            self, self._history, self._targets, self._on_change, lambda: not self._no_input
        )
        info, depth = map(self.resolve_topic_name, ("camera_info", "depth"))
        self._other_inputs = (
            self._choices.detector,
            MatchingSubscription(self, Image, depth, self._on_depth),
            MatchingSubscription(
                self, CameraInfo, info, self._geometry.take_info, accept_latched=True
            ),
        )
        self._catching_up = self.create_guard_condition(self._catch_up)
        every(self, _TICK_SECONDS, self._tick)
        every(self, 1.0, self._report)
        self._tick()

    def destroy_node(self) -> None:
        self._debug.close()
        super().destroy_node()

    def _on_frame(self, message: Any, frame: Frame, read: Callable[[], Frame], now: float) -> None:
        header, settings = message.header, self._targets.settings
        self._last_input, self._frame_id, self._no_input = now, header.frame_id, False
        shot = self._history.add(nanoseconds(header.stamp), now, len(message.data), read)
        shot.processed = self._pace.allows(now, settings.max_rate_hz)
        milliseconds = None
        if shot.processed:
            self._choices.requests.retry(now)
            self._targets.step(shot, frame)
            self._on_change()
            self._outputs.publish_frame(header, shot)
            milliseconds = (time.monotonic() - now) * 1e3
            self._debug.offer(header, frame, now, f"{self._outputs.state}  {milliseconds:.1f} ms")
        self._diagnostics.count_frame(shot.stamp, milliseconds)
        self._history.trim(now, settings.buffer_seconds, settings.buffer_megabytes)

    def _on_depth(self, message: Image) -> None:
        self._geometry.take_depth(message, time.monotonic())

    def _on_change(self) -> None:
        primary = self._targets.primary
        state = "no_input" if self._no_input else primary.state if primary else "idle"
        self._outputs.publish_state(state)
        if self._targets.late:
            self._catching_up.trigger()

    def _catch_up(self) -> None:
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self._targets.late and time.monotonic() < deadline:
            self._targets.catch_up()
        self._on_change()

    def _tick(self) -> None:
        """Everything that goes by arrival time."""
        now, settings = time.monotonic(), self._targets.settings
        # Declared at the last tick before the time-out rather than the first after it.
        if not self._no_input and now - self._last_input > settings.input_timeout - _TICK_SECONDS:
            self._no_input = True
            stamp = self.get_clock().now().to_msg()
            self._outputs.publish_nothing(Header(stamp=stamp, frame_id=self._frame_id))
        self._targets.expire(now)
        self._choices.requests.expire(now)
        self._history.trim(now, settings.buffer_seconds, settings.buffer_megabytes)
        self._on_change()
        self._live_parameters.show_effective()
        self._camera.watch(settings.image_transport, settings.reliability)
        for subscription in self._other_inputs:
            subscription.match()

    def _report(self) -> None:
        self._diagnostics.publish(self._outputs.state, self._camera.broken)


def main() -> None:
    run(TrackerNode)
