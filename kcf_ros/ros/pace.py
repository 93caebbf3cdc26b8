"""Let events through at no more than a rate."""

from __future__ import annotations


class Pace:
    def __init__(self) -> None:
        self._due = float("-inf")

    def allows(self, now: float, rate_hz: float) -> bool:
        """A rate of zero allows everything."""
        if rate_hz == 0:
            return True
        period = 1 / rate_hz
        self._due = min(self._due, now + period)
        # The slack keeps jitter from halving a camera's rate when it equals the limit.
        if now < self._due - period / 4:
            return False
        self._due = self._due + period if now - self._due < period else now + period
        return True
