"""Rates as angles that start where the gimbal is and never run far ahead of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mav

from ..core.box import clip

_Limits = tuple[float, float]
# Just short of where an autopilot that reads our quaternion would turn the gimbal round.
_PITCH, _YAW = math.radians(89), math.radians(179)
# By so much the goal may lead. It includes the vehicle's lean, which some gimbals' angles have.
_LEAD = math.radians(30)
_LONGEST_STEP_SECONDS = 0.1
# Yaw heads for where the camera will look in so many seconds, at no more than this in rad/s.
_AHEAD_SECONDS, _FASTEST_YAW = 0.2, math.pi
STALE_SECONDS = 2.0


class Angles(NamedTuple):
    """Radians up from the horizon, and to the right of north or of the vehicle's nose."""

    pitch: float
    yaw: float
    from_north: bool

    @property
    def quaternion(self) -> list[float]:
        up, right = self.pitch / 2, self.yaw / 2
        return [
            math.cos(up) * math.cos(right),
            -math.sin(up) * math.sin(right),
            math.sin(up) * math.cos(right),
            math.cos(up) * math.sin(right),
        ]


class Aim:
    """Of several gimbals, the first; of several who report on it, the autopilot."""

    def __init__(self) -> None:
        self._reporter = self._limited = (math.inf, math.inf)
        self._limits: tuple[_Limits, _Limits] = (-_PITCH, _PITCH), (-_YAW, _YAW)
        self._moved_at = -math.inf
        self.forget()

    def forget(self) -> None:
        """Someone else may move the gimbal from now on."""
        self._reported: Angles | None = None
        self._goal: Angles | None = None
        self.reported_at = -math.inf
        self._unclear = self._retracted = False

    def restart(self) -> None:
        """The next goal is where the gimbal is."""
        self._goal = None

    def hear(self, message: Any, now: float) -> None:
        kind = message.get_type()
        if kind == "GIMBAL_DEVICE_ATTITUDE_STATUS":
            self._hear_attitude(message, now)
        elif kind == "GIMBAL_MANAGER_INFORMATION" and _source(message) <= self._limited:
            self._limited = _source(message)
            pitch = _within(message.pitch_min, message.pitch_max, _PITCH)
            self._limits = pitch, _within(message.yaw_min, message.yaw_max, _YAW)

    def problem(self, now: float) -> str:
        """Why `turn` cannot be called, if so."""
        if now - self.reported_at > STALE_SECONDS:
            return "The gimbal does not report its angles"
        if self._retracted:
            return "The gimbal is retracted: deploy it to follow"
        return "Unlock the gimbal's yaw for the tracker" if self._unclear else ""

    def turn(self, up: float, right: float, now: float) -> Angles:
        """The rates are about the camera's own axes."""
        assert self._reported
        at, seconds = self._reported, min(now - self._moved_at, _LONGEST_STEP_SECONDS)
        if self._goal is None or self._goal.from_north != at.from_north:
            self._goal, seconds = at._replace(pitch=clip(at.pitch, -_PITCH, _PITCH)), 0.0
        yaw_limits = (-math.inf, math.inf) if at.from_north else self._limits[1]
        pitch = _advanced(self._goal.pitch, up * seconds, at.pitch, self._limits[0])
        yaw_rate = _yaw_rate(self._goal.pitch, up, right)
        yaw = _advanced(self._goal.yaw, yaw_rate * seconds, at.yaw, yaw_limits)
        self._goal, self._moved_at = Angles(pitch, yaw, at.from_north), now
        return self._goal

    def _hear_attitude(self, message: Any, now: float) -> None:
        if _source(message) > self._reporter or not abs(math.hypot(*message.q) - 1) < 0.01:
            return
        self._reporter, self.reported_at, flags = _source(message), now, message.flags
        self._retracted = bool(flags & mav.GIMBAL_DEVICE_FLAGS_RETRACT)
        stated = flags & (
            mav.GIMBAL_DEVICE_FLAGS_YAW_IN_VEHICLE_FRAME
            | mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
        )
        # Where no frame is stated, a lock implies north. Older PX4 sets it always, with NEUTRAL.
        locked = flags & mav.GIMBAL_DEVICE_FLAGS_YAW_LOCK
        implied = bool(locked and not stated and not flags & mav.GIMBAL_DEVICE_FLAGS_NEUTRAL)
        # A servo's locked yaw is from north in one version of PX4, and from the nose in another.
        self._unclear = implied and message.get_srcComponent() == mav.MAV_COMP_ID_AUTOPILOT1
        from_north = implied or stated == mav.GIMBAL_DEVICE_FLAGS_YAW_IN_EARTH_FRAME
        self._reported = Angles(*_pitch_and_yaw(message.q), from_north)


def _source(message: Any) -> tuple[float, float]:
    return message.get_srcComponent(), message.gimbal_device_id


def _within(low: float, high: float, most: float) -> _Limits:
    """Limits that are not known come as NaN or as zeros."""
    return (max(low, -most), min(high, most)) if low < high else (-most, most)


def _yaw_rate(pitch: float, up: float, right: float) -> float:
    """Away from the nadir this is `right` over the cosine of the pitch.

    Looking ahead keeps it finite there, and turns the gimbal round for what passes underneath.
    """
    rise, swing = (clip(rate * _AHEAD_SECONDS, -1, 1) for rate in (up, right))
    turn = math.atan2(math.sin(swing), math.cos(swing) * math.cos(pitch + rise))
    return clip(turn / _AHEAD_SECONDS, -_FASTEST_YAW, _FASTEST_YAW)


def _advanced(goal: float, step: float, reported: float, limits: _Limits) -> float:
    """The bounds only hold the goal back, so that a wrong report cannot drag the gimbal along."""
    at = goal + math.remainder(reported - goal, math.tau)
    low, high = max(limits[0], at - _LEAD), min(limits[1], at + _LEAD)
    return clip(goal + step, min(low, goal), max(high, goal))


def _pitch_and_yaw(quaternion: Sequence[float]) -> tuple[float, float]:
    w, x, y, z = quaternion
    up, upright = 2 * (w * y - x * z), 1 - 2 * (x * x + y * y)
    if upright > 0.2:
        yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        return math.asin(clip(up, -1, 1)), yaw
    # Looking straight down, only the camera's side still shows the yaw.
    return math.atan2(up, upright), math.atan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))
