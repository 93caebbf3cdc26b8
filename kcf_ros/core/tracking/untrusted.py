"""A track without `trust`: the published filter, behind the same calls as `Track`."""

from __future__ import annotations

from collections.abc import Sequence

from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.classic import ClassicFilter
from ..filter.learning import TAUGHT, rates
from ..filter.locator import Location, Proposal
from ..frame import Frame
from ..pose import Pose
from ..recognition.portrait import Portrait
from .detector import DetectorRecord, Sighting
from .evidence import Vouched
from .history import Moment
from .state import SAME_BOX, Status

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
        self._seconds = seconds

    @property
    def location(self) -> Location:
        return self._filter.location

    def moment(self, seconds: float, estimate: Estimate) -> Moment:
        return Moment(seconds, estimate)

    def propose(self, frame: Frame, seconds: float, thumbnail: object) -> Proposal:
        self._seconds = seconds
        return Proposal(frame, [(self._filter.locator, self.pose)])

    def answer(self, frame: Frame, locations: list[Location]) -> Estimate:
        self.pose, score = self._filter.step(locations[0])
        is_vetoed = self._vouched.logit_at(self._seconds) < _REFUTED
        if self.status is not Status.LOST:
            is_seen = score >= self.config.min_score and not is_vetoed
            self.status = Status.TRACKING if is_seen else Status.OCCLUDED
        return Estimate.of(self.pose, score, self.status is Status.TRACKING)

    def learn(self, frame: Frame) -> None:
        self._filter.learn(self.location, self.pose, rates(self.config.update_rate))

    def search(self, frame: Frame) -> None:
        """It looks nowhere else."""

    def assess(self, frame: Frame, pose: Pose) -> float:
        return min(max(self._filter.locator.locate(frame, pose).peak, 0.0), 1.0)

    def give_up(self) -> None:
        self.status = Status.LOST

    def vouch(self, then: Moment, log_odds: float, elsewhere: float) -> None:
        self._vouched = Vouched(then.seconds, log_odds)

    def take_detections(
        self, frames: Sequence[Frame], then: Moment, sightings: list[Sighting]
    ) -> Sighting | None:
        """One moves a box that has drifted off it, or that the filter likes far less."""
        target, framed = then.estimate.pose, self.detector.framed
        if own := next((each for each in sightings if each.is_own), None):
            pose = framed(own, target)
            self.detector.note(own, target)
        else:
            free = [each for each in sightings if not each.is_taken]
            free = sorted(free, key=lambda each: abs(each.pose.centre - target.centre))[:_NEAREST]
            locate = self._filter.locator.locate
            peaks = [locate(frames[0], framed(each, target)).peak for each in free]
            if max(peaks, default=0) <= _BETTER * max(self.location.peak, self.config.min_score):
                return None
            pose = framed(own := free[peaks.index(max(peaks))], target)
        if target.overlap(pose) < SAME_BOX:
            self.move(frames, pose, teach=True)
        return own

    def move(self, frames: Sequence[Frame], pose: Pose, teach: bool) -> None:
        self.status = Status.TRACKING
        locator = self._filter.locator
        if teach:
            taught = rates(self.config.update_rate, TAUGHT)
            self._filter.learn(locator.locate(frames[0], pose), pose, taught)
        self.pose = locator.follow(frames[1:], pose)
