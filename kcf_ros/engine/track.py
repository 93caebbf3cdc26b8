"""One run of the core over the held frames."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..core.frame import Frame, frame_size
from ..core.pose import Pose
from ..core.recognition.portrait import Portrait
from ..core.tracker import CoreTracker, answer_together
from ..core.tracking.track import Parts
from ..core.tracking.types import Observation, Status
from ..imaging.images import whole
from .history import HeldFrame, History
from .ranging import is_cut

# A late box is carried to the present through so many frames at most.
_MOST_CARRIED = 8


class _Step(NamedTuple):
    number: int
    estimate: Estimate


class BufferedTrack:
    """Remembers its recent estimates, with which a late click or detection is compared."""

    def __init__(
        self,
        held: HeldFrame,
        target: Box | Sequence[Portrait],
        config: TrackerConfig,
        parts_for: Callable[[TrackerConfig], Parts],
        label: str | None,
    ) -> None:
        self._parts_for, self._label = parts_for, label
        self.tracker = CoreTracker(held.read(), target, config, parts_for, held.seconds, label)
        self.size, self.number = frame_size(held.read()), held.number
        self.first_number = held.number
        # Lost for a cause that recognising it would not mend.
        self.is_abandoned = False
        is_seen = self.tracker.track.status is Status.TRACKING
        self.estimate = Estimate(self.tracker.box, float(is_seen), is_seen)
        # When it was last seen, if ever.
        self.seen_box, self.seen_at = self.tracker.box, held.arrival if is_seen else None
        # A box that began on a part of the target stays on that part, wherever it moves.
        self.began_cut = is_seen and is_cut(self.estimate.pose, self.size)
        self._blurred = held.shrunk and is_seen
        self._trail = deque([_Step(held.number, self.estimate)])

    @property
    def is_lost(self) -> bool:
        return self.tracker.track.status is Status.LOST

    @property
    def is_running(self) -> bool:
        """Only a re-identification model can end `lost`, so without one there is nothing to do."""
        return not self.is_lost or (self.tracker.track.can_recognise and not self.is_abandoned)

    def give_up(self) -> None:
        self.tracker.learn()
        self.tracker.track.give_up()
        self.estimate = Estimate(self.estimate.box, 0.0, False)

    def learn(self, oldest_number: int) -> None:
        self.tracker.learn()
        while len(self._trail) > 1 and self._trail[1].number <= oldest_number:
            self._trail.popleft()

    def estimate_at(self, held: HeldFrame) -> Estimate:
        earlier = (step for step in reversed(self._trail) if step.number <= held.number)
        return next(earlier, self._trail[0]).estimate

    def places_at(self, held: HeldFrame) -> list[Box]:
        """Where it was on that frame, or may have been."""
        then = self.estimate_at(held)
        return [then.box] if then.visible or then.score > 0.3 else []

    def take_detections(
        self, history: History, held: HeldFrame, found: list[Observation]
    ) -> int | None:
        """Returns which of them is the target, if one is."""
        # A frame that `max_rate_hz` skipped may be newer than the track: its last one stands in.
        frames = [each for each in history.since(held) if each.number <= self.number]
        frames = frames or [each for each in history.frames if each.number == self.number]
        step = max(math.ceil(len(frames) / _MOST_CARRIED), 2)
        pictures = [each.read() for each in (*frames[:-1:step], *frames[-1:])]
        if {frame_size(picture) for picture in pictures} != {self.size}:
            return None
        return self.tracker.take_detections(pictures, frames[0].seconds, found)

    def why_unseen(self, size: tuple[int, int]) -> str:
        """In a few words, for a frame of this size."""
        if size != self.size:
            return "the frame's size changed"
        if self.seen_at is None:
            return "not yet found"
        x, y, width, height = self.seen_box
        if min(x, y, size[0] - x - width, size[1] - y - height) < 0:
            return "last seen at the edge"
        least = self.tracker.config.min_score
        return f"under min_score {least:g}" if self.estimate.score < least else "not yet sure"

    def _note(self, held: HeldFrame, estimate: Estimate) -> None:
        if self._blurred and not held.shrunk and estimate.visible:
            # A model from a shrunk frame lacks the detail that the camera's frames have.
            self._restart(held, estimate.pose)
        if estimate.visible:
            self.seen_box, self.seen_at = estimate.box, held.arrival
        self.estimate, self.number = estimate, held.number
        self._trail.append(_Step(held.number, estimate))

    def _answer_at_new_size(self, held: HeldFrame) -> Estimate:
        """Carry on only if the target is seen in the frame brought to the old size."""
        frame: Frame = held.read()
        if self.seen_at is None:
            self._restart(held, self.tracker.portraits)
            return Estimate(self.tracker.box, 0.0, False)
        across, down = np.divide(frame_size(frame), self.size).tolist()
        unseen = Estimate(self.tracker.box, 0.0, False)
        if not math.isclose(across, down, rel_tol=0.02):
            return unseen
        pixels = cv2.resize(
            np.ascontiguousarray(whole(frame)), self.size, interpolation=cv2.INTER_AREA
        )
        found = self.tracker.update(pixels, held.seconds)
        centre, width, height, angle = found.pose
        pose = Pose(
            complex(across * centre.real, down * centre.imag), across * width, down * height, angle
        )
        if not found.visible or min(pose.width, pose.height) < 4:
            return unseen
        self._restart(held, pose)
        return Estimate.of(pose, found.score, True)

    def _restart(self, held: HeldFrame, target: Pose | list[Portrait]) -> None:
        old, frame = self.tracker, held.read()
        # New settings wait for the target to be seen, and so they do here.
        config = old.config if isinstance(target, Pose) else old.track.config
        earlier = old.portraits if isinstance(target, Pose) else ()
        self.tracker = CoreTracker(
            frame, target, config, self._parts_for, held.seconds, self._label, earlier
        )
        self.tracker.reconfigure(old.config)
        self.size, self._blurred = frame_size(frame), False


def answer(tracks: list[BufferedTrack], held: HeldFrame) -> None:
    """Take these tracks to that frame."""
    frame = held.read()
    size = frame_size(frame)
    usual = [track for track in tracks if track.size == size]
    for track in [track for track in tracks if track.size != size]:
        track._note(held, track._answer_at_new_size(held))
    trackers = [track.tracker for track in usual]
    estimates = answer_together(trackers, frame, held.seconds)
    for track, estimate in zip(usual, estimates, strict=True):
        track._note(held, estimate)
