"""The robot's clock, as its stamps show it, and the age of a measurement by that clock."""

from __future__ import annotations

import math

import numpy as np

from .odometer import FEEDBACK_TIMEOUT, History
from .response import LONGEST_DELAY

_EARLY = 0.05  # seconds by which a message may seem to come before it was stamped
_LATEST = 0.6  # seconds; if no stream seems quicker than this, it is the clocks that differ
_OLDEST = 3.0  # seconds; a picture that seems older is stamped by another clock


class _Lags:
    """How far the recent feedback's stamps were behind some clock, and the latest picture's."""

    def __init__(self) -> None:
        self.feedback, self.picture = History(FEEDBACK_TIMEOUT), math.inf

    def least(self) -> float:
        lag = min(self.feedback.values)
        return self.picture if lag - LONGEST_DELAY < self.picture < lag else lag


class RobotClock:
    """`now` is steady seconds. Stamps are seconds too, and `own` is the time on our ROS clock.

    A stamp that is behind our clock is of a late message, or of another clock. It is taken to be
    late if the quickest of the robot's streams could be on our clock. If not, that one is prompt.
    """

    def __init__(self) -> None:
        self._restart()

    def _restart(self) -> None:
        # The steady time at which each feedback was measured, by its stamp.
        self._measured = History()
        self._behind_own, self._behind_steady = _Lags(), _Lags()

    def hear(self, now: float, stamp: float, own: float) -> float:
        """Feedback with this stamp has come. Returns its age."""
        if self._measured.times and stamp < self._measured.times[-1]:
            self._restart()
        if stamp <= 0 or stamp in self._measured.times[-1:]:
            return 0.0
        self._behind_own.feedback.add(now, own - stamp)
        self._behind_steady.feedback.add(now, now - stamp)
        age = min(max(self._age(now, stamp, own), 0), LONGEST_DELAY)
        self._measured.add(stamp, max([now - age, *self._measured.values[-1:]]))
        return age

    def skew(self, now: float) -> float | None:
        """By how much ours is ahead. None unless feedback comes, with stamps that advance."""
        times = self._behind_own.feedback.times
        return self._skew() if len(times) > 1 and now - times[-1] < FEEDBACK_TIMEOUT else None

    def age(self, now: float, stamp: float, own: float) -> float | None:
        """Of a picture or a scan. None if its stamp fits neither the robot's clock nor ours."""
        self._behind_own.picture, self._behind_steady.picture = own - stamp, now - stamp
        stamps, by_robot = self._measured.times, math.inf
        if self.skew(now) is not None:
            by_robot = self._age(now, stamp, own)
            # Between the feedback's own stamps, so that its pose at this one is the one found.
            if stamps[0] <= stamp <= stamps[-1]:
                by_robot = now - float(np.interp(stamp, stamps, self._measured.values))
        ages = [max(age, 0.0) for age in (by_robot, own - stamp) if -_EARLY < age < _OLDEST]
        return min(ages, key=lambda age: age > LONGEST_DELAY) if ages and stamp else None

    def _skew(self) -> float:
        lag = self._behind_own.least()
        return 0.0 if -_EARLY < lag < _LATEST else lag

    def _age(self, now: float, stamp: float, own: float) -> float:
        return now - stamp - self._behind_steady.least() if self._skew() else own - stamp
