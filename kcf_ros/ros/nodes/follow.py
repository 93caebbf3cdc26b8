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
from std_msgs.msg import Empty, String
from std_srvs.srv import SetBool
from vision_msgs.msg import Detection2DArray

from ...control.interlock import Interlock
from ...control.settings import FollowSettings
from ..drives.base import BaseDrive
from ..drives.drive import Drive
from ..drives.head import JointsDrive, RatesDrive
from ..joystick import Joystick
from ..messages import id_and_refusal
from ..parameters import declare_live
from ..running import LATCHED, every, run

_DRIVES = {"rates": RatesDrive, "base": BaseDrive, "joints": JointsDrive}
# A change of these needs other publishers or subscriptions.
_wiring = attrgetter("drive", "stamped", "controller", "pan_joint", "tilt_joint")
# A search may last only one frame, so it is left to the time-out.
_WITH_TARGET = "unknown", "tracking", "searching"
_DISCOVERY = 1.0  # seconds within which a tracker's state follows its bearings


class FollowNode(Node):
    def __init__(self, clock: Callable[[], float] = time.monotonic, **options: Any) -> None:
        """`clock` is steady, so that the time-outs hold when ROS's time stops or jumps."""
        super().__init__("kcf_follow", **options)
        self._now = clock
        self._settings = declare_live(self, FollowSettings, self._configure, strict=True)
        self._drive = self._new_drive()
        self._interlock = Interlock()
        self._state, self._first_bearing = "unknown", math.inf
        self._answered_at = -math.inf
        self._problems: dict[str, str] = {}
        self._logged: dict[str, str] = {}
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 1)
        self._bearings = self.create_subscription(
            Vector3Stamped, "kcf_tracker/bearing", self._on_bearing, 1
        )
        self._states = self.create_subscription(
            String, "kcf_tracker/state", self._on_state, LATCHED
        )
        self.create_subscription(DiagnosticArray, "kcf_tracker/choice", self._on_choice, 10)
        # The tracker was started with this node, so its track cannot be much older.
        self.create_subscription(
            Empty, "kcf_tracker/starting", lambda _: self._interlock.start_afresh(), 1
        )
        self.create_subscription(
            Detection2DArray, "kcf_tracker/detections", self._on_answer, 1, raw=True
        )
        self.create_service(SetBool, "~/enable", self._on_enable)
        self._joystick = Joystick(self, lambda: self._settings, self._on_deadman)
        every(self, 0.02, self.send)
        every(self, 1.0, self.report)

    def send(self) -> None:
        now, _ = self._now(), self._check_interlock()
        # The state is latched, and outlives the tracker. Its answer to each frame does not.
        is_running = now - self._answered_at < self._settings.timeout
        self._drive.law.searching = self._state == "searching" and is_running
        self._drive.send(now)

    def report(self) -> None:
        now, paused = self._now(), self._check_interlock()
        problems = self._drive.problems(now) | self._drive.faults(now)
        if self._state in ("tracking", "searching") and paused:
            problems["paused"] = paused
        elif self._state == "tracking" and not self._drive.law.sees(now):
            problems.setdefault(
                "bearing",
                f"No bearings on {self._bearings.topic_name} within timeout. "
                "The tracker needs CameraInfo or horizontal_fov",
            )
        # One missed message is no problem, so each must stand twice in a row.
        lasting = {key: text for key, text in problems.items() if key in self._problems}
        for subject, text in lasting.items():
            if self._logged.get(subject) != text:
                self.get_logger().warning(text)
        self._problems, self._logged = problems, lasting
        status = DiagnosticStatus(
            level=DiagnosticStatus.WARN if lasting else DiagnosticStatus.OK,
            name=self.get_fully_qualified_name(),
            message=next(reversed(lasting.values()), self._state),
            values=[KeyValue(key=key, value=value) for key, value in lasting.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)

    def destroy_node(self) -> None:
        self._stop()
        self._drive.close()
        super().destroy_node()

    def _configure(self, settings: FollowSettings) -> None:
        before, self._settings = self._settings, settings
        if _wiring(settings) == _wiring(before):
            self._drive.law.configure(settings)
        else:
            self._stop()
            self._drive.close()
            self._drive = self._new_drive()

    def _new_drive(self) -> Drive:
        return _DRIVES[self._settings.drive](self, self._settings, self._now)

    def _check_interlock(self) -> str:
        """Returns why it is paused, if it is."""
        why = self._interlock.why_paused(self._now(), self._settings.deadman_button >= 0)
        if why and not self._drive.paused:
            self._drive.law.stop()
        self._drive.paused = bool(why)
        return why

    def _on_bearing(self, bearing: Vector3Stamped) -> None:
        ray, now = bearing.vector, self._now()
        self._first_bearing = min(self._first_bearing, now)
        # Bearings from a program that has no states belong to no track.
        stateless = self._state == "unknown" and not self.count_publishers(self._states.topic_name)
        if stateless and now - self._first_bearing > _DISCOVERY:
            self._interlock.start_afresh()
        if self._state in _WITH_TARGET and math.isfinite(ray.x + ray.y + ray.z):
            # The optical frame has x right and y down; a positive pan turns left, a tilt down.
            pan, tilt = -math.atan2(ray.x, ray.z), math.atan2(ray.y, math.hypot(ray.x, ray.z))
            self._check_interlock()
            self._drive.see(bearing.header, pan, tilt)
            self.send()

    def _on_answer(self, _: bytes) -> None:
        self._answered_at = self._now()

    def _on_state(self, state: String) -> None:
        self._state = state.data
        if self._state == "idle":
            self._start_afresh()
        elif self._state not in _WITH_TARGET:
            self._drive.law.lose()
            self.send()

    def _on_choice(self, outcome: DiagnosticArray) -> None:
        if outcome.status and id_and_refusal(outcome)[0]:
            self._start_afresh()

    def _on_enable(self, request: Any, response: Any) -> Any:
        self._interlock.enable(request.data)
        self._drive.law.retry()
        response.success, response.message = True, self._check_interlock() or "Enabled"
        self.send()
        return response

    def _on_deadman(self, held: bool) -> None:
        self._interlock.press(self._now(), held)

    def _start_afresh(self) -> None:
        self._interlock.start_afresh()
        self._stop()

    def _stop(self) -> None:
        self._drive.law.stop()
        self.send()


def main() -> None:
    run(FollowNode)
