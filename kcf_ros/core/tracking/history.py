"""A tracker's recent answers, with which a late box is compared."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from ..estimate import Estimate

_REMEMBERED = 512  # frames
_SAME_TIME = 1e-4  # seconds


class Moment(NamedTuple):
    seconds: float
    estimate: Estimate
    # The id of the best hypothesis, and whether the track was sure of it.
    hypothesis: int = 0
    is_sure: bool = False


class History:
    def __init__(self, first: Moment) -> None:
        self._moments = deque([first], maxlen=_REMEMBERED)

    def append(self, moment: Moment) -> None:
        self._moments.append(moment)

    def earlier(self, frames: int) -> Moment:
        """So many frames ago, or else the oldest."""
        return self._moments[max(len(self._moments) - 1 - frames, 0)]

    def at(self, seconds: float) -> Moment:
        """The last one up to that time, or else the oldest."""
        earlier = (each for each in reversed(self._moments) if each.seconds < seconds + _SAME_TIME)
        return next(earlier, self._moments[0])
