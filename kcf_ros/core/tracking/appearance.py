"""The target's model: its filter and its gallery, and how far the picture has changed since."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..box import clip
from ..config import TrackerConfig
from ..filter.descriptor import RECENT, describe, describe_location
from ..filter.learning import TAUGHT, Rates, rates
from ..filter.locator import Location, Locator
from ..frame import Frame, Size, frame_size
from ..pose import Pose
from ..recognition.gallery import Gallery
from ..recognition.portrait import Portrait
from .camera_motion import CameraMotion
from .evidence import Evidence, EvidenceFeatures
from .state import FRAMES_A_SECOND, MOST_FRAMES_APART, TrackState

# A reported frame is learned with this power of its score as its weight.
_CAUTION = 2.0
# A cover spoils one half of the box first. Between these imbalances, learning stops.
_BALANCED, _LOPSIDED = 0.2, 0.45
# The share of the model that each frame replaces after the largest change of the picture.
_RELEARNED = 0.3
# A model that has learned so many frames takes confident ones together, so many seconds apart.
_SETTLED, _CONFIDENT, _UPDATE_EVERY = 8, 0.95, 0.15
# In multiples of `update_rate`, for a box that the network has moved.
_LED = Rates(filter=15, colours=6, recent=0, usual=0, baselines=0)
_VIEW_EVERY = 0.7
# The share of its similarity to itself that a picture has to the target at another moment.
_ANOTHER_MOMENT = 0.7


class Baselines(NamedTuple):
    """What a box scores by each measure. The model keeps what the target usually does."""

    peak: float
    # Its similarity to the recent template: but for colours, and in its pattern of light and dark.
    shape: float
    pattern: float
    # To the usual template in colours alone, and to the closest view.
    colours: float
    views: float
    # How unevenly its halves match the usual template.
    imbalance: float
    colour_contrast: float
    edge_strength: float


def learning_weight(score: float) -> float:
    return score**_CAUTION


class Model:
    def __init__(self, views: Sequence[tuple[Frame, Pose]], config: TrackerConfig) -> None:
        (frame, pose), *others = views
        self.config, self.locator = config, Locator(frame, pose, config)
        descriptor = describe_location(self.locator.locate(frame, pose), pose, frame_size(frame))
        self.gallery = Gallery(descriptor[0], Portrait.take(frame, pose))
        # None until the first view has been measured.
        self.usual: Baselines | None = None
        # The sum of the learned frames' weights, and of those that wait for the next update.
        self.learned = self._unlearned = 0.0
        self._learned_at = -math.inf
        # How far the light and the grain have moved since they were learned, and those from 0 to 1.
        self._light, self._grain = np.zeros(5), 0j
        self.illumination_change = self.degradation = 0.0
        # A view waits here, with its time, until the track has stayed sure for a while after it.
        self._next_view: tuple[float, np.ndarray, Portrait] | None = None
        for count, (frame, pose) in enumerate(others, 2):
            descriptor = self._learn_at(frame, pose, Rates(*[1 / count] * len(Rates())))
            self.gallery.add_view(descriptor, Portrait.take(frame, pose))

    @property
    def change(self) -> float:
        """From 0 to 1: how far the picture is from the one that was learned."""
        return max(self.illumination_change, self.degradation)

    @property
    def is_settled(self) -> bool:
        return self.learned > _SETTLED and not (self.illumination_change or self.degradation)

    def evidence_features(self, evidence: Evidence, seconds: float) -> EvidenceFeatures:
        return EvidenceFeatures.of(evidence, seconds, self.gallery.embeddings.reliability)

    def recall(self, portraits: Sequence[Portrait]) -> None:
        for picture, box in portraits:
            self.gallery.add_view(describe(picture, [Pose.of(box)])[0], Portrait(picture, box))

    def begin(self, own: Baselines, is_seen: bool) -> None:
        """With what the first view scores against itself, which no other moment will."""
        self.usual = own
        if not is_seen:
            later = Baselines._make(_ANOTHER_MOMENT * value for value in own)
            self.usual, self.learned = later._replace(edge_strength=own.edge_strength), math.inf

    def follow(self, camera: CameraMotion, is_scene_lost: bool) -> None:
        """What changes in other scenery says nothing of how the target looks now."""
        if is_scene_lost:
            self._note_change(np.zeros(5), 0j)
        elif camera.light is not None or camera.grain:
            light = self._light if camera.light is None else self._light + camera.light
            self._note_change(light, self._grain + camera.grain)

    def note_overlay(self, share: float) -> None:
        """It covers this share of the target, and of what has been learned so far."""
        self._note_change(self._light, self._grain + min(4 * share, 1))

    def update(self, frame: Frame, state: TrackState, location: Location, now: Baselines) -> None:
        """With a reported keyframe. It counts for the frames since the last one too."""
        best, frames = state.best, clip(state.dt * FRAMES_A_SECOND, 1, MOST_FRAMES_APART)
        is_steady = self.is_settled and best.hits > 2
        uncovered = clip((_LOPSIDED - now.imbalance) / (_LOPSIDED - _BALANCED), 0, 1)
        self._unlearned += uncovered * learning_weight(best.score) * (frames if is_steady else 1)
        is_due = state.seconds - self._learned_at >= _UPDATE_EVERY
        if is_steady and best.score > _CONFIDENT and not is_due:
            return
        shares = rates(self.config.update_rate, self._unlearned, self.learned)
        self.learned += self._unlearned
        self._unlearned, self._learned_at = 0.0, state.seconds
        if not shares.filter:
            return
        rate = max(shares.baselines, _RELEARNED * self.degradation / 2)
        self._learn(location, best.pose, frame_size(frame), shares)
        if self.usual and not state.is_sure:
            # What may be somebody else must not become what is usual against the views.
            now = now._replace(views=self.usual.views)
        pairs = zip(self.usual or now, now, strict=True)
        self.usual = Baselines._make([usual + rate * (value - usual) for usual, value in pairs])
        self._take_view(frame, state)

    def teach(self, frame: Frame, pose: Pose) -> None:
        self._learn_at(frame, pose, rates(self.config.update_rate, TAUGHT))

    def lead(self, frame: Frame, pose: Pose, weight: float, is_reported: bool) -> None:
        """The filter learns where it has been put, or it would go back. The templates do not, so
        they still show a cover.
        """
        shares = Rates._make(min(weight * self.config.update_rate * each, 1) for each in _LED)
        self._learn_at(frame, pose, shares if is_reported else shares._replace(colours=0))

    def _learn_at(self, frame: Frame, pose: Pose, shares: Rates) -> np.ndarray:
        return self._learn(self.locator.locate(frame, pose), pose, frame_size(frame), shares)

    def _learn(self, location: Location, pose: Pose, size: Size, shares: Rates) -> np.ndarray:
        """A picture that has changed is learned the faster. Returns the pose's descriptor."""
        speed = _RELEARNED if shares.usual else 0.0
        degraded, changed = speed * self.degradation, speed * self.change
        self.locator.learn(
            location, pose, max(shares.filter, degraded / 2), max(shares.colours, changed)
        )
        descriptor = describe_location(location, pose, size)[0]
        self.gallery.learn(descriptor, max(shares.recent, degraded), max(shares.usual, degraded))
        if changed:
            self.gallery.relight(descriptor, changed)
            self._note_change(self._light * (1 - speed / 2), self._grain * (1 - speed / 2))
        return descriptor

    def _take_view(self, frame: Frame, state: TrackState) -> None:
        if not state.is_sure or self.change:
            self._next_view = None
        elif not self._next_view or state.seconds - self._next_view[0] > _VIEW_EVERY:
            if self._next_view:
                self.gallery.add_view(*self._next_view[1:])
            portrait = Portrait.take(frame, state.best.pose)
            self._next_view = state.seconds, self.gallery.templates[RECENT].copy(), portrait

    def _note_change(self, light: np.ndarray, grain: complex) -> None:
        self._light, self.illumination_change = light, clip(3 * math.hypot(*light) - 0.1, 0.0, 1.0)
        self._grain, self.degradation = grain, clip(2 * abs(grain) - 0.3, 0.0, 1.0)
        self.locator.colour_say = 1 - self.illumination_change
