"""The target's model: its filter and its gallery, and how far the picture has changed since."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..box import clip
from ..config import TrackerConfig
from ..filter.descriptor import FIRST, RECENT, SIMILARITY, describe, describe_location
from ..filter.learning import TAUGHT, Rates, rates
from ..filter.locator import Location, Locator
from ..frame import Frame, Size, frame_size
from ..pose import Pose
from ..recognition.gallery import Distractor, Gallery
from ..recognition.portrait import Portrait
from .camera_motion import CameraMotion
from .types import FRAMES_A_SECOND, MOST_FRAMES_APART, TrackState

# The share of the model that each frame replaces after the largest change of the picture.
_RELEARNED = 0.3
# A model that has learned so many frames takes confident ones in lessons, so many seconds apart.
_SETTLED, _CONFIDENT, _LESSON_EVERY = 8, 0.95, 0.15
_VIEW_EVERY = 0.7
# The share of its similarity to itself that a picture has to the target at another moment.
_ANOTHER_MOMENT = 0.7
# What is this much more like the first view than the reported box is, may be the target itself.
_OVER_REPORTED = 0.15
_LIKELY_PEAK = 0.4


class Baselines(NamedTuple):
    """What a box scores by each measure. The model keeps what the target usually does."""

    similarity: float
    first: float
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
    def __init__(self, views: Sequence[tuple[Frame, Pose]], config: TrackerConfig) -> None:
        (frame, pose), *others = views
        self.config, self.locator = config, Locator(frame, pose, config)
        descriptor = describe_location(self.locator.locate(frame, pose), pose, frame_size(frame))
        self.gallery = Gallery(descriptor[0], Portrait.take(frame, pose))
        # None until the first view has been measured.
        self.usual: Baselines | None = None
        # The sum of the learned frames' weights, and of those that wait for the next lesson.
        self.learned = self._unlearned = 0.0
        self._learned_at = -math.inf
        # How far the light and the grain have moved since they were learned, and those from 0 to 1.
        self._light, self._grain = np.zeros(5), 0j
        self.relit = self.degraded = 0.0
        # A view waits here, with its time, until the track has stayed sure for a while after it.
        self._next_view: tuple[float, np.ndarray, Portrait] | None = None
        # The latest reported box's similarity to the first template.
        self._to_first = 1.0
        for count, (frame, pose) in enumerate(others, 2):
            mean = Rates(*[1 / count] * len(Rates()))
            descriptor = self._learn(
                self.locator.locate(frame, pose), pose, frame_size(frame), mean
            )
            self.gallery.add_view(descriptor, Portrait.take(frame, pose))

    @property
    def change(self) -> float:
        """From 0 to 1: how far the picture is from the one that was learned."""
        return max(self.relit, self.degraded)

    @property
    def is_settled(self) -> bool:
        return self.learned > _SETTLED and not (self.relit or self.degraded)

    def recall(self, portraits: Sequence[Portrait]) -> None:
        for picture, box in portraits:
            self.gallery.add_view(describe(picture, [Pose.of(box)])[0], Portrait(picture, box))

    def begin(self, own: Baselines, is_seen: bool) -> None:
        """With what the first view scores against itself, which no other moment will."""
        self.usual = own
        if not is_seen:
            later = Baselines._make(_ANOTHER_MOMENT * value for value in own)
            self.usual, self.learned = later._replace(edge_strength=own.edge_strength), math.inf

    def follow(self, camera: CameraMotion, is_astray: bool) -> None:
        """What changes in other scenery says nothing of how the target looks now."""
        gallery, carry = self.gallery, camera.carry
        gallery.distractors = [Distractor(carry(at), alike) for at, alike in gallery.distractors]
        if is_astray:
            self._note_change(np.zeros(5), 0j)
        elif camera.light is not None or camera.grain:
            light = self._light if camera.light is None else self._light + camera.light
            self._note_change(light, self._grain + camera.grain)

    def note_overlay(self, share: float) -> None:
        """It covers this share of the target, and of what has been learned so far."""
        self._note_change(self._light, self._grain + min(4 * share, 1))

    def update(
        self, frame: Frame, state: TrackState, location: Location, now: Baselines, weight: float
    ) -> None:
        """With a reported keyframe. It counts for the frames since the last one too."""
        best, seconds = state.best, state.seconds
        self._unlearned += weight * (
            clip(state.dt * FRAMES_A_SECOND, 1, MOST_FRAMES_APART)
            if self.is_settled and best.hits > 2
            else 1
        )
        self._to_first = now.first
        if (
            self.is_settled
            and best.score > _CONFIDENT
            and seconds - self._learned_at < _LESSON_EVERY
        ):
            return
        shares = rates(self.config.update_rate, self._unlearned, self.learned)
        rate = max(shares.baselines, _RELEARNED * self.degraded / 2) if shares.baselines else 0
        self._learn(location, best.pose, frame_size(frame), shares)
        if self.usual and not state.is_sure:
            # What may be somebody else must not become what is usual against the views.
            now = now._replace(views=self.usual.views)
        pairs = zip(self.usual or now, now, strict=True)
        self.usual = Baselines._make([usual + rate * (value - usual) for usual, value in pairs])
        self.learned, self._unlearned, self._learned_at = (
            self.learned + self._unlearned,
            0.0,
            seconds,
        )
        if shares.usual:
            self._take_view(frame, state)

    def teach(self, frame: Frame, pose: Pose) -> None:
        taught = rates(self.config.update_rate, TAUGHT)
        self._learn(self.locator.locate(frame, pose), pose, frame_size(frame), taught)

    def settled(self, frame: Frame, pose: Pose) -> tuple[Pose, np.ndarray]:
        """Where the filter comes to rest from a rough pose, and the descriptor there."""
        location = self.locator.locate(frame, pose)
        if location.peak > _LIKELY_PEAK * self.locator.perfect_peak:
            location = self.locator.locate(frame, location.pose)
        return location.pose, describe_location(location, location.pose, frame_size(frame))

    def note_distractor(self, pose: Pose, descriptor: np.ndarray, target: Pose) -> None:
        compared = self.gallery.compare(descriptor)
        may_be_target = compared.templates[FIRST][SIMILARITY] > self._to_first + _OVER_REPORTED
        if pose.overlap(target) <= 0.1 and not may_be_target:
            self.gallery.add_distractor(pose, descriptor[0], compared)

    def _learn(self, location: Location, pose: Pose, size: Size, shares: Rates) -> np.ndarray:
        """A picture that has changed is learned the faster. Returns the pose's descriptor."""
        speed = _RELEARNED if shares.filter else 0.0
        degraded, changed = speed * self.degraded, speed * self.change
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
            portrait = Portrait.take(frame, state.best.reported_pose)
            self._next_view = state.seconds, self.gallery.templates[RECENT].copy(), portrait

    def _note_change(self, light: np.ndarray, grain: complex) -> None:
        self._light, self.relit = light, clip(3 * math.hypot(*light) - 0.1, 0.0, 1.0)
        self._grain, self.degraded = grain, clip(2 * abs(grain) - 0.3, 0.0, 1.0)
        self.locator.colour_say = 1 - self.relit
