"""A detector's boxes, as observations for one target."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..filter.descriptor import BANDS, FIRST, compare, describe
from ..frame import Frame
from ..pose import Offset, Pose
from .appearance import Model
from .evidence import Detected, Evidence
from .history import Moment
from .observations import Observation
from .state import TrackState

# The operator's framing is the mean over so many of the first detections.
_FRAMING_HITS = 5
# A class is another if the target has had it in less than this share of its detections.
_RARE_CLASS = 0.1
# Of a message's boxes, so many of the nearest are looked at: by a sure track, and by any other.
_MOST_WHEN_SURE, _MOST = 8, 48
# So many of those become distractors, or else hypotheses.
_MOST_DISTRACTORS, _MOST_NEW = 4, 2
# Overlaps: from which two detections touch, and are of one object, such as a car that is also a
# truck; and over which the difference from the target's box is more likely the detector's noise.
_TOUCHING, _SAME_OBJECT, _NOISE = 0.1, 0.8, 0.75
# The share of the way that the reported box goes to its detection, and the longest way.
_CORRECTION_RATE, _LARGEST_CORRECTION = 0.55, 0.5
# Boxes with this share of either inside the other may be parts of one object.
_PART = 0.2
# The similarity in colours that a stranger reaches, and that a lone detection must so beat too.
_STRANGER = 0.35
# Seconds in which a crowd that has gone counts for a third.
_CROWD_FADES = 8.0


class Sighting(NamedTuple):
    """One box of a detector's message."""

    pose: Pose
    label: str
    # Whether the target was reported on it, or else another target.
    is_own: bool = False
    is_taken: bool = False


class _Framed(NamedTuple):
    """A sighting as the operator would have drawn it, and its colours' similarity to the views."""

    sighting: Sighting
    pose: Pose
    similarity: float

    def others(self, among: list[_Framed]) -> list[_Framed]:
        return [each for each in among if each.pose.overlap(self.pose) < _SAME_OBJECT]


class DetectorRecord:
    """How a detector treats one target."""

    def __init__(self, label: str | None) -> None:
        """`label` is the class of the detection that started the track, if one did."""
        self.labels = Counter([] if label is None else [label])
        # From its box to the target's. A track that it started is framed as it frames.
        self.framing, self._hits = Offset(), 0 if label is None else _FRAMING_HITS
        # By a hypothesis's id, from the filter's box to the reported one. Only that one moves, so
        # the filter learns nothing from a wrong detection.
        self.correction: dict[int, Offset] = {}
        self._crowd, self._counted_at = 0.0, -math.inf

    def corrected(self, pose: Pose, hypothesis: int) -> Pose:
        return offset.apply(pose) if (offset := self.correction.get(hypothesis)) else pose

    def note(self, own: Sighting, target: Pose) -> None:
        self._hits += 1
        self.labels[own.label] += 1
        if self._hits <= _FRAMING_HITS:
            step = Offset.between(self.framed(own, target), target)
            self.framing = self.framing.plus(step, 1 / self._hits)

    def framed(self, sighting: Sighting, target: Pose) -> Pose:
        """As the operator would have drawn it."""
        return self.framing.apply(target.fitted_to(sighting.pose))

    def crowd(self, sightings: list[Sighting], seconds: float, was_seen: bool) -> float:
        """How many others of the target's class it has lately seen at once."""
        # A target that was seen and never detected is of no class that the detector knows.
        is_known = bool(self.labels) or not was_seen
        count = is_known * sum(not self._is_other_class(each) for each in sightings)
        kept = math.exp(min(self._counted_at - seconds, 0) / _CROWD_FADES)
        self._crowd, self._counted_at = max(count - 1, kept * self._crowd), seconds
        return self._crowd

    def observations(
        self,
        sightings: list[Sighting],
        frames: Sequence[Frame],
        then: Moment,
        state: TrackState,
        model: Model,
    ) -> list[Observation]:
        """`frames` run from theirs to the latest."""
        is_sure, target = then.is_sure and state.is_sure, then.estimate.pose
        ranked = self._ranked(
            sightings, frames[0], state, model, _MOST_WHEN_SURE if is_sure else _MOST
        )

        def evidence(of: _Framed) -> Evidence:
            margin = of.similarity - max(
                [_STRANGER, *(each.similarity for each in of.others(ranked))]
            )
            return Evidence(Detected(then.seconds, margin, self._is_other_class(of.sighting)))

        found = []
        if own := next((each for each in ranked if each.sighting.is_own), None):
            found.append(Observation(own.pose, evidence(own), then.hypothesis))
            # Boxes that touch may each hold parts of both.
            if all(own.pose.overlap(each.pose) <= _TOUCHING for each in own.others(ranked)):
                self._correct(then, own.pose)
            if then.is_sure:
                self.note(own.sighting, target)
        if is_sure:
            apart = [each for each in ranked if _are_apart(each.pose, target)]
            found += [Observation(each.pose) for each in apart[:_MOST_DISTRACTORS]]
        elif not (own or state.is_sure):
            # While the reported box has a detection of its own, the others are other people.
            for each in [each for each in ranked if not each.sighting.is_taken][:_MOST_NEW]:
                now = model.locator.follow(frames[1:], each.pose)
                found.append(Observation(now, evidence(each)))
        return found

    def _ranked(
        self, sightings: list[Sighting], frame: Frame, state: TrackState, model: Model, most: int
    ) -> list[_Framed]:
        """The nearest, in the order of their promise."""
        last = state.last_seen
        nearest = sorted(sightings, key=lambda each: abs(each.pose.centre - last.pose.centre))[
            :most
        ]
        if not (poses := [self.framed(each, last.pose) for each in nearest]):
            return []
        compared = compare(describe(frame, poses), model.gallery.own[FIRST:])
        # In sides: how far the target may have got.
        reach = math.inf if last.scene_lost else 1 + 3 * state.time_unseen
        return sorted(
            map(_Framed, nearest, poses, compared[:, :, BANDS].max(axis=1).tolist()),
            key=lambda each: (
                0.15 * math.log1p(last.distance(each.pose.centre) / reach) - each.similarity
            ),
        )

    def _correct(self, then: Moment, detected: Pose) -> None:
        reported = then.estimate.pose
        if self._hits >= _FRAMING_HITS and reported.overlap(detected) < _NOISE:
            before = self.correction.get(then.hypothesis, Offset())
            after = before.plus(Offset.between(reported, detected), _CORRECTION_RATE)
            self.correction = {then.hypothesis: after.within(_LARGEST_CORRECTION)}

    def _is_other_class(self, sighting: Sighting) -> bool:
        return self.labels[sighting.label] < _RARE_CLASS * self.labels.total()


def _are_apart(one: Pose, other: Pose) -> bool:
    return max(one.box.share_in(other.box), other.box.share_in(one.box)) < _PART
