"""Borrow the autopilot's gimbal while there is a target, and give it back."""

from __future__ import annotations

import math
from typing import Any

from pymavlink.dialects.v20 import common as mav

from .notices import Notices
from .sight import Sight

_AUTOPILOT, _CONFIGURE = mav.MAV_COMP_ID_AUTOPILOT1, mav.MAV_CMD_DO_GIMBAL_MANAGER_CONFIGURE
_UNCHANGED, _RELEASE, _NOBODY = (-1, -1), (-3, -3), (0, 0)
# The horizon stays level and yaw follows the vehicle, as under a ground station's own controls.
_FLAGS = mav.GIMBAL_MANAGER_FLAGS_ROLL_LOCK | mav.GIMBAL_MANAGER_FLAGS_PITCH_LOCK
_FOLLOWER_SILENCE_SECONDS = 0.5
_REPEATS = 5


class Gimbal:
    """Silent unless `steer` is called."""

    def __init__(self, sender: Any, sight: Sight, notices: Notices) -> None:
        self._sender, self._sight, self._notices = sender, sight, notices
        self._ids = sender.srcSystem, sender.srcComponent
        self._rates, self._steered_at = (0.0, 0.0), -math.inf
        self._steering = self._yielded = False
        self._repeats_left = 0  # of a request that the autopilot has not answered
        self._device: int | None = None  # the gimbal that the autopilot says is ours

    def steer(self, pan_left: float, tilt_down: float, now: float) -> None:
        """The follower's rates. MAVLink's are up and to the right."""
        if math.isfinite(pan_left + tilt_down):
            self._rates, self._steered_at = (-tilt_down, -pan_left), now

    def reclaim(self) -> None:
        """After someone else took the gimbal, it is theirs until this call."""
        self._yielded = False

    def tick(self, now: float) -> None:
        if self._sight.state in ("idle", "lost"):
            self.reclaim()
        steered = now - self._steered_at < _FOLLOWER_SILENCE_SECONDS
        if steered and self._sight.has_target(now) and not self._yielded:
            self._set_steering(True)
            self._turn(*self._rates)
        else:
            self.release()

    def release(self) -> None:
        self._set_steering(False)

    def hear(self, message: Any, now: float) -> None:
        if (message.get_srcSystem(), message.get_srcComponent()) != (self._ids[0], _AUTOPILOT):
            return
        kind = message.get_type()
        if kind == "HEARTBEAT" and self._repeats_left:
            # Paced by the autopilot, so that a zero which fell into an outage arrives after it.
            self._repeats_left -= 1
            self._request()
        elif kind == "COMMAND_ACK" and message.command == _CONFIGURE:
            if (message.target_system, message.target_component) in (self._ids, _NOBODY):
                self._hear_answer(message.result, now)
        elif kind == "GIMBAL_MANAGER_STATUS" and self._steering:
            holder = message.primary_control_sysid, message.primary_control_compid
            self._hear_holder(message.gimbal_device_id, holder, now)

    def _hear_answer(self, result: int, now: float) -> None:
        if self._repeats_left and result != mav.MAV_RESULT_IN_PROGRESS:
            self._repeats_left = 0
            if self._steering and result != mav.MAV_RESULT_ACCEPTED:
                self._yield("The autopilot refused the tracker the gimbal", now)

    def _hear_holder(self, device: int, holder: tuple[int, int], now: float) -> None:
        if holder == self._ids:
            self._device = device
        elif device == self._device and holder == _NOBODY:
            self._request()  # The autopilot has restarted.
        elif device == self._device:
            self._yield("The gimbal was taken from the tracker", now)

    def _yield(self, reason: str, now: float) -> None:
        """ArduPilot heeds anyone's rates, so going on would be a fight with the new holder."""
        self._steering, self._yielded, self._repeats_left = False, True, 0
        self._turn(0.0, 0.0)
        self._notices.tell(reason, now)

    def _set_steering(self, steering: bool) -> None:
        if steering != self._steering:
            self._steering, self._repeats_left, self._device = steering, _REPEATS, None
            self._request()

    def _request(self) -> None:
        if not self._steering:
            self._turn(0.0, 0.0)  # First: PX4 takes it only from the holder.
        # Explicit ids, since PX4 reads "set itself" as the autopilot.
        primary = self._ids if self._steering else _RELEASE
        self._sender.command_long_send(
            self._ids[0], _AUTOPILOT, _CONFIGURE, 0, *primary, *_UNCHANGED, 0, 0, 0
        )

    def _turn(self, pitch: float, yaw: float) -> None:
        no_attitude = [math.nan] * 4
        self._sender.gimbal_manager_set_attitude_send(
            self._ids[0], _AUTOPILOT, _FLAGS, 0, no_attitude, 0.0, pitch, yaw
        )
