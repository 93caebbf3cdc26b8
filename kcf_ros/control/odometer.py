"""How far one axis has moved: by its feedback where there is some, and else by its commands."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

import numpy as np

_MEMORY = 3.0  # seconds
FEEDBACK_TIMEOUT = 0.5  # seconds
# Seconds: over which commands and feedback are compared, and within which a robot starts to move.
_COMPARED, _SLOWEST_START = 0.6, 0.35
_LEAST_ASKED = 0.04  # radians or metres


class History:
    """A value over the last moments. Beyond either end it is held."""

    def __init__(self, memory: float = _MEMORY) -> None:
        self.times: list[float] = []
        self.values: list[Any] = []
        self._memory = memory

    def add(self, now: float, value: complex) -> None:
        self.times.append(now)
        self.values.append(value)
        if (old := bisect_left(self.times, now - self._memory) - 1) > 0:
            del self.times[:old], self.values[:old]

    def at(self, times: Any) -> Any:
        # NumPy would copy the whole lists, so for one time it is given two neighbours.
        after = bisect_left(self.times, times) if isinstance(times, float) else None
        part = slice(None) if after is None else slice(max(after - 1, 0), after + 1)
        return np.interp(times, self.times[part] or [0.0], self.values[part] or [0.0])


class Odometer:
    """In radians or metres from an arbitrary zero. It has no jump when feedback starts or ends."""

    def __init__(self) -> None:
        self.command = 0.0  # the speed that was last asked for
        self._asked = History()
        # What the feedback adds to the commands.
        self._slip = History()
        self._zero = 0.0
        self._fed_since = self._fed_at = -math.inf

    def advance(self, now: float) -> float:
        """Returns the seconds since the last call, which passed under `command`."""
        asked = self._asked
        elapsed = now - asked.times[-1] if asked.times else 0.0
        asked.add(now, asked.values[-1] + self.command * elapsed if asked.times else 0.0)
        return elapsed

    def measure(self, now: float, position: float) -> None:
        asked = float(self._asked.at(now))
        if self._asked.times:
            asked += self.command * max(now - self._asked.times[-1], 0)
        if not self.has_feedback(now):
            self._zero, self._fed_since = position - asked - float(self._slip.at(now)), now
        self._slip.add(now, position - self._zero - asked)
        self._fed_at = now

    def has_feedback(self, now: float) -> bool:
        return now - self._fed_at < FEEDBACK_TIMEOUT

    def at(self, times: Any) -> Any:
        return self._asked.at(times) + self._slip.at(times)

    def speed(self, now: float, span: float = 0.2) -> float:
        end = self._fed_at if self.has_feedback(now) else now
        return float(self.at(end) - self.at(end - span)) / span

    def began_at_rest(self, now: float) -> bool:
        """Whether it stood a second ago. If not, it may still be coasting."""
        return abs(self.at(now - 1.0) - self.at(now - 1.2)) < _LEAST_ASKED / 4

    def obedience(self, now: float) -> float | None:
        """The motion of the last moments for each unit that was asked for in good time.

        It is about 0 for a robot that is held, and negative for one that goes the other way.
        None without feedback, or if too little was asked for.
        """
        start = self._fed_at - _COMPARED
        if not self.has_feedback(now) or start < self._fed_since:
            return None
        asked = float(self._asked.at(self._fed_at - _SLOWEST_START) - self._asked.at(start))
        if abs(asked) < _LEAST_ASKED:
            return None
        path = self.at(np.linspace(start, self._fed_at, 7))
        # A robot that has just turned back has moved, although it is where it was.
        return math.copysign(np.ptp(path), path[-1] - path[0]) / asked
