"""The loop as published: move to the peak and learn there, whatever the score."""

from __future__ import annotations

from .. import _native
from ..box import clip
from ..config import TrackerConfig
from ..frame import Frame, frame_size
from ..pose import Pose
from .alignment import refine
from .descriptor import RECENT, USUAL, compare, describe_location
from .learning import Rates
from .locator import Location, Locator

# This loop carries no growth from frame to frame, so it takes longer steps of size.
_STEP = 1.3


class ClassicFilter:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self.locator, self._size = Locator(frame, pose, config), frame_size(frame)
        self._follows_size, self.location = config.scale, self.locator.locate(frame, pose)
        self._templates = describe_location(self.location, pose, self._size).repeat(3, axis=0)

    def step(self, location: Location) -> tuple[Pose, float]:
        """The new pose, and its score."""
        self.location, pose = location, location.pose
        if self._follows_size:
            described = describe_location(location, pose, self._size)
            (compared,) = compare(described, self._templates).tolist()
            pose = refine(pose, described[0], self._templates, compared, _STEP, self._size)
        return pose, clip(location.peak, 0.0, 1.0)

    def learn(self, location: Location, pose: Pose, rates: Rates) -> None:
        self.locator.learn(location, pose, rates.filter, rates.colours)
        if self._follows_size:
            (descriptor,) = describe_location(location, pose, self._size)
            _native.absorb(self._templates[RECENT], descriptor, rates.recent)
            _native.absorb(self._templates[USUAL], descriptor, rates.usual)
