"""The loop as published: move to the peak and learn there, whatever the score."""

from __future__ import annotations

from ..box import Box
from ..config import TrackerConfig
from ..estimate import Estimate
from ..frame import Frame, frame_size
from .alignment import refine
from .appearance import Memory, describe
from .learning import Learning
from .locator import Locator

# This loop carries no growth from frame to frame, so it takes longer steps of size.
_STEP = 1.3


class ClassicPursuit:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._locator, self._box, self._frame_size = (
            Locator(frame, box, config),
            box,
            frame_size(frame),
        )
        self.location = self._locator.locate(frame, box)
        self._memory = Memory(describe(self.location.window, box)) if config.scale else None

    def answer(self, frame: Frame, config: TrackerConfig) -> Estimate:
        self.location = found = self._locator.locate(frame, self._box)
        self._box = found.box
        if self._memory:
            comparison = self._memory.compare(describe(found.window, found.box))
            self._box = refine(found.box, comparison, _STEP, self._frame_size)
        score = min(max(found.peak, 0.0), 1.0)
        return Estimate(self._box, score, score >= config.min_score)

    def learn(self, frame: Frame, config: TrackerConfig) -> None:
        window, learning = self.location.window, Learning(config.update_rate)
        self._locator.learn(window, self._box, learning)
        if self._memory:
            self._memory.learn(describe(window, self._box), learning)
        if self._locator.colours:
            self._locator.colours.learn(window.colour_shares(self._box), learning)

    def assess(self, frame: Frame, box: Box) -> float:
        return min(max(self._locator.locate(frame, box).peak, 0.0), 1.0)
