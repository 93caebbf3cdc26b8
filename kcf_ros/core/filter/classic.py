"""The loop as published: move to the peak and learn there, whatever the score."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .. import _native
from ..box import Box
from ..config import TrackerConfig
from ..estimate import Estimate
from ..frame import Frame, frame_size
from .alignment import refine
from .appearance import RECENT, USUAL, compare, describe_location
from .learning import TAUGHT, rates
from .locator import Locator

# This loop carries no growth from frame to frame, so it takes longer steps of size.
_STEP = 1.3
# A peak is no probability, so a caller's log-odds can only veto it.
_REFUTED = -2.0


class ClassicLoop:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._locator, self._box = Locator(frame, box, config), box
        self._view, self._support = Box(0, 0, *frame_size(frame)), 0.0
        (self.location,) = self._locator.locate(frame, [box])
        self._templates = describe_location(self.location, box, self._view).repeat(3, axis=0)

    def answer(self, frame: Frame, config: TrackerConfig, thumbnail: object) -> Estimate:
        (self.location,) = self._locator.locate(frame, [self._box])
        self._box = box = self.location.box
        if config.scale:
            described = describe_location(self.location, box, self._view)
            (likeness,) = compare(described, self._templates).tolist()
            size = frame_size(frame)
            self._box = refine(box, described[0], self._templates, likeness, _STEP, size)
        score = min(max(self.location.peak, 0.0), 1.0)
        return Estimate(self._box, score, score >= config.min_score and self._support > _REFUTED)

    def learn(self, frame: Frame, config: TrackerConfig) -> None:
        rate = rates(config.update_rate)
        self._support *= 0.98
        self._locator.learn(self.location, self._box, rate.filter, rate.colours)
        if config.scale:
            (descriptor,) = describe_location(self.location, self._box, self._view)
            _native.absorb(self._templates[RECENT], descriptor, rate.recent)
            _native.absorb(self._templates[USUAL], descriptor, rate.usual)

    @property
    def standing(self) -> tuple[float, float]:
        return 0.0, math.inf

    def assess(self, frame: Frame, box: Box) -> float:
        return min(max(self._locator.locate(frame, [box])[0].peak, 0.0), 1.0)

    def vouch(self, support: float, elsewhere: float, frames_ago: int) -> None:
        self._support = support

    def move(self, frames: Sequence[Frame], box: Box, teach: bool, config: TrackerConfig) -> None:
        if teach:
            rate = rates(config.update_rate, TAUGHT)
            (location,) = self._locator.locate(frames[0], [box])
            self._locator.learn(location, box, rate.filter, rate.colours)
        for frame in frames[1:]:
            box = self._locator.locate(frame, [box])[0].box
        self._box = box
