"""How far the commands have asked the robot to move, now and a moment ago."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np


class Odometer:
    def __init__(self, memory: float) -> None:
        self.speed = self.total = 0.0
        self._memory = memory
        self._times: deque[float] = deque()
        self._totals: deque[float] = deque()

    def advance(self, now: float) -> float:
        """Returns the seconds since the last call, which passed at `speed`."""
        elapsed = now - self._times[-1] if self._times else 0.0
        self.total += self.speed * elapsed
        self._times.append(now)
        self._totals.append(self.total)
        while len(self._times) > 2 and self._times[1] < now - self._memory:
            self._times.popleft()
            self._totals.popleft()
        return elapsed

    def at(self, times: Any) -> Any:
        return np.interp(times, self._times, self._totals)
