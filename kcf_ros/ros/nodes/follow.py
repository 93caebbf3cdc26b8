"""kcf_follow: turn a pan-tilt head towards the target. Copy it to start your own controller."""

from __future__ import annotations

import dataclasses
import math
import time

from geometry_msgs.msg import TwistStamped, Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import String

from ...core.settings import check_fields, setting
from ..parameters import declare_fixed
from ..running import LATCHED, every, run


@dataclasses.dataclass(frozen=True)
class FollowSettings:
    gain: float = setting(4.0, "Rate commanded for each radian off centre, in 1/s.", 0, 100)
    max_rate: float = setting(1.0, "Limit on each rate, in rad/s.", 0, 100)
    timeout: float = setting(0.25, "Seconds without a bearing before it stops.", 0.02, 10)
    frame_id: str = setting("camera_link", "The command's frame: x forward, y left, z up.")

    def __post_init__(self) -> None:
        check_fields(self)


class FollowNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_follow")
        self._settings = declare_fixed(self, FollowSettings)
        self._tracking = True
        self._last_bearing = -math.inf
        self._command = self.create_publisher(TwistStamped, "~/command", 1)
        self.create_subscription(Vector3Stamped, "kcf_tracker/bearing", self._on_bearing, 1)
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        every(self, 0.05, self._stop_if_silent)

    def destroy_node(self) -> None:
        self._send(0.0, 0.0)
        super().destroy_node()

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        ray = bearing.vector
        if self._tracking and math.isfinite(ray.x + ray.y + ray.z):
            self._last_bearing = time.monotonic()
            # The optical frame has x right and y down; a positive pan turns left, a tilt down.
            self._send(-math.atan2(ray.x, ray.z), math.atan2(ray.y, math.hypot(ray.x, ray.z)))

    def _on_state(self, state: String) -> None:
        self._tracking = state.data == "tracking"
        if not self._tracking:
            self._last_bearing = -math.inf
            self._send(0.0, 0.0)

    def _stop_if_silent(self) -> None:
        if time.monotonic() - self._last_bearing > self._settings.timeout:
            self._send(0.0, 0.0)

    def _send(self, pan_error: float, tilt_error: float) -> None:
        gain, limit = self._settings.gain, self._settings.max_rate
        command = TwistStamped()
        command.header.stamp = self.get_clock().now().to_msg()
        command.header.frame_id = self._settings.frame_id
        command.twist.angular.z = min(max(gain * pan_error, -limit), limit)
        command.twist.angular.y = min(max(gain * tilt_error, -limit), limit)
        self._command.publish(command)


def main() -> None:
    run(FollowNode)
