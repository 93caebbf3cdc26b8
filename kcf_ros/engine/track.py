"""One run of the core over the held frames."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from ..core.box import Box, kept_in
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..core.frame import Frame, frame_size
from ..core.pursuit.step import Parts
from ..core.tracker import CoreTracker
from ..imaging.images import whole
from .belief import Filtered
from .history import HeldFrame

# A late box is carried to the present through so many frames at most.
_MOST_CARRIED = 10
_CORRECTED = 0.6


class _Step(NamedTuple):
    number: int
    estimate: Estimate
    # The log-odds of its score without the detector's support, and the frames that its best guess
    # had been followed for.
    log_odds: float
    age: float


class Track:
    """Remembers its recent estimates, with which a late detection is compared."""

    def __init__(
        self,
        held: HeldFrame,
        box: Box,
        config: TrackerConfig,
        parts_for: Callable[[TrackerConfig], Parts],
    ) -> None:
        self._parts_for = parts_for
        self.tracker = CoreTracker(held.read(), box, config, parts_for)
        self.size = frame_size(held.read())
        self.estimate = Estimate(self.tracker.box, 1.0, True)
        self.number = self._asked = held.number
        self.seen_box, self.seen_at = self.tracker.box, held.arrival
        self._blurred = held.shrunk
        self._trail = deque([_Step(held.number, self.estimate, _log_odds(1), 0)])
        # The first frame that was answered after the last move.
        self._moved = held.number
        # From the filter's box to the reported one. The filter would only return to its own.
        self._correction: np.ndarray | None = None
        self._corrected = -1

    def answer(self, held: HeldFrame) -> None:
        frame = held.read()
        if frame_size(frame) != self.size:
            self.estimate = self._answer_at_new_size(frame)
        else:
            self.estimate = self.tracker.answer(
                frame, held.thumbnail() if self.tracker.config.trust else None
            )
            if self._blurred and not held.shrunk and self.estimate.visible:
                # A model from a shrunk frame lacks the detail that the camera's frames have.
                self._blurred = not self._restart(frame, self.estimate.box)
        if self._correction is not None:
            self.estimate = self.estimate._replace(box=self.estimate.box.changed(self._correction))
        if self.estimate.visible:
            self.seen_box, self.seen_at = self.estimate.box, held.arrival
        self.number = held.number
        support, age = self.tracker.loop.standing
        log_odds = _log_odds(self.estimate.score) - support
        self._trail.append(_Step(held.number, self.estimate, log_odds, age))

    def learn(self, oldest_number: int) -> None:
        self.tracker.learn()
        while len(self._trail) > 1 and self._trail[1].number <= oldest_number:
            self._trail.popleft()

    @property
    def own_log_odds(self) -> float:
        return self._trail[-1].log_odds

    def estimate_at(self, held: HeldFrame) -> Estimate:
        return self._step_at(held).estimate

    def filtered_at(self, held: HeldFrame) -> Filtered | None:
        """For each of the detector's messages in turn. None if the filter has since been moved."""
        since, self._asked = self._asked, held.number
        if held.number < self._moved:
            return None
        step = self._step_at(held)
        frames = sum(since < each.number <= held.number for each in self._trail)
        return Filtered(step.estimate.box, min(max(step.log_odds, -5), 5), step.age >= frames)

    def move(self, frames: list[HeldFrame], box: Box, teach: bool) -> None:
        """To this box on the first of these frames, which run to the newest."""
        step = math.ceil(len(frames) / _MOST_CARRIED)
        pictures = [held.read() for held in (*frames[:-1:step], frames[-1])]
        try:
            self.tracker.move(pictures, kept_in(box, *self.size), teach)
        except ValueError:
            return  # The frame's size has changed since.
        self._correction = None
        self.number, self._moved = frames[-1].number, frames[-1].number + 1
        self.seen_at = max(self.seen_at, frames[0].arrival)

    def correct(self, held: HeldFrame, box: Box) -> None:
        """Bring the reported box part of the way to what it should have been on that frame."""
        if held.number <= self._corrected:
            return  # That frame's box does not show the last correction yet.
        step = _CORRECTED * self.estimate_at(held).box.change_to(box)
        total = step if self._correction is None else self._correction + step
        self._correction, self._corrected = total.clip(-0.7, 0.7), self.number

    def vouch(self, held: HeldFrame, support: float, elsewhere: float) -> None:
        """For what it followed on that frame, or has been moved to since."""
        since = max(held.number, self._moved)
        self.tracker.vouch(support, elsewhere, sum(step.number > since for step in self._trail))

    def why_unseen(self, size: tuple[int, int]) -> str:
        """In a few words, for a frame of this size."""
        if size != self.size:
            return "the frame's size changed"
        x, y, width, height = self.seen_box
        if min(x, y, size[0] - x - width, size[1] - y - height) < 0:
            return "last seen at the edge"
        least = self.tracker.config.min_score
        return f"under min_score {least:g}" if self.estimate.score < least else "not yet sure"

    def _step_at(self, held: HeldFrame) -> _Step:
        earlier = (step for step in reversed(self._trail) if step.number <= held.number)
        return next(earlier, self._trail[0])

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
            self.tracker = CoreTracker(frame, box, self.tracker.config, self._parts_for)
            self.size, self._correction = frame_size(frame), None
        except ValueError:
            return False
        return True


def _log_odds(score: float) -> float:
    return math.log((score + 1e-4) / (1.0001 - score))
