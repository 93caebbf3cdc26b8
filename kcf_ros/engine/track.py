"""One run of the core over the held frames."""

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
from .history import HeldFrame

LEAST_LIKENESS = 0.6


class Track:
    """Remembers its recent estimates, by which a late detection is matched."""

    def __init__(self, held: HeldFrame, box: Box, config: TrackerConfig) -> None:
        self.tracker = Tracker(held.read(), box, config)
        self.size = frame_size(held.read())
        self.estimate = Estimate(self.tracker.box, 1.0, True)
        self.first_number = self.number = held.number
        self.seen_box, self.seen_at = self.tracker.box, held.arrival
        self._blurred = held.shrunk
        self._trail = deque([(held.number, self.estimate)])

    def answer(self, held: HeldFrame) -> None:
        frame = held.read()
        if frame_size(frame) != self.size:
            self.estimate = self._answer_at_new_size(frame)
        else:
            self.estimate = self.tracker.answer(frame)
            if self._blurred and not held.shrunk and self.estimate.visible:
                # A model from a shrunk frame lacks the detail that the camera's frames have.
                self._blurred = not self._restart(frame, self.estimate.box)
        if self.estimate.visible:
            self.seen_box, self.seen_at = self.estimate.box, held.arrival
        self.number = held.number
        self._trail.append((held.number, self.estimate))

    def learn(self, oldest_number: int) -> None:
        self.tracker.learn()
        while len(self._trail) > 1 and self._trail[1][0] <= oldest_number:
            self._trail.popleft()

    def estimate_at(self, held: HeldFrame) -> Estimate:
        earlier = (found for number, found in reversed(self._trail) if number <= held.number)
        return next(earlier, self._trail[0][1])

    def likeness(self, held: HeldFrame, box: Box) -> float:
        """The probability, by its look alone, that the target is in this box; zero if low."""
        if frame_size(held.read()) != self.size:
            return 0.0
        try:
            likeness = self.tracker.assess(held.read(), box)
        except ValueError:
            return 0.0  # The box has left the frame.
        return likeness if likeness >= max(LEAST_LIKENESS, self.tracker.config.min_score) else 0.0

    def why_unseen(self, size: tuple[int, int]) -> str:
        """In a few words, for a frame of this size."""
        if size != self.size:
            return "the frame's size changed"
        x, y, width, height = self.seen_box
        if min(x, y, size[0] - x - width, size[1] - y - height) < 0:
            return "last seen at the edge"
        least = self.tracker.config.min_score
        return f"under min_score {least:g}" if self.estimate.score < least else "not yet sure"

    def _answer_at_new_size(self, frame: Frame) -> Estimate:
        """Carry on only if the target is seen in the frame brought to the old size."""
        across, down = np.divide(frame_size(frame), self.size)
        unseen = Estimate(self.tracker.box, 0.0, False)
        if not math.isclose(across, down, rel_tol=0.02):
            return unseen
        pixels = np.ascontiguousarray(whole(frame))
        found = self.tracker.update(cv2.resize(pixels, self.size, interpolation=cv2.INTER_AREA))
        box = Box(*np.multiply(found.box, (across, down, across, down)))
        if not found.visible or not self._restart(frame, box):
            return unseen
        return Estimate(self.tracker.box, found.score, True)

    def _restart(self, frame: Frame, box: Box) -> bool:
        try:
            self.tracker, self.size = Tracker(frame, box, self.tracker.config), frame_size(frame)
        except ValueError:
            return False
        return True
