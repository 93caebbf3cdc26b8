"""How much of one frame each model takes in."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..box import clip

_DEFAULT_UPDATE_RATE = 0.02
_FIRST_FRAME_WEIGHT = 4
# The weight of a view that had to be pointed out from outside.
TAUGHT = 10


class Rates(NamedTuple):
    """The defaults are those at the default `update_rate`."""

    filter: float = _DEFAULT_UPDATE_RATE
    colours: float = 0.04
    recent: float = 0.1
    usual: float = 0.03
    baselines: float = 0.05


_DEFAULTS = Rates()


def rates(update_rate: float, weight: float = 1.0, learned: float = math.inf) -> Rates:
    """For a frame of this weight, after so many others. An `update_rate` of 0 freezes them all."""
    # A young model is the plain mean of its frames.
    least = 1 / (learned + _FIRST_FRAME_WEIGHT + 1)
    scale = weight * update_rate / _DEFAULT_UPDATE_RATE
    floor = clip(least * scale, 0.0, 1.0)
    return Rates._make([clip(rate * scale, floor, 1.0) for rate in _DEFAULTS])
