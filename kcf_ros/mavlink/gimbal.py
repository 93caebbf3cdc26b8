"""Borrow the autopilot's gimbal while there is a target, and give it back."""

from __future__ import annotations

import math
from typing import Any

from pymavlink.dialects.v20 import common as mav

from .aim import STALE_SECONDS, Aim, Angles
from .notices import Notices
from .sight import Sight

_AUTOPILOT, _CONFIGURE = mav.MAV_COMP_ID_AUTOPILOT1, mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
_UNCHANGED, _RELEASE, _NOBODY = (-1, -1), (-3, -3), (0, 0)
_LEVEL = mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
# Unasked, ArduPilot says who holds the gimbal only once, when that changes.
_MICROSECONDS_BETWEEN = {
    mav.MAVLINK_MSG_ID_GIMBAL_DEVICE_ATTITUDE_STATUS: 80_000,
    mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_STATUS: 200_000,
}
_FOLLOWER_SILENCE_SECONDS = 0.5
# For so long after a request, a status may be from before it.
_CROSSING_SECONDS = 0.5
_REPEATS = 5


class Gimbal:
    """Silent unless `steer` is called.

    It sends angles. A rate would outlive this node, and makes PX4's stabilised servos run away.
    """

    def __init__(self, sender: Any, sight: Sight, notices: Notices) -> None:
        self._sender, self._sight, self._notices = sender, sight, notices
        self._ids = sender.srcSystem, sender.srcComponent
        self._aim = Aim()
        self._rates, self._steered_at = (0.0, 0.0), -math.inf
        self._wanted = self._steering = self._yielded = False
        self._wanted_at = self._requested_at = math.inf
        self._told = ""  # why the gimbal that is wanted is not steered
        self._is_ardupilot, self._pointed_at = False, -math.inf
        self._chosen: str | None = None
        self._repeats_left = 0  # of a request that the autopilot has not answered
        self._device: int | None = None  # the gimbal that the autopilot says is ours

    def steer(self, pan_left: float, tilt_down: float, now: float) -> None:
        """The follower's rates. MAVLink's angles are up and to the right."""
        if math.isfinite(pan_left + tilt_down):
            self._rates, self._steered_at = (-tilt_down, -pan_left), now

    def reclaim_for(self, id: str) -> None:
        """If someone else has taken the gimbal, it is theirs until this target is the primary."""
        self._chosen = id

    def tick(self, now: float) -> None:
        if self._sight.state in ("idle", "lost") or self._sight.primary == self._chosen:
            self._yielded, self._chosen = False, None
        steered = now - self._steered_at < _FOLLOWER_SILENCE_SECONDS
        wanted = steered and self._sight.has_target(now) and not self._yielded
        if wanted and not self._wanted:
            self._aim.forget()
            self._ask_for_reports()
            self._wanted_at, self._told = now, ""
        self._wanted, problem = wanted, self._aim.problem(now)
        self._set_steering(wanted and not problem, now)
        if self._steering:
            goal, self._told = self._aim.turn(*self._rates, now), ""
            # On ArduPilot a goal deploys a retracted mount, and so would undo the pilot's switch
            # before any report showed it. There, each goal waits for a report.
            if not self._is_ardupilot or self._aim.reported_at > self._pointed_at:
                self._point(goal)
                self._pointed_at = now
        elif wanted and problem != self._told and not self._awaits_report(now):
            self._notices.tell(problem, now)
            self._told = problem

    def release(self, now: float) -> None:
        self._set_steering(False, now)

    def hear(self, message: Any, now: float) -> None:
        if message.get_srcSystem() != self._ids[0]:
            return
        self._aim.hear(message, now)  # On PX4, a MAVLink gimbal reports for itself.
        if message.get_srcComponent() != _AUTOPILOT:
            return
        kind = message.get_type()
        if kind == "HEARTBEAT":
            self._is_ardupilot = message.autopilot == mav.MAV_AUTOPILOT_ARDUPILOTMEGA
            # Paced by the autopilot, so that what fell into an outage or a restart is sent again.
            if self._wanted:
                self._ask_for_reports()
            if self._repeats_left:
                self._repeats_left -= 1
                self._request(now)
        elif kind == "COMMAND_ACK" and message.command == _CONFIGURE:
            if (message.target_system, message.target_component) in (self._ids, _NOBODY):
                self._hear_answer(message.result, now)
        elif kind == "GIMBAL_MANAGER_STATUS" and self._steering:
            holder = message.primary_control_sysid, message.primary_control_compid
            self._hear_holder(message.gimbal_device_id, holder, now)

    def _awaits_report(self, now: float) -> bool:
        return self._aim.reported_at < self._wanted_at and now - self._wanted_at <= STALE_SECONDS

    def _hear_answer(self, result: int, now: float) -> None:
        if self._repeats_left and result != mav.MAV_RESULT_IN_PROGRESS:
            self._repeats_left = 0
            if self._steering and result != mav.MAV_RESULT_ACCEPTED:
                self._yield("The autopilot refused the tracker the gimbal", now)

    def _hear_holder(self, device: int, holder: tuple[int, int], now: float) -> None:
        settled = not self._repeats_left and now - self._requested_at > _CROSSING_SECONDS
        if holder == self._ids:
            self._device, self._repeats_left = device, 0
        elif device == self._device or (self._device is None and settled):
            if holder == _NOBODY:
                self._request(now)  # The autopilot has restarted.
            else:
                self._yield("The gimbal was taken from the tracker", now)

    def _yield(self, reason: str, now: float) -> None:
        """ArduPilot heeds anyone's angles, so going on would be a fight with the new holder."""
        self._wanted, self._steering, self._yielded, self._repeats_left = False, False, True, 0
        self._notices.tell(reason, now)

    def _set_steering(self, steering: bool, now: float) -> None:
        if steering != self._steering:
            self._steering, self._repeats_left, self._device = steering, _REPEATS, None
            self._request(now)
            self._aim.restart()

    def _request(self, now: float) -> None:
        self._requested_at = now
        # Explicit ids, since PX4 reads "set itself" as the autopilot.
        self._command(_CONFIGURE, *(self._ids if self._steering else _RELEASE), *_UNCHANGED)

    def _ask_for_reports(self) -> None:
        self._command(mav.MAV_CMD_REQUEST_MESSAGE, mav.MAVLINK_MSG_ID_GIMBAL_MANAGER_INFORMATION)
        for id, microseconds in _MICROSECONDS_BETWEEN.items():
            self._command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, id, microseconds)

    def _command(self, id: int, *parameters: float) -> None:
        padded = (*parameters, *[0] * 7)[:7]
        self._sender.command_long_send(self._ids[0], _AUTOPILOT, id, 0, *padded)

    def _point(self, goal: Angles) -> None:
        flags = _LEVEL | (mav.GIMBAL_MANAGER_FLAGS_YAW_LOCK if goal.from_north else 0)
        no_rates = [math.nan] * 3  # ArduPilot drops a message that has both.
        self._sender.gimbal_manager_set_attitude_send(
            self._ids[0], _AUTOPILOT, flags, 0, goal.quaternion, *no_rates
        )
