"""A budget for motion that shows no effect."""

from __future__ import annotations

import math

_SMOOTHING = 0.1  # seconds
_PLAIN = 25  # times the least change of the error; falling so far behind cannot go unseen


class Watchdog:
    """Counts what is commanded, in radians or metres, since `spent` was last set to zero. It has
    a sign, so that noise adds up to nothing.

    A frozen picture looks like a target that is held perfectly. So while the error stands still
    the robot slowly falls behind on purpose, which a live picture shows.
    """

    def __init__(self, budget: float) -> None:
        self.budget, self.spent, self.total = budget, 0.0, 0.0
        self._error = self._anchor = math.nan
        self._still = self._spent_standing = 0.0
        self._behind = self._falling = 0.0  # by how much, and how fast

    @property
    def exhausted(self) -> bool:
        return abs(self.spent) >= self.budget

    def spend(self, elapsed: float, speed: float) -> None:
        if not speed:
            return
        self.spent += speed * elapsed
        self.total += speed * elapsed
        self._spent_standing += speed * elapsed
        self._behind = max(self._behind + self._falling * elapsed, 0)
        if self.exhausted or self._behind > _PLAIN * self._still:
            self.spent, self._behind, self._spent_standing = self.budget, 0.0, 0.0
        pace = max(10 * self._still, 0.05 * abs(speed))
        standing = abs(self._spent_standing) > self.budget / 12
        if standing and (self._falling > 0 or not self._behind):
            self._falling = min(pace, abs(speed) / 2)
        else:
            self._falling = -pace if self._behind else 0.0

    def growth(self, elapsed: float, error: float, still: float) -> float:
        """By how much the error's size has changed, once the error has moved by `still`."""
        self._still = still
        if math.isnan(self._error):
            self._error = self._anchor = error
        self._error += (error - self._error) * (1 - math.exp(-elapsed / _SMOOTHING))
        if abs(self._error - self._anchor) <= still:
            return 0.0
        before, self._anchor, self._spent_standing = self._anchor, self._error, 0.0
        return abs(self._error) - abs(before)

    def allowed(self, speed: float, gain: float) -> float:
        """The law would close the gap with this `gain`, so that is taken off as well."""
        if self.exhausted:
            return 0.0
        ease = min(max(self._falling + gain * self._behind, 0), abs(speed) / 2)
        return math.copysign(abs(speed) - ease, speed)
