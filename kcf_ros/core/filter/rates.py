"""How fast each of the tracker's models learns from one frame."""

from __future__ import annotations

from typing import NamedTuple

_USUAL_UPDATE_RATE = 0.02


class Rates(NamedTuple):
    """Every model keeps its ratio to `update_rate`, so that 0 freezes them all."""

    update_rate: float
    # Frames learned so far; None if the first ones get no extra weight.
    learned: int | None = None

    def times(self, frames: int) -> Rates:
        """For a model that learns once in this many frames."""
        return Rates(self.update_rate * frames, self.learned)

    def of(self, usual: float) -> float:
        """The rate of a model that takes `usual` at the default update rate."""
        if self.learned is not None:
            # A young model is the plain mean of its frames, with the first counted four times.
            usual = max(usual, 1 / (self.learned + 5))
        return min(usual * self.update_rate / _USUAL_UPDATE_RATE, 1.0)

    @property
    def filter(self) -> float:
        return self.of(_USUAL_UPDATE_RATE)


FIRST_FRAME = Rates(float("inf"))
