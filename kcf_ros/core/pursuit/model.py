"""What is known of the target's appearance, and of the things beside it that resemble it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box
from ..config import TrackerConfig
from ..filter.appearance import BAND_COLOURS, LENGTH, RECENT, USUAL, describe_location
from ..filter.learning import Rates
from ..filter.locator import Location, Locator
from ..frame import Frame, frame_size
from .camera import CameraChange
from .state import SAME_PLACE, Candidate, Levels

_MOST_DISTRACTORS = 4
# Past this change of light, a network's template is out of date.
RELIT = 0.5
# What a distractor's likeness keeps each time that another is noted.
_FADING = 0.99
# The share of the colours that each frame replaces after the largest change of light.
_RELEARNED = 0.3


class Distractor(NamedTuple):
    """Something that was seen beside the target, and how like the target it was."""

    box: Box
    like_usual: float
    like_first: float


class Model:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.locator, self.view = Locator(frame, box, config), Box(0, 0, *frame_size(frame))
        # The target's recent, usual and first template, and then each distractor's.
        self._rows = np.zeros((3 + _MOST_DISTRACTORS, LENGTH), np.float32)
        self.templates = self._rows[:3]
        self.templates[:] = describe_location(self.locator.locate(frame, [box])[0], box, self.view)
        self.distractors: list[Distractor] = []
        # None until the first frame has been measured.
        self.usual: Levels | None = None
        # The sum of the learned frames' weights.
        self.learned = 0.0
        # How far the light has moved since the colours were learned, and that from 0 to 1.
        self._light, self.relit = np.zeros(5), 0.0

    def follow(self, camera: CameraChange) -> None:
        self.distractors = [Distractor(camera.carry(box), a, b) for box, a, b in self.distractors]
        if camera.light is not None:
            self._set_light(self._light + camera.light)

    def learn(self, location: Location, box: Box, rates: Rates) -> None:
        """The first template stays as it was chosen, but for the light that it is seen in."""
        relearned = _RELEARNED * self.relit if rates.filter else 0.0
        self.locator.learn(location, box, rates.filter, max(rates.colours, relearned))
        descriptor = describe_location(location, box, self.view)[0]
        _native.absorb(self.templates[RECENT], descriptor, rates.recent)
        _native.absorb(self.templates[USUAL], descriptor, rates.usual)
        if relearned:
            for template in self.templates[:3]:
                _native.absorb(template[BAND_COLOURS], descriptor[BAND_COLOURS], relearned)
            self._set_light(self._light * (1 - relearned / 2))

    def note_levels(self, levels: Levels, rate: float) -> None:
        pairs = zip(self.usual or levels, levels, strict=True)
        self.usual = Levels._make([usual + rate * (now - usual) for usual, now in pairs])

    def note_distractor(self, other: Candidate) -> None:
        """It takes the place of itself, or else of the weakest."""
        found = Distractor(other.location.box, *other.levels[:2])
        known = [Distractor(box, a * _FADING, b * _FADING) for box, a, b in self.distractors]
        self.distractors = known
        same = (row for row, old in enumerate(known) if old.box.overlap(found.box) > SAME_PLACE)
        row = next(same, len(known))
        if row == _MOST_DISTRACTORS:
            row = min(range(row), key=lambda row: known[row].like_usual)
            if known[row].like_usual > found.like_usual:
                return
        known[row : row + 1], self._rows[3 + row] = [found], other.descriptor
        self.templates = self._rows[: 3 + len(known)]

    def _set_light(self, light: np.ndarray) -> None:
        self._light, self.relit = light, min(max(3 * math.hypot(*light) - 0.1, 0.0), 1.0)
