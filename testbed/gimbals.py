"""Gimbal managers that follow PX4's and ArduPilot's rules, at 50 Hz and with no clock.

Both are of versions that keep a rate for ever. Angles are roll, pitch up and yaw right, in radians.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from pymavlink.dialects.v20 import common as mav
from pymavlink.quaternion import QuaternionBase

CONFIGURE, INTERVAL, REQUEST = 1001, 511, 512
STEP = 0.02
RETRACT = 1
NEUTRAL, ROLL_LOCK, PITCH_LOCK, YAW_LOCK, IN_VEHICLE_FRAME, IN_EARTH_FRAME = 2, 4, 8, 16, 32, 64
_INFORMATION, _STATUS, _ATTITUDE = 280, 281, 285
_LOCKS = np.array([ROLL_LOCK, PITCH_LOCK, YAW_LOCK])


def euler(quaternion: Any) -> np.ndarray:
    return np.array(QuaternionBase(list(quaternion)).euler)


def attitude_status(angles: Any, flags: int, device: int = 1) -> Any:
    quaternion, unknown = QuaternionBase(list(angles)).q, [math.nan] * 3
    return mav.MAVLink_gimbal_device_attitude_status_message(
        0, 0, 0, flags, quaternion, *unknown, 0, math.nan, math.nan, device
    )


class Manager:
    """`angles` are the gimbal's own, which it reports. It needs `lag` seconds to follow."""

    MAKER = mav.MAV_AUTOPILOT_PX4

    def __init__(
        self, pitch: float = 0.0, yaw: float = 0.0, lag: float = STEP, top_speed: float = math.inf
    ) -> None:
        self.holder = 0, 0
        self.angles, self.rates = np.array([0.0, pitch, yaw]), np.zeros(3)
        self.lag, self.top_speed = lag, top_speed
        self._wanted, self._wanted_rates = self.angles.copy(), np.zeros(3)
        self._steps = 0
        self._steps_between: dict[int, int] = {}
        self._outgoing: list[Any] = []

    def hear(self, message: Any) -> None:
        sender = message.get_srcSystem(), message.get_srcComponent()
        if message.get_type() == "GIMBAL_MANAGER_SET_ATTITUDE":
            rates = [getattr(message, f"angular_velocity_{axis}") for axis in "xyz"]
            self._set(sender, message.flags, np.array(message.q), np.array(rates))
        elif message.get_type() == "COMMAND_LONG" and message.target_component == 1:
            self._outgoing.append(
                mav.MAVLink_command_ack_message(message.command, 0, 0, 0, *sender)
            )
            if message.command == CONFIGURE and message.param1 >= 0:
                self.give_to((int(message.param1), int(message.param2)))
            elif message.command == CONFIGURE and sender == self.holder:
                self.give_to((0, 0))
            elif message.command == INTERVAL:
                self._steps_between[message.param1] = round(message.param2 / 1e6 / STEP)
            elif message.command == REQUEST:
                self._send(message.param1)

    def give_to(self, holder: tuple[int, int]) -> None:
        self.holder = holder

    def step(self) -> list[Any]:
        """What the autopilot sends meanwhile."""
        rates = (self._output() - self.angles) / self.lag
        self.rates = rates.clip(-self.top_speed, self.top_speed)
        self.angles = self.angles + self.rates * STEP
        if self._steps % 50 == 0:
            self._outgoing.append(mav.MAVLink_heartbeat_message(2, self.MAKER, 0, 0, 4, 3))
        self._steps += 1
        for id, steps in self._steps_between.items():
            if self._steps % steps == 0:
                self._send(id)
        outgoing, self._outgoing = self._outgoing, []
        return outgoing

    def _send(self, id: int) -> None:
        if id == _STATUS:
            status = mav.MAVLink_gimbal_manager_status_message(0, 0, 1, *self.holder, 0, 0)
            self._outgoing.append(status)

    def _set(self, sender: Any, flags: int, quaternion: np.ndarray, rates: np.ndarray) -> None:
        raise NotImplementedError

    def _output(self) -> np.ndarray:
        raise NotImplementedError


class Px4(Manager):
    """Servos with MNT_DO_STAB 1, before 1.16, on a vehicle whose nose is up by `lean`."""

    def __init__(self, *angles: float, lean: float = 0.0, **options: float) -> None:
        super().__init__(*angles, **options)
        self.lean = lean
        self._goal: np.ndarray | None = None
        self._locked = np.zeros(3, bool)
        self._steps_between = {_ATTITUDE: 50, _STATUS: 100}

    def _set(self, sender: Any, flags: int, quaternion: np.ndarray, rates: np.ndarray) -> None:
        if sender == self.holder:
            self._goal = euler(quaternion) if np.isfinite(quaternion).all() else None
            self._wanted_rates, self._locked = np.nan_to_num(rates), flags & _LOCKS > 0

    def _output(self) -> np.ndarray:
        """Only a quaternion clears what the last cycle subtracted."""
        start = self._wanted if self._goal is None else self._goal
        self._wanted = start + self._wanted_rates * STEP - self._locked * (0, self.lean, 0)
        return self._wanted

    def _send(self, id: int) -> None:
        super()._send(id)
        if id == _ATTITUDE:
            self._outgoing.append(attitude_status(self.angles, NEUTRAL | _LOCKS.sum()))


class ArduPilot(Manager):
    """Before 4.7. It heeds anyone, and says who holds the gimbal only when that changes.

    Any target deploys a mount that is `retracted`.
    """

    MAKER = mav.MAV_AUTOPILOT_ARDUPILOTMEGA
    retracted = False
    LOWEST, HIGHEST = np.radians([-30, -90, -100]), np.radians([30, 20, 100])

    def give_to(self, holder: tuple[int, int]) -> None:
        if holder != self.holder:
            self.holder = holder
            self._send(_STATUS)

    def _set(self, sender: Any, flags: int, quaternion: np.ndarray, rates: np.ndarray) -> None:
        self.retracted = False
        if np.isnan(quaternion).any():
            self._wanted_rates = rates
        elif np.isnan(rates).any():
            self._wanted, self._wanted_rates = euler(quaternion), np.zeros(3)

    def _output(self) -> np.ndarray:
        if self.retracted:
            self._wanted, self._wanted_rates = np.zeros(3), np.zeros(3)
        self._wanted = (self._wanted + self._wanted_rates * STEP).clip(self.LOWEST, self.HIGHEST)
        return self._wanted

    def _send(self, id: int) -> None:
        super()._send(id)
        if id == _ATTITUDE:
            flags = ROLL_LOCK | PITCH_LOCK | IN_VEHICLE_FRAME | RETRACT * self.retracted
            self._outgoing.append(attitude_status(self.angles, flags))
        elif id == _INFORMATION:
            limits = np.column_stack((self.LOWEST, self.HIGHEST)).ravel()
            self._outgoing.append(mav.MAVLink_gimbal_manager_information_message(0, 0, 1, *limits))
