"""kcf_follow: turn a head towards the target, or follow it with a base."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Vector3Stamped
from rclpy.node import Node
from std_msgs.msg import String

from ...control.follower import Follower
from ...control.settings import FollowSettings
from ..drives import DRIVES, Drive
from ..messages import nanoseconds
from ..parameters import declare_live
from ..running import LATCHED, every, run

# A change of these needs other publishers or subscriptions.
_wiring = attrgetter("drive", "stamped", "controller", "pan_joint", "tilt_joint")
# A search may last only one frame, so it is left to the time-out.
_WITH_TARGET = "unknown", "tracking", "searching"


class FollowNode(Node):
    def __init__(self, clock: Callable[[], float] = time.monotonic, **options: Any) -> None:
        """`clock` is steady, so that the time-outs hold when ROS's time stops or jumps."""
        super().__init__("kcf_follow", **options)
        self._now = clock
        self._follower = Follower(declare_live(self, FollowSettings, self._configure))
        self._drive = self._new_drive()
        self._state = "unknown"
        self._problems: dict[str, str] = {}
        self._logged: dict[str, str] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._bearings = self.create_subscription(
            Vector3Stamped, "kcf_tracker/bearing", self._on_bearing, 1
        )
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        every(self, 0.02, self.send)
        every(self, 1.0, self.report)

    def send(self) -> None:
        self._drive.send(self._now())

    def report(self) -> None:
        now = self._now()
        problems = self._drive.problems(now)
        if self._state == "tracking" and not self._follower.sees(now):
            problems["bearing"] = (
                f"No bearings on {self._bearings.topic_name} within timeout. "
                "The tracker needs CameraInfo or horizontal_fov"
            )
        # One missed message is no problem, so these must stand twice in a row.
        lasting = dict(problems.items() & self._problems.items()) | self._follower.problems
        for subject, text in lasting.items():
            if self._logged.get(subject) != text:
                self.get_logger().warning(text)
        self._problems, self._logged = problems, lasting
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if lasting else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=next(iter(lasting.values()), self._state),
            values=[KeyValue(key=key, value=value) for key, value in lasting.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def destroy_node(self) -> None:
        self._stop()
        super().destroy_node()

    def _configure(self, settings: FollowSettings) -> None:
        rewired = _wiring(settings) != _wiring(self._follower.settings)
        if rewired:
            self._stop()
            self._drive.close()
        self._follower.configure(settings)
        if rewired:
            self._drive = self._new_drive()

    def _new_drive(self) -> Drive:
        return DRIVES[self._follower.settings.drive](self, self._follower, self._now)

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        ray = bearing.vector
        if self._state in _WITH_TARGET and math.isfinite(ray.x + ray.y + ray.z):
            # The optical frame has x right and y down; a positive pan turns left, a tilt down.
            pan, tilt = -math.atan2(ray.x, ray.z), math.atan2(ray.y, math.hypot(ray.x, ray.z))
            self._follower.see(self._now(), pan, tilt, nanoseconds(bearing.header.stamp))
            self.send()

    def _on_state(self, state: String) -> None:
        self._state = state.data
        if self._state not in _WITH_TARGET:
            self._stop()

    def _stop(self) -> None:
        self._follower.stop()
        self.send()


def main() -> None:
    run(FollowNode)
