"""What a network's guesses say of one place."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..box import SMALLEST_SIDE, Box
from ..network import Guesses

# What a guess loses in log-odds for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 4.0, 2.0
# An overlap; and a distance, in sides.
_SAME_OBJECT, _APART = 0.3, 0.15
# Log-odds. Plain background reaches the first at times, and look-alikes the second.
FAIR, SURE = 4.0, 6.0


class Opinion(NamedTuple):
    """What the network said when it was last shown a place."""

    box: Box
    log_odds: float
    # Of its best guess that lies on the place, and the overlap of `box` with the place.
    log_odds_here: float
    agreement: float
    # A running mean of its log-odds at or near the place.
    trend: float
    frame: int

    @property
    def is_fair(self) -> bool:
        return self.log_odds > FAIR

    @property
    def is_sure(self) -> bool:
        return self.log_odds > SURE

    @property
    def agrees(self) -> bool:
        return self.agreement >= _SAME_OBJECT

    def outvotes(self, box: Box) -> bool:
        return self.is_sure and math.dist(self.box.centre, box.centre) > _APART * box.side

    def on_own_box(self) -> Opinion:
        return self._replace(log_odds_here=self.log_odds, agreement=1, trend=self.log_odds)


def choose(
    guesses: Guesses, box: Box, distance_cost: float = _DISTANCE_COST
) -> tuple[Box, float, float]:
    """The guess that follows best from this box, its log-odds, and those of the best on the box."""
    boxes, log_odds = guesses.boxes, guesses.log_odds.clip(-12, 16)
    sizes = np.maximum(boxes[:, 2:], SMALLEST_SIDE)
    shifts = (boxes[:, :2] + sizes / 2 - box.centre) / box.side
    distances = np.hypot(shifts[:, 0], shifts[:, 1])
    changes = np.abs(np.log(sizes / box[2:])).sum(axis=1)
    merits = log_odds - distance_cost * distances - _CHANGE_COST * changes
    best, here = int(merits.argmax()), float(log_odds.max(where=distances < 0.4, initial=-12))
    return Box(*boxes[best, :2].tolist(), *sizes[best].tolist()), log_odds.item(best), here
