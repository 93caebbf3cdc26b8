"""Answer a ground station's commands as a tracking camera does."""

from __future__ import annotations

import dataclasses
import math
import uuid
from collections import deque
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mav

from . import reports
from .choices import Refusal, Tracker, track_point, track_rectangle
from .commands import POINT, RECTANGLE, STOP, Command, Commands
from .notices import Notices
from .sight import Sight

_INFORMATION = mav.MAVLINK_MSG_ID_CAMERA_INFORMATION
_STATUS = mav.MAVLINK_MSG_ID_CAMERA_TRACKING_IMAGE_STATUS
_DEFAULT_STATUS_SECONDS = 0.2
# A ground station waits about a second for each word of progress.
_PROGRESS_SECONDS, _PATIENCE_SECONDS = 0.4, 3.0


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
    command: Command
    ticket: str
    since: float
    progress: _Period


class Camera:
    """`sender` is pymavlink's, with the camera's ids."""

    def __init__(self, sender: Any, tracker: Tracker, sight: Sight, notices: Notices) -> None:
        self._sender, self._tracker, self._sight, self._notices = sender, tracker, sight, notices
        self._commands = Commands(sender.srcSystem, sender.srcComponent)
        self._heartbeat, self._status = _Period(1.0, 0.0), _Period(1.0, math.inf)
        self._requested: set[float] = set()
        self._pending: _Pending | None = None
        # The tickets of choices that the operator has been told have failed.
        self._withdrawn: deque[str] = deque(maxlen=100)

    def hear(self, message: Any, now: float) -> None:
        if not (command := self._commands.read(message)):
            return
        try:
            result = self._obey(command, now)
        except Refusal as refusal:
            result, reason = refusal.args
            self._notices.tell(reason, now)
        # What is sent to everyone is mostly for the autopilot, whose answer must be the only one.
        if result != mav.MAV_RESULT_UNSUPPORTED or command.direct:
            self._answer(command, result)

    def hear_outcome(self, ticket: str, id: str, refusal: str, now: float) -> None:
        if self._pending and ticket == self._pending.ticket:
            self._finish(mav.MAV_RESULT_FAILED if refusal else mav.MAV_RESULT_ACCEPTED)
            if refusal:
                self._notices.tell(f"Refused: {refusal}", now)
        elif id and ticket in self._withdrawn:
            self._tracker.drop(id)

    def tick(self, now: float) -> None:
        if self._heartbeat.has_passed(now):
            self._sender.send(reports.heartbeat())
        if self._pending:
            self._follow_up(self._pending, now)
        if _INFORMATION in self._requested:
            self._sender.send(reports.information(now, self._sight.image_size))
        if self._status.has_passed(now) or _STATUS in self._requested:
            self._sender.send(reports.tracking_status(self._sight.box(now), self._sight.image_size))
        self._requested.clear()

    def _obey(self, command: Command, now: float) -> int:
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
        elif command.tracking:
            self._begin(command, now)
            return mav.MAV_RESULT_IN_PROGRESS
        else:
            return mav.MAV_RESULT_UNSUPPORTED
        return mav.MAV_RESULT_ACCEPTED

    def _begin(self, command: Command, now: float) -> None:
        """One at a time, since an acknowledgement names only the kind of command."""
        if self._pending:
            if str(command) == str(self._pending.command):  # As text, NaN equals NaN.
                return  # The sender has missed the answer, and is trying again.
            if command.tracking != STOP or self._pending.command.tracking == STOP:
                raise Refusal(mav.MAV_RESULT_TEMPORARILY_REJECTED, "The tracker is busy: try again")
            self._withdraw(self._pending)
        ticket = f"kcf_mavlink/{uuid.uuid4().hex}"
        if command.tracking == POINT:
            track_point(self._tracker, self._sight, command.parameters[:2], ticket, now)
        elif command.tracking == RECTANGLE:
            track_rectangle(self._tracker, self._sight, command.parameters[:4], ticket, now)
        else:
            self._tracker.stop(ticket)
        progress = _Period(_PROGRESS_SECONDS, now + _PROGRESS_SECONDS)
        self._pending = _Pending(command, ticket, now, progress)

    def _follow_up(self, pending: _Pending, now: float) -> None:
        if now - pending.since > _PATIENCE_SECONDS:
            self._notices.tell("The tracker does not answer", now)
            self._withdraw(pending)
        elif pending.progress.has_passed(now):
            self._answer(pending.command, mav.MAV_RESULT_IN_PROGRESS)

    def _withdraw(self, pending: _Pending) -> None:
        self._withdrawn.append(pending.ticket)
        self._finish(mav.MAV_RESULT_FAILED)

    def _finish(self, result: int) -> None:
        assert self._pending
        self._answer(self._pending.command, result)
        self._pending = None

    def _answer(self, command: Command, result: int) -> None:
        unknown_progress = 255
        self._sender.command_ack_send(
            command.id, result, unknown_progress, 0, command.system, command.component
        )
