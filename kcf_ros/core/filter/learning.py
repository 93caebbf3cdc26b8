"""How much of one frame each model takes in."""

from __future__ import annotations

from typing import NamedTuple

_DEFAULT_UPDATE_RATE = 0.02
_FIRST_FRAME_WEIGHT = 4


class Learning(NamedTuple):
    """Every model keeps its ratio to `update_rate`, so that 0 freezes them all."""

    update_rate: float
    # Frames learned before this one, and how many frames this one stands for.
    age: float = float("inf")
    frames: float = 1

    def rate(self, at_default: float) -> float:
        """For a model that takes this share of a frame at the default update rate."""
        # A young model is the plain mean of its frames.
        share = max(at_default, 1 / (self.age + _FIRST_FRAME_WEIGHT + 1))
        return min(share * self.frames * self.update_rate / _DEFAULT_UPDATE_RATE, 1.0)

    @property
    def filter_rate(self) -> float:
        return self.rate(_DEFAULT_UPDATE_RATE)
