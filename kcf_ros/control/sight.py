"""Whether a stream of measurements is fresh."""

from __future__ import annotations

import math
from collections.abc import Sequence

_STILL = 0.005  # radians or metres; a measurement that changes less may be the same picture's


class Sight:
    def __init__(self) -> None:
        self.seen_at = self._until = -math.inf
        self._stamp: float | None = None
        self._values: Sequence[float] = ()

    def take(self, now: float, values: Sequence[float], stamp: float, timeout: float) -> bool:
        """Whether to use it. A repeated frame is used, but does not put off the time-out."""
        if not all(map(math.isfinite, values)):
            return False
        # Some cameras never change their stamp, so a repeated frame must also look the same.
        if stamp != self._stamp or math.dist(values, self._values) > _STILL * bool(stamp):
            self.seen_at, self._until, self._stamp, self._values = now, now + timeout, stamp, values
        return self.is_fresh(now)

    def is_fresh(self, now: float) -> bool:
        return now < self._until

    def shorten(self, timeout: float) -> None:
        """A longer time-out holds only from the next measurement, so that it revives no old one."""
        self._until = min(self._until, self.seen_at + timeout)

    def forget(self) -> None:
        self.seen_at = self._until = -math.inf
