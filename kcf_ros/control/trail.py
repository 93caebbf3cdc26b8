"""Where the target is and where it has walked. Places are complex numbers in the fixed frame."""

from __future__ import annotations

import math

import numpy as np

from .odometer import History

_SMOOTHING, _VELOCITY_SPAN = 0.1, 0.8  # seconds
_SPACING, _MOST_PLACES = 0.1, 1000
_LOOK_AHEAD = 0.65  # metres; a corner is cut by about a third of it
_DOUBLED_BACK = 0.5  # metres


class Trail:
    def __init__(self, time: float, place: complex) -> None:
        self.time, self.place, self.velocity = time, place, 0j
        self._recent = History(_VELOCITY_SPAN)
        self._path = np.array([place])

    def add(self, time: float, place: complex) -> None:
        """The place only lags, and so never runs on past a target that halts."""
        elapsed, self.time = max(time - self.time, 0), max(time, self.time)
        self.place += (place - self.place) * (1 - math.exp(-elapsed / _SMOOTHING))
        self._recent.add(self.time, self.place)
        self.velocity = (self.place - self._recent.at(self.time - _VELOCITY_SPAN)) / _VELOCITY_SPAN
        if not len(self._path) or abs(self.place - self._path[-1]) > _SPACING:
            self._path = np.append(self._path[-_MOST_PLACES:], self.place)

    def ahead_of(self, robot: complex, most_aside: float) -> np.ndarray:
        """What is left of the path, from the robot to the target, which is its last place.

        The rest is dropped: what the robot has reached, and where the target has come back from
        or lies at more than this angle from it.
        """
        ways = np.append(self._path, self.place) - robot
        distances = np.abs(ways)
        nearest_later = np.minimum.accumulate(distances[::-1])[::-1]
        left = (nearest_later > _LOOK_AHEAD) & (distances < nearest_later + _DOUBLED_BACK)
        left &= np.abs(np.angle(ways * ways[-1].conjugate())) <= most_aside
        self._path = self._path[left[:-1]]
        return np.append(self._path, self.place) - robot
