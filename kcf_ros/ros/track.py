"""One run of the core over the node's frames."""

from __future__ import annotations

import math
from collections import deque

import cv2
import numpy as np

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..core.frame import Frame, frame_size
from ..imaging.images import whole
from ..tracker import Tracker
from .history import History, Shot


class Track:
    """Remembers its recent estimates, by which a late detection is matched."""

    def __init__(self, shot: Shot, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.tracker = Tracker(frame, box, config)
        self.size = frame_size(frame)
        self.estimate = Estimate(self.tracker.box, 1.0, True)
        self.last_seen = shot.arrival
        self._trail = deque([(shot.number, self.estimate)])

    @property
    def number(self) -> int:
        """Of the last frame that it has seen."""
        return self._trail[-1][0]

    def step(self, shot: Shot, frame: Frame, history: History) -> None:
        if frame_size(frame) == self.size:
            self.estimate = self.tracker.update(frame)
        else:
            self.estimate = self._step_to_new_size(frame)
        if self.estimate.visible:
            self.last_seen = shot.arrival
        self._trail.append((shot.number, self.estimate))
        while len(self._trail) > 1 and self._trail[1][0] <= history.oldest_number:
            self._trail.popleft()

    def estimate_at(self, shot: Shot) -> Estimate:
        earlier = (found for number, found in reversed(self._trail) if number <= shot.number)
        return next(earlier, self._trail[0][1])

    def _step_to_new_size(self, frame: Frame) -> Estimate:
        """Carry on only if the target is seen in the frame brought to the old size."""
        size = frame_size(frame)
        across, down = size[0] / self.size[0], size[1] / self.size[1]
        unseen = Estimate(self.tracker.box, 0.0, False)
        if not math.isclose(across, down, rel_tol=0.02):
            return unseen
        pixels = np.ascontiguousarray(whole(frame))
        found = self.tracker.update(cv2.resize(pixels, self.size, interpolation=cv2.INTER_AREA))
        if not found.visible:
            return unseen
        box = np.multiply(found.box, (across, down, across, down))
        try:
            self.tracker, self.size = Tracker(frame, box, self.tracker.config), size
        except ValueError:
            return unseen
        return Estimate(self.tracker.box, found.score, True)
