"""The target's model: its filter and its gallery, and how far the picture has changed since."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..box import clip
from ..config import TrackerConfig
from ..filter.descriptor import describe, describe_location
from ..filter.learning import Rates
from ..filter.locator import Location, Locator
from ..frame import Frame, Size, frame_size
from ..pose import Pose
from ..recognition.gallery import Distractor, Gallery
from ..recognition.portrait import Portrait
from .camera_motion import CameraMotion
from .tune import T

# The share of the model that each frame replaces after the largest change of the picture.
_RELEARNED = 0.3


class Baselines(NamedTuple):
    """What a box scores by each measure. The model keeps what the target usually does."""

    similarity: float
    shape: float
    brightness: float
    views: float
    peak: float
    edge_strength: float
    # These depend on the light.
    colour_contrast: float
    first_chroma: float
    first_bands: float
    usual_colours: float
    view_bands: float


class Model:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self.locator = Locator(frame, pose, config)
        location = self.locator.locate(frame, pose)
        descriptor = describe_location(location, pose, frame_size(frame))[0]
        self.gallery = Gallery(descriptor, Portrait.take(frame, pose))
        # None until the first frame has been measured.
        self.usual: Baselines | None = None
        # The sum of the learned frames' weights.
        self.learned = 0.0
        # How far the light and the grain have moved since they were learned, and those from 0 to 1.
        self._light, self._grain = np.zeros(5), 0j
        self.relit = self.degraded = 0.0

    @classmethod
    def of_portraits(cls, portraits: Sequence[Portrait], config: TrackerConfig) -> Model:
        (picture, box), *others = portraits
        model = cls(picture, Pose.of(box), config)
        for count, portrait in enumerate(others, 2):
            picture, pose = portrait.picture, Pose.of(portrait.box)
            location = model.locator.locate(picture, pose)
            model.learn(location, pose, frame_size(picture), Rates(*[1 / count] * len(Rates())))
            model.gallery.add_view(describe(picture, [pose])[0], Portrait.take(picture, pose))
        return model

    def follow(self, camera: CameraMotion) -> None:
        gallery, carry = self.gallery, camera.carry
        gallery.distractors = [Distractor(carry(at), a, b) for at, a, b in gallery.distractors]
        if camera.light is not None:
            self._note_change(self._light + camera.light, self._grain)
        if camera.grain:
            self.note_grain(camera.grain)

    def note_grain(self, step: complex) -> None:
        self._note_change(self._light, self._grain + step)

    def learn(self, location: Location, pose: Pose, size: Size, rates: Rates) -> np.ndarray:
        """Returns the descriptor that it has learned."""
        relit = degraded = 0.0
        if rates.filter:
            relit, degraded = _RELEARNED * self.relit, T("deg", 0.3) * self.degraded
        self.locator.learn(location, pose, max(rates.filter, degraded * T("degf", .5)), max(rates.colours, relit, degraded))
        descriptor = describe_location(location, pose, size)[0]
        self.gallery.learn(descriptor, max(rates.recent, degraded), max(rates.usual, degraded))
        if relit or degraded:
            self.gallery.relight(descriptor, max(relit, degraded))
            self._note_change(self._light * (1 - relit / 2), self._grain * (1 - degraded / 2))
        return descriptor

    def note_baselines(self, now: Baselines, rate: float) -> None:
        rate = max(rate, T("degb", .5) * _RELEARNED * self.degraded) if rate else 0
        pairs = zip(self.usual or now, now, strict=True)
        self.usual = Baselines._make([usual + rate * (value - usual) for usual, value in pairs])

    def _note_change(self, light: np.ndarray, grain: complex) -> None:
        self._light, self.relit = light, clip(3 * math.hypot(*light) - 0.1, 0.0, 1.0)
        self._grain, self.degraded = grain, clip(2 * abs(grain) - 0.3, 0.0, 1.0)
        self.locator.colour_say = 1 - self.relit
