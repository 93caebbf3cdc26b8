"""Where the target is expected next, from how it has moved and grown."""

from __future__ import annotations

import math

from ..box import Box, kept_in
from ..filter.alignment import resized

# The share of its own last move that a target is expected to repeat.
_REPEATED = 0.4
_GROWTH_RATE = 0.15
# Growth a frame, as a share of the size, that needs watching.
_STEADY_SIZE = 0.006


class Momentum:
    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._frame_size = frame_size
        self._move, self._growth, self._growth_power = (0.0, 0.0), 0.0, 0.0

    @property
    def is_zooming(self) -> bool:
        return abs(self._growth) > _STEADY_SIZE

    def expected(self, box: Box) -> Box:
        # Growth is carried on as far as it has been steady, or noise would set the size swinging.
        steadiness = self._growth**2 / (self._growth_power + 1e-6)
        factor = math.exp(self._growth * min(2 * steadiness**2, 1))
        moved = kept_in(box.moved(*self._move), *self._frame_size)
        return resized(moved, factor, factor, self._frame_size)

    def note(self, before: Box, now: Box, by_camera: bool) -> None:
        (x, y), (before_x, before_y) = now.centre, before.centre
        share = 1.0 if by_camera else _REPEATED
        self._move = share * (x - before_x), share * (y - before_y)
        growth = min(max(math.log(now.side / before.side), -0.08), 0.08)
        self._growth += _GROWTH_RATE * (growth - self._growth)
        self._growth_power += _GROWTH_RATE * (growth**2 - self._growth_power)

    def stop(self) -> None:
        self._move, self._growth, self._growth_power = (0.0, 0.0), 0.0, 0.0
