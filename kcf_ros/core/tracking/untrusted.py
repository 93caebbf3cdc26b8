"""A track without `trust`: the published filter, behind the same calls as `Track`."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.classic import ClassicFilter
from ..filter.learning import TAUGHT, rates
from ..filter.locator import Location, Proposal
from ..frame import Frame
from ..pose import Pose
from ..recognition.portrait import Portrait
from .detector import DetectorRecord
from .evidence import vouched_logit
from .types import REMEMBERED, SAME_BOX, SAME_PLACE, Observation, Scan, Source, Status, Vouched

# A peak is no probability, so a caller's log-odds can only veto it.
_REFUTED = -2.0
# Of the detections elsewhere, so many are tried, and must have this many times the present peak.
_NEAREST, _BETTER = 8, 1.5


class UntrustedTrack:
    can_recognise, was_seen = False, True

    def __init__(
        self,
        frame: Frame,
        pose: Pose,
        seconds: float,
        config: TrackerConfig,
        label: str | None,
        earlier: Sequence[Portrait],
    ) -> None:
        self.config, self.status, self.detector = config, Status.TRACKING, DetectorRecord(label)
        self.pose, self.portraits = pose, [*earlier] or [Portrait.take(frame, pose)]
        self._filter, self._vouched = ClassicFilter(frame, pose, config), Vouched(seconds, 0.0)
        self._seconds, self._past = seconds, deque([(seconds, pose)], maxlen=REMEMBERED)

    @property
    def location(self) -> Location:
        return self._filter.location

    def pose_at(self, seconds: float) -> Pose:
        return min(reversed(self._past), key=lambda step: abs(step[0] - seconds))[1]

    def propose(self, frame: Frame, seconds: float, thumbnail: object) -> Proposal:
        self._seconds = seconds
        return Proposal(frame, [(self._filter.locator, self.pose)])

    def answer(self, frame: Frame, locations: list[Location]) -> Estimate:
        self.pose, score = self._filter.step(locations[0])
        self._past.append((self._seconds, self.pose))
        is_vetoed = vouched_logit(self._vouched, self._seconds) < _REFUTED
        if self.status is not Status.LOST:
            is_seen = score >= self.config.min_score and not is_vetoed
            self.status = Status.TRACKING if is_seen else Status.OCCLUDED
        return Estimate.of(self.pose, score, self.status is Status.TRACKING)

    def learn(self, frame: Frame) -> None:
        self._filter.learn(self.location, self.pose, rates(self.config.update_rate))

    def assess(self, frame: Frame, pose: Pose) -> float:
        return min(max(self._filter.locator.locate(frame, pose).peak, 0.0), 1.0)

    def give_up(self) -> None:
        self.status = Status.LOST

    def observe(self, scan: Scan, frames: Sequence[Frame]) -> Observation | None:
        """A detection moves a box that has drifted off it, or that the filter likes far less."""
        if scan.source is Source.VOUCH:
            self._vouched = Vouched(scan.seconds, scan.observations[0].logit)
            return None
        if scan.source is Source.MOVE:
            self.status = Status.TRACKING
            self._move(frames, scan.observations[0].pose, scan.observations[0].teach)
            return None
        then, framing = self.pose_at(scan.seconds), self.detector.framing
        found = [each._replace(pose=framing.apply(each.pose)) for each in scan.observations]
        found = sorted(
            (each for each in found if not each.taken),
            key=lambda each: abs(each.pose.centre - then.centre),
        )
        best = max(found, key=lambda each: then.overlap(each.pose), default=None)
        if best and then.overlap(best.pose) > SAME_PLACE:
            self.detector.note(then, best)
        else:
            locate = self._filter.locator.locate
            peaks = [locate(frames[0], each.pose).peak for each in found[:_NEAREST]]
            if max(peaks, default=0) <= _BETTER * max(self.location.peak, self.config.min_score):
                return None
            best = found[peaks.index(max(peaks))]
        if then.overlap(best.pose) < SAME_BOX:
            self._move(frames, best.pose, teach=True)
        return best

    def _move(self, frames: Sequence[Frame], pose: Pose, teach: bool) -> None:
        locator = self._filter.locator
        if teach:
            taught = rates(self.config.update_rate, TAUGHT)
            self._filter.learn(locator.locate(frames[0], pose), pose, taught)
        self.pose = locator.follow(frames[1:], pose)
