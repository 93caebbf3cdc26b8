"""A base's pose over the last moments: by odometry as far as that has come, then by commands."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from .odometer import History, Odometer

# Beyond the commands, no base moves by this much and at this rate. Its odometry has been reset.
_JUMP, _SURPRISE = 0.1, 3.0  # metres or radians, and those a second


class Pose(NamedTuple):
    """In the fixed frame, as complex numbers: the camera's place, and its unit vector ahead."""

    place: complex
    facing: complex


class Reckoning:
    def __init__(self, travel: Odometer, heading: Odometer) -> None:
        self._travel, self._heading = travel, heading
        # Only the places that no odometry is still to correct.
        self._places = History()
        self._odometry: tuple[float, complex, float] | None = None
        # All the travel and turning that the odometry has shown.
        self._driven = self._turned = 0.0

    def measure(self, now: float, age: float, place: complex, yaw: float, backwards: bool) -> None:
        if not cmath.isfinite(place + yaw):
            return
        time = now - age
        if self._odometry:
            then, last_place, last_yaw = self._odometry
            turn = math.remainder(yaw - last_yaw, math.tau)
            step = (place - last_place) * cmath.rect(-1 if backwards else 1, turn / 2 - yaw)
            axes = self._travel, self._heading
            asked_step, asked_turn = (float(axis.at(time) - axis.at(then)) for axis in axes)
            surprise = max(abs(step - asked_step), abs(turn - asked_turn))
            if surprise > _JUMP + _SURPRISE * abs(time - then):
                step, turn = asked_step, asked_turn
            self._driven, self._turned = self._driven + step.real, self._turned + turn
        self._odometry = time, place, yaw
        self._travel.measure(now, self._driven, age)
        self._heading.measure(now, self._turned, age)

    def advance(self, now: float) -> None:
        """After the odometers."""
        settled = self._travel.measured_at if self._travel.has_feedback(now) else now
        if not self._places.times or settled > self._places.times[-1]:
            self._places.add(settled, self.pose(settled).place)

    def pose(self, time: float) -> Pose:
        place = complex(self._places.at(time))
        if self._places.times and time > self._places.times[-1]:
            times = np.linspace(self._places.times[-1], time, 9)
            steps = np.diff(self._travel.at(times[::2]))
            place += complex(steps @ np.exp(1j * self._heading.at(times[1::2])))
        return Pose(place, cmath.rect(1, self._heading.at(time)))
