"""Answer a ground station's commands as a tracking camera does."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mav

from . import reports
from .choices import Attempt, Refusal, Tracker, stop_tracking, track_point, track_rectangle
from .notices import Notices
from .sight import Sight

_POINT, _RECTANGLE = mav.MAV_CMD_CAMERA_TRACK_POINT, mav.MAV_CMD_CAMERA_TRACK_RECTANGLE
_STOP = mav.MAV_CMD_CAMERA_STOP_TRACKING
_INFORMATION = mav.MAVLINK_MSG_ID_CAMERA_INFORMATION
_STATUS = mav.MAVLINK_MSG_ID_CAMERA_TRACKING_IMAGE_STATUS
# Of each tracking command's parameters, this many come before the camera's id.
_CAMERA_ID_AT = {_POINT: 3, _RECTANGLE: 4, _STOP: 0}
_DEFAULT_STATUS_SECONDS = 0.2
# A ground station waits about a second for each word of progress.
_PROGRESS_SECONDS, _PATIENCE_SECONDS = 0.4, 3.0


class _Command(NamedTuple):
    id: int
    system: int
    component: int
    parameters: tuple[float, ...]


@dataclasses.dataclass
class _Period:
    seconds: float
    due: float

    def has_passed(self, now: float) -> bool:
        if now < self.due:
            return False
        # Late ticks do not slow the rate, and what was missed is not made up for.
        self.due += (1 + (now - self.due) // self.seconds) * self.seconds
        return True


class _Pending(NamedTuple):
    command: _Command
    attempt: Attempt
    since: float
    progress: _Period


class Camera:
    """`sender` is pymavlink's, with the camera's ids. `on_choice` hears of each that is taken."""

    def __init__(
        self,
        sender: Any,
        tracker: Tracker,
        sight: Sight,
        notices: Notices,
        on_choice: Callable[[], None],
    ) -> None:
        self._sender, self._tracker, self._sight = sender, tracker, sight
        self._notices, self._on_choice = notices, on_choice
        self._heartbeat, self._status = _Period(1.0, 0.0), _Period(1.0, math.inf)
        self._requested: set[float] = set()
        self._pending: _Pending | None = None

    def hear(self, message: Any, now: float) -> None:
        if message.get_type() not in ("COMMAND_LONG", "COMMAND_INT"):
            return
        system, component = self._sender.srcSystem, self._sender.srcComponent
        to = message.target_system, message.target_component
        if to[0] not in (0, system) or to[1] not in (0, component):
            return
        command = _read(message)
        try:
            result = self._obey(command, now)
        except Refusal as refusal:
            result, reason = refusal.args
            self._notices.tell(reason, now)
        # What is sent to everyone is mostly for the autopilot, whose answer must be the only one.
        if result != mav.MAV_RESULT_UNSUPPORTED or to[1] == component:
            self._answer(command, result)

    def tick(self, now: float) -> None:
        if self._heartbeat.has_passed(now):
            self._sender.send(reports.heartbeat())
        if self._pending:
            self._follow_up(self._pending, now)
        if _INFORMATION in self._requested:
            self._sender.send(reports.information(now, self._tracker.image_size()))
        if self._status.has_passed(now) or _STATUS in self._requested:
            box = self._sight.box(now)
            self._sender.send(reports.tracking_status(box, box and self._tracker.image_size()))
        self._requested.clear()

    def _obey(self, command: _Command, now: float) -> int:
        first, second = command.parameters[:2]
        if command.id == mav.MAV_CMD_REQUEST_CAMERA_INFORMATION:
            self._requested.add(_INFORMATION)
        elif command.id == mav.MAV_CMD_REQUEST_MESSAGE and first in (_INFORMATION, _STATUS):
            self._requested.add(first)
        elif command.id == mav.MAV_CMD_SET_MESSAGE_INTERVAL and first == _STATUS:
            if not (second in (-1, 0) or 1 <= second < math.inf):
                return mav.MAV_RESULT_DENIED
            seconds = second / 1e6 or _DEFAULT_STATUS_SECONDS
            self._status = _Period(seconds, now if seconds > 0 else math.inf)
        elif command.id in _CAMERA_ID_AT and self._is_meant(command):
            self._begin(command, now)
            return mav.MAV_RESULT_IN_PROGRESS
        else:
            return mav.MAV_RESULT_UNSUPPORTED
        return mav.MAV_RESULT_ACCEPTED

    def _is_meant(self, command: _Command) -> bool:
        camera = command.parameters[_CAMERA_ID_AT[command.id]]
        return camera in (0, self._sender.srcComponent) or math.isnan(camera)

    def _begin(self, command: _Command, now: float) -> None:
        """One at a time, so that the tracker's outputs can only be the answer to this one."""
        if self._pending:
            if str(command) == str(self._pending.command):  # As text, NaN equals NaN.
                return  # The sender has missed the answer, and is trying again.
            if command.id != _STOP or self._pending.command.id == _STOP:
                raise Refusal(mav.MAV_RESULT_TEMPORARILY_REJECTED, "The tracker is busy: try again")
            self._finish(self._pending, mav.MAV_RESULT_FAILED)
        if command.id == _POINT:
            attempt = track_point(self._tracker, self._sight, command.parameters[:2], now)
        elif command.id == _RECTANGLE:
            attempt = track_rectangle(self._tracker, self._sight, command.parameters[:4], now)
        else:
            attempt = stop_tracking(self._tracker)
        progress = _Period(_PROGRESS_SECONDS, now + _PROGRESS_SECONDS)
        self._pending = _Pending(command, attempt, now, progress)

    def _follow_up(self, pending: _Pending, now: float) -> None:
        if pending.attempt.succeeded(now):
            self._finish(pending, mav.MAV_RESULT_ACCEPTED)
        elif now - pending.since > _PATIENCE_SECONDS:
            self._notices.tell("The tracker did not take the command: see its log", now)
            self._finish(pending, mav.MAV_RESULT_FAILED)
        elif pending.progress.has_passed(now):
            self._answer(pending.command, mav.MAV_RESULT_IN_PROGRESS)

    def _finish(self, pending: _Pending, result: int) -> None:
        self._pending = None
        self._answer(pending.command, result)
        if result != mav.MAV_RESULT_ACCEPTED:
            pending.attempt.withdraw()
        elif pending.command.id != _STOP:
            self._on_choice()

    def _answer(self, command: _Command, result: int) -> None:
        unknown_progress = 255
        self._sender.command_ack_send(
            command.id, result, unknown_progress, 0, command.system, command.component
        )


def _read(message: Any) -> _Command:
    fifth = message.param5 if message.get_type() == "COMMAND_LONG" else message.x
    parameters = message.param1, message.param2, message.param3, message.param4, fifth
    return _Command(
        message.command, message.get_srcSystem(), message.get_srcComponent(), parameters
    )
