"""Where a base looks for a target that it has lost."""

from __future__ import annotations

import cmath
import math

from .reckoning import Pose
from .trail import Trail

_WALKS_ON = 3.0  # seconds for which the target is taken to keep its velocity
_FACING = math.radians(15)
# Seconds of looking at the likeliest place, and then of one sweep to either side by this angle.
_DWELL, _SWEEP_SECONDS, _SWEEP = 1.5, 5.0, math.radians(55)


class Search:
    def __init__(self, trail: Trail) -> None:
        self._trail, self._faced_at = trail, math.inf
        self.has_arrived = False  # and so drives no further

    def likeliest(self, now: float) -> complex:
        trail = self._trail
        return trail.place + trail.velocity * min(now - trail.time, _WALKS_ON)

    def turn(self, now: float, pose: Pose) -> float:
        """The angle to turn by. The sweep starts to the side that the target was going to."""
        way = self.likeliest(now) - pose.place
        angle = cmath.phase(way / pose.facing)
        if abs(angle) < _FACING:
            self._faced_at = min(self._faced_at, now)
        phase = min(max((now - self._faced_at - _DWELL) / _SWEEP_SECONDS, 0), 1)
        side = math.copysign(1, (self._trail.velocity * way.conjugate()).imag)
        return angle + side * _SWEEP * math.sin(math.tau * phase)
