"""One run of the core over the held frames."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..core.frame import Frame, cut_out, frame_size
from ..imaging.images import whole
from ..tracker import Tracker
from .history import HeldFrame


class _Scores(NamedTuple):
    # Other objects stay under the first, and a half-covered target under the second.
    alike: float
    in_full_view: float


# With `trust` a score is a probability; without, it is the filter's peak.
_PROBABILITIES, _PEAKS = _Scores(0.8, 0.97), _Scores(0.6, 0.8)
# A target that keeps this share of its score when a box is blanked is not in that box.
_STILL_THERE = 0.7


class _Blanked:
    """A `LazyFrame` with one box painted over in its mean colour."""

    def __init__(self, frame: Frame, box: Box) -> None:
        self.shape, self._frame, self._box = frame.shape, frame, box

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        pixels, x, y = cut_out(self._frame, Box(left, top, right - left, bottom - top))
        part = pixels[top - y : bottom - y, left - x : right - x].copy()
        x, y, width, height = map(round, self._box.moved(-left, -top))
        inside = part[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
        if inside.size:
            inside[:] = inside[::4, ::4].mean(axis=(0, 1))
        return part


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
        """The score that the target would get in this box; zero if it is likely another object."""
        score = self.likeness_near(held, box)
        is_beside = score and (
            self.tracker.assess(_Blanked(held.read(), box), box) >= _STILL_THERE * score
        )
        return 0.0 if is_beside else score

    def likeness_near(self, held: HeldFrame, box: Box) -> float:
        """The same for the best place within about a side of the box, so also for a neighbour."""
        frame = held.read()
        if frame_size(frame) != self.size:
            return 0.0
        try:
            likeness = self.tracker.assess(frame, box)
        except ValueError:
            return 0.0  # The box has left the frame.
        least = max(self._scores.alike, self.tracker.config.min_score)
        return likeness if likeness >= least else 0.0

    def was_in_full_view(self, held: HeldFrame) -> bool:
        return self.estimate_at(held).score >= self._scores.in_full_view

    def why_unseen(self, size: tuple[int, int]) -> str:
        """In a few words, for a frame of this size."""
        if size != self.size:
            return "the frame's size changed"
        x, y, width, height = self.seen_box
        if min(x, y, size[0] - x - width, size[1] - y - height) < 0:
            return "last seen at the edge"
        least = self.tracker.config.min_score
        return f"under min_score {least:g}" if self.estimate.score < least else "not yet sure"

    @property
    def _scores(self) -> _Scores:
        return _PROBABILITIES if self.tracker.config.trust else _PEAKS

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
