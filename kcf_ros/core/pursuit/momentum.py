"""Where the target is expected next, from how it has moved and grown."""

from __future__ import annotations

import math

from ..box import Box, kept_in
from ..filter.alignment import resized

# The share of its own last move that a target is expected to repeat.
_REPEATED = 0.4
# A correction of size finds only part of the error, so corrections add up to a rate of growth.
_GROWTH_KEPT, _GROWTH_ADDED = 0.93, 0.25
_STEADY_SIZE = 0.008


class Momentum:
    def __init__(self, frame_size: tuple[int, int]) -> None:
        self._frame_size = frame_size
        self._move, self._growth = (0.0, 0.0), 0.0

    @property
    def is_zooming(self) -> bool:
        return abs(self._growth) > _STEADY_SIZE

    def expected(self, box: Box) -> Box:
        factor = math.exp(self._growth)
        moved = kept_in(box.moved(*self._move), *self._frame_size)
        return resized(moved, factor, factor, self._frame_size)

    def note(self, before: Box, found: Box, sized: Box, by_camera: bool) -> None:
        """The last frame's box, and this one's before and after its size was corrected."""
        (x, y), (before_x, before_y) = sized.centre, before.centre
        share = 1.0 if by_camera else _REPEATED
        self._move = share * (x - before_x), share * (y - before_y)
        correction = math.log(sized.side / found.side)
        self._growth = _GROWTH_KEPT * self._growth + _GROWTH_ADDED * correction

    def stop(self) -> None:
        self._move, self._growth = (0.0, 0.0), 0.0
