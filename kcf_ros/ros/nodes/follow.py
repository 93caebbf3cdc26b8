"""kcf_follow: turn a pan-tilt head towards the target. Copy it to start your own controller."""

from __future__ import annotations

import math
import time

from geometry_msgs.msg import TwistStamped, Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import String

from ...control.follower import Follower, FollowSettings
from ..messages import nanoseconds
from ..parameters import declare_fixed
from ..running import LATCHED, every, run


class FollowNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_follow")
        self._settings = declare_fixed(self, FollowSettings)
        self._follower = Follower(self._settings)
        self._has_target = True
        self._command = self.create_publisher(TwistStamped, "~/command", 1)
        self.create_subscription(Vector3Stamped, "kcf_tracker/bearing", self._on_bearing, 1)
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        every(self, 0.02, self._send)

    def destroy_node(self) -> None:
        self._stop()
        super().destroy_node()

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        ray = bearing.vector
        if self._has_target and math.isfinite(ray.x + ray.y + ray.z):
            # The optical frame has x right and y down; a positive pan turns left, a tilt down.
            pan, tilt = -math.atan2(ray.x, ray.z), math.atan2(ray.y, math.hypot(ray.x, ray.z))
            self._follower.see(time.monotonic(), pan, tilt, nanoseconds(bearing.header.stamp))
            self._send()

    def _on_state(self, state: String) -> None:
        # A search may last only one frame, so it is left to the time-out.
        self._has_target = state.data in ("tracking", "searching")
        if not self._has_target:
            self._stop()

    def _stop(self) -> None:
        self._follower.stop()
        self._send()

    def _send(self) -> None:
        command = TwistStamped()
        command.header.stamp = self.get_clock().now().to_msg()
        command.header.frame_id = self._settings.frame_id
        command.twist.angular.z, command.twist.angular.y = self._follower.command(time.monotonic())
        self._command.publish(command)


def main() -> None:
    run(FollowNode)
