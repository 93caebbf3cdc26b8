"""A base's pose over the last moments: by its odometry while that comes, else by its commands."""

from __future__ import annotations

import cmath
import math

from .odometer import History, Odometer

# More than this much, and these rates, between two messages is a reset of the odometry.
_JUMP, _FASTEST, _FASTEST_TURN = 0.3, 25.0, 8.0


class Reckoning:
    """Places are complex numbers, and the heading and the travel are the camera's."""

    def __init__(self, heading: Odometer) -> None:
        self.heading, self.travel = heading, Odometer()
        self._places = History()
        self._travelled = 0.0
        # The last odometry, and all the travel and turning that it has shown.
        self._odometry: tuple[float, complex, float] | None = None
        self._driven = self._turned = 0.0

    def measure(self, now: float, place: complex, yaw: float, backwards: bool) -> None:
        if not cmath.isfinite(place + yaw):
            return
        if self._odometry:
            then, last_place, last_yaw = self._odometry
            step, turn = place - last_place, math.remainder(yaw - last_yaw, math.tau)
            slack = _JUMP + _FASTEST * (now - then), _JUMP + _FASTEST_TURN * (now - then)
            if abs(step) < slack[0] and abs(turn) < slack[1]:
                self._driven += (step * cmath.rect(-1 if backwards else 1, turn / 2 - yaw)).real
                self._turned += turn
        self._odometry = now, place, yaw
        self.travel.measure(now, self._driven)
        self.heading.measure(now, self._turned)

    def advance(self, now: float) -> float:
        """Returns the seconds since the last call."""
        self.heading.advance(now)
        elapsed, travelled = self.travel.advance(now), float(self.travel.at(now))
        place, facing = self.pose(now)
        self._places.add(now, place + facing * (travelled - self._travelled))
        self._travelled = travelled
        return elapsed

    def pose(self, time: float) -> tuple[complex, complex]:
        """The place, and the unit vector that the camera looks along."""
        return complex(self._places.at(time)), cmath.rect(1, self.heading.at(time))
