"""How far one axis has moved: by its feedback as far as that has come, and then by its commands."""

from __future__ import annotations

import math
from bisect import bisect_left
from typing import Any

import numpy as np

_MEMORY = 4.0  # seconds
FEEDBACK_TIMEOUT = 0.75  # seconds
# Seconds: over which commands and feedback are compared, and within which a robot starts to move.
_COMPARED, _SLOWEST_START = 0.6, 0.35
_LEAST_ASKED = 0.04  # radians or metres
_STILL = 0.1  # of the motion that was asked for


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
        # When the latest feedback was measured, which may be long before it came.
        self.measured_at = -math.inf
        # By the feedback: it has moved as it was told; it stands in spite of its commands; it has
        # started the other way.
        self.has_obeyed = self._is_held = self.is_reversed = False
        self._asked = History()
        self._slip = History()  # what the feedback adds to the commands
        self._zero = 0.0
        self._fed_since = self._fed_at = -math.inf

    def advance(self, now: float) -> float:
        """Returns the seconds since the last call, which passed under `command`."""
        asked = self._asked
        elapsed = now - asked.times[-1] if asked.times else 0.0
        asked.add(now, asked.values[-1] + self.command * elapsed if asked.times else 0.0)
        return elapsed

    def measure(self, now: float, position: float, age: float) -> None:
        """Advance it first."""
        time = self.measured_at = max(now - age, self.measured_at)
        asked = float(self._asked.at(time))
        if not self.has_feedback(now):
            self._zero, self._fed_since = position - asked - float(self._slip.at(time)), time
        self._slip.add(time, position - self._zero - asked)
        self._fed_at = now
        self._compare(time)

    def has_feedback(self, now: float) -> bool:
        return now - self._fed_at < FEEDBACK_TIMEOUT

    def is_held(self, now: float) -> bool:
        return self._is_held and self.has_feedback(now)

    def at(self, times: Any) -> Any:
        return self._asked.at(times) + self._slip.at(times)

    def measured_speed(self, span: float = 0.2) -> float:
        return float(self.at(self.measured_at) - self.at(self.measured_at - span)) / span

    def _compare(self, end: float) -> None:
        """The motion of the last moments with what was asked for in good time."""
        start, self._is_held, self.is_reversed = end - _COMPARED, False, False
        asked = float(self._asked.at(end - _SLOWEST_START) - self._asked.at(start))
        if start < self._fed_since or abs(asked) < _LEAST_ASKED:
            return
        path = self.at(np.linspace(start, end, 7))
        # A robot that has just turned back has moved, although it is where it was.
        share = math.copysign(np.ptp(path), path[-1] - path[0]) / asked
        was_coasting = abs(self.at(start - _SLOWEST_START) - self.at(start - _COMPARED)) > _STILL**2
        self._is_held = abs(share) < _STILL
        self.has_obeyed |= share > _STILL
        self.is_reversed = share < -0.5 and not (self.has_obeyed or was_coasting)
