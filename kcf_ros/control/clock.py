"""The robot's clock, as its feedback shows it, and the age of a picture by that clock."""

from __future__ import annotations

import math

import numpy as np

from .models import LONGEST_DELAY
from .odometer import FEEDBACK_TIMEOUT, History

_EARLY = 0.05  # seconds by which a picture may seem to come before it was taken
_OLDEST = 3.0  # seconds; a picture that seems older is stamped by another clock


class RobotClock:
    """`now` is steady seconds. Stamps are seconds too, and `own` is the time on our ROS clock."""

    def __init__(self) -> None:
        self._stamps = History()

    def hear(self, now: float, stamp: float) -> None:
        """Feedback with this stamp has come."""
        if self._stamps.values and stamp < self._stamps.values[-1]:
            self._stamps = History()
        if stamp > 0 and stamp not in self._stamps.values[-1:]:
            self._stamps.add(now, stamp)

    def time(self, now: float) -> float | None:
        """None unless feedback comes, with stamps that advance."""
        times, stamps = self._stamps.times, self._stamps.values
        if len(times) < 2 or now - times[-1] >= FEEDBACK_TIMEOUT:
            return None
        return stamps[-1] + now - times[-1]

    def age(self, now: float, stamp: float, own: float) -> float | None:
        """Of a picture. None if its stamp fits neither the robot's clock nor ours."""
        by_robot = math.inf
        if (time := self.time(now)) is not None:
            # Through the feedback's own arrivals, so that its pose at this stamp is the one found.
            stamps, times = [*self._stamps.values, time], [*self._stamps.times, now]
            taken = float(np.interp(stamp, stamps, times, left=-math.inf)) + max(stamp - time, 0)
            by_robot = now - taken
        ages = [max(age, 0.0) for age in (by_robot, own - stamp) if -_EARLY < age < _OLDEST]
        return min(ages, key=lambda age: age > LONGEST_DELAY) if ages and stamp else None
