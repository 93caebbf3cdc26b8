"""The one path of all observations. Each is matched on its own frame. Then it is evidence on a
hypothesis; or else a distractor, if the track is sure; or else a new hypothesis.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..frame import Frame
from ..pose import Pose
from .appearance import Model
from .association import Testimony, match
from .detector import DetectorRecord
from .motion import Motion
from .past import Past, carried_through
from .types import (
    CONFIRMED,
    SAME_PLACE,
    Hypothesis,
    LastSeen,
    Observation,
    Scan,
    Source,
    Status,
    TrackState,
)

# Of a scan's unmatched observations, so many are kept as distractors, or as hypotheses.
_MOST_OTHERS, _MOST_NEW, _MOST_HYPOTHESES = 4, 2, 5
# Boxes with this share of either inside the other may be parts of one object.
_PART = 0.2
# An embedding under this similarity is nobody's, and not worth a hypothesis.
_RECOGNISABLE = 0.3


class Outcome(NamedTuple):
    # The observation that is the reported target, if one is; and the likest that are not.
    target: Observation | None = None
    others: Sequence[Observation] = ()


class Observer:
    def __init__(
        self, past: Past, model: Model, detector: DetectorRecord, ids: Iterator[int]
    ) -> None:
        self._past, self._model, self._detector, self._ids = past, model, detector, ids

    def take(self, scan: Scan, frames: Sequence[Frame]) -> Outcome:
        """`frames` run from the scan's to the latest. Without them, a box moves with the scene."""
        if not (states := self._past.since(scan.seconds)):
            return Outcome()
        then, gallery = self._past.at(scan.seconds, states[0]), self._model.gallery
        if scan.source is Source.MOVE:
            self._move(scan.observations[0], frames)
            return Outcome()
        if scan.source is Source.DETECTOR:
            framed = self._detector.framed(scan.observations, frames[0], then, gallery)
            scan = scan._replace(observations=framed)

        matches, testimony = (
            match(then.hypotheses, scan.observations),
            Testimony(scan, gallery, self._detector),
        )
        state = _with_evidence(states[-1], then, testimony, matches, scan.source)
        self._past.amend(state)
        is_unbroken = then.status is Status.TRACKING and then.best.id == state.best.id
        target = matches.get(then.best.id) if is_unbroken else None
        if scan.source is Source.DETECTOR and is_unbroken and then.best.continuity > 0.5:
            self._detector.note(then.best.reported_pose, target)

        matched = [id(matches[each.id]) for each in state.hypotheses if each.id in matches]
        others = [each for each in scan.observations if id(each) not in matched][:_MOST_OTHERS]
        if is_unbroken and then.is_sure and state.is_sure:
            others = [each for each in others if _are_apart(each.pose, then.best.reported_pose)]
            self._remember(target, others, frames, states)
        elif not (target and scan.source is Source.DETECTOR):
            # While the reported box has a detection of its own, the others are other people.
            others = [each for each in others if not each.taken]
            self._spawn(others, testimony, frames, states)
        return Outcome(target, others)

    def _remember(
        self,
        target: Observation | None,
        others: list[Observation],
        frames: Sequence[Frame],
        states: list[TrackState],
    ) -> None:
        model, best = self._model, states[-1].best.pose
        if target and target.embedding is not None:
            model.gallery.embeddings.add_view(target.embedding)
        for other in others:
            if other.embedding is not None:
                model.gallery.embeddings.add_other(other.embedding, is_known=True)
            elif other.descriptor is not None:
                model.note_distractor(carried_through(other.pose, states), other.descriptor, best)
            elif frames:
                model.note_distractor(*model.settled(frames[-1], other.pose), best)

    def _spawn(
        self,
        others: list[Observation],
        testimony: Testimony,
        frames: Sequence[Frame],
        states: list[TrackState],
    ) -> None:
        embeddings, new = self._model.gallery.embeddings, []
        for other in others:
            if (
                other.embedding is None
                or embeddings.recognise(other.embedding).similarity > _RECOGNISABLE
            ):
                new.append(testimony.on(self.hypothesis_at(other.pose), other.pose, other))
        if not (new := new[:_MOST_NEW]):
            return
        if ago := len(states) - 1:
            # So that a later scan of the same frame finds them.
            self._past.amend(states[0]._replace(hypotheses=(*states[0].hypotheses, *new)), ago)
        state = self._past.latest
        new = [each._replace(pose=self._carried(each.pose, frames, states)) for each in new]
        self._past.amend(state._replace(hypotheses=(*state.hypotheses, *new)[:_MOST_HYPOTHESES]))

    def hypothesis_at(self, pose: Pose) -> Hypothesis:
        elsewhere = self._past.latest.elsewhere
        return Hypothesis(next(self._ids), pose, Motion(pose.centre), evidence=elsewhere)

    def _carried(self, pose: Pose, frames: Sequence[Frame], states: list[TrackState]) -> Pose:
        if frames[1:]:
            return self._model.locator.follow(frames[1:], pose)
        return carried_through(pose, states)

    def _move(self, moved: Observation, frames: Sequence[Frame]) -> None:
        """The caller's word is taken as certain."""
        state = self._past.latest
        best, pose = state.best, state.best.pose.fitted_to(moved.pose)
        if moved.teach:
            self._model.teach(frames[0], pose)
        pose = self._carried(pose, frames, [])
        if pose.overlap(best.pose) < SAME_PLACE or state.status is not Status.TRACKING:
            best = self.hypothesis_at(pose)._replace(hits=CONFIRMED - 1, score=1.0, continuity=1.0)
        motion = best.motion._replace(position=pose.centre)
        best, last = (
            best._replace(pose=pose, motion=motion, correction=None),
            LastSeen(state.seconds, pose, pose, motion),
        )
        self._past.amend(
            state._replace(
                status=Status.TRACKING, hypotheses=(best,), last_seen=last, last_sure=last
            )
        )


def _with_evidence(
    state: TrackState,
    then: TrackState,
    testimony: Testimony,
    matches: dict[int, Observation],
    source: Source,
) -> TrackState:
    poses = {each.id: each.reported_pose for each in then.hypotheses}
    # One that is younger than the frame has missed nothing, but the caller's word is on all.
    hypotheses = tuple(
        testimony.on(each, poses.get(each.id, each.pose), matches.get(each.id))
        if each.id in poses or source is Source.VOUCH
        else each
        for each in state.hypotheses
    )
    elsewhere = state.elsewhere
    if source is Source.DETECTOR:
        elsewhere = elsewhere._replace(detected=None)
    elsewhere = testimony.on_any_place(elsewhere)
    return state._replace(hypotheses=hypotheses, elsewhere=elsewhere)


def _are_apart(one: Pose, other: Pose) -> bool:
    return max(one.box.share_in(other.box), other.box.share_in(one.box)) < _PART
