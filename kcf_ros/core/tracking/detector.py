"""A detector's boxes, as observations for one target."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..filter.descriptor import BANDS, USUAL, compare, describe
from ..filter.locator import localize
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
# So many of those become distractors.
_MOST_DISTRACTORS = 4
# Overlaps: from which two detections touch, and are of one object, such as a car that is also a
# truck; and over which the difference from the target's box is more likely the detector's noise.
_TOUCHING, _SAME_OBJECT, _NOISE = 0.1, 0.8, 0.75
# The share of the way that the reported box goes to its detection, and the longest way.
_CORRECTION_RATE, _LARGEST_CORRECTION = 0.55, 0.5
# Boxes with this share of either inside the other may be parts of one object.
_PART = 0.2
# A track in doubt tries its filter on so many of the most promising.
_SHORTLIST = 4
# The similarity that a stranger reaches, and that a lone detection must so beat too.
_STRANGER = 0.5
# What a detection loses in promise for each factor of e in its distance.
_FAR_COST = 0.15


class Sighting(NamedTuple):
    """One box of a detector's message."""

    pose: Pose
    label: str
    # Whether the target was reported on it, or else another target.
    is_own: bool = False
    is_taken: bool = False


class _Framed(NamedTuple):
    """A sighting as the operator would have drawn it, and its similarity to the target."""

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
        ranked = self._ranked(sightings, frames[0], state, model, is_sure)

        def evidence(of: _Framed) -> Evidence:
            margin = of.similarity - max(
                [_STRANGER, *(each.similarity for each in of.others(ranked))]
            )
            return Evidence(Detected(then.seconds, margin, self._is_other_class(of.sighting)))

        found, free = [], [each for each in ranked if not each.sighting.is_taken]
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
        elif not (own or state.is_sure) and free:
            # While the reported box has a detection of its own, the others are other people. And
            # any but the most promising would only be one more chance for a stranger.
            now = model.locator.follow(frames[1:], free[0].pose)
            found.append(Observation(now, evidence(free[0])))
        return found

    def _ranked(
        self,
        sightings: list[Sighting],
        frame: Frame,
        state: TrackState,
        model: Model,
        is_sure: bool,
    ) -> list[_Framed]:
        """The nearest, in the order of their promise. Their similarity is that of their colours,
        to which the shortlist adds the filter's peak.
        """
        last = state.last_seen
        # In sides: how far the target may have got.
        reach = math.inf if last.scene_lost else 1 + 3 * state.time_unseen

        def promise(each: _Framed) -> float:
            return each.similarity - _FAR_COST * math.log1p(last.distance(each.pose.centre) / reach)

        nearest = sorted(sightings, key=lambda each: abs(each.pose.centre - last.pose.centre))
        nearest = nearest[: _MOST_WHEN_SURE if is_sure else _MOST]
        if not (poses := [self.framed(each, last.pose) for each in nearest]):
            return []
        colours = compare(describe(frame, poses), model.gallery.own[USUAL:])[:, :, BANDS]
        framed = map(_Framed, nearest, poses, colours.max(axis=1).tolist())
        ranked = sorted(framed, key=promise, reverse=True)
        if is_sure:
            return ranked
        searches = [(model.locator, each.pose) for each in ranked[:_SHORTLIST]]
        for index, location in enumerate(localize(frame, searches)):
            peak = location.peak / model.locator.perfect_peak
            ranked[index] = ranked[index]._replace(similarity=ranked[index].similarity + peak)
        return sorted(ranked, key=promise, reverse=True)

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
