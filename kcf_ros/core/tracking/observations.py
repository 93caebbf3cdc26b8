"""What the search, a detector, the networks and the caller do to a state. All of it is pure."""

from __future__ import annotations

from typing import NamedTuple

from ..pose import Offset, Pose
from .evidence import NO_EVIDENCE, Evidence, Vouched
from .state import CONFIRMED, SAME_BOX, SAME_PLACE, Hypothesis, LastSeen, Status, TrackState

_MOST_HYPOTHESES = 5


class Observation(NamedTuple):
    pose: Pose
    evidence: Evidence = NO_EVIDENCE
    # The id of the hypothesis that it is about, if that is known. The network also
    # moves that one's box by `lead`, which is as good on a later frame as on the source's own.
    about: int | None = None
    lead: Offset | None = None


def observed(state: TrackState, found: Observation) -> TrackState:
    """It is evidence on its hypothesis. Without one it starts another, unless the track is sure."""
    own = next((each for each in state.hypotheses if each.id == found.about), None)
    if not own:
        if state.is_sure:
            return state
        own = max(state.hypotheses, key=lambda each: each.pose.overlap(found.pose))
        if own.pose.overlap(found.pose) < SAME_BOX:
            has_room = len(state.hypotheses) < _MOST_HYPOTHESES
            return state.with_hypothesis(found.pose, found.evidence) if has_room else state
    hypotheses = (_informed(own, found) if each is own else each for each in state.hypotheses)
    return state._replace(hypotheses=tuple(hypotheses))


def moved(state: TrackState, pose: Pose) -> TrackState:
    """The caller's word is taken as certain."""
    best = state.best
    if pose.overlap(best.pose) < SAME_PLACE or state.status is not Status.TRACKING:
        state = state.with_hypothesis(pose)
        best = state.hypotheses[-1]._replace(hits=CONFIRMED, score=1.0, continuity=1.0)
    best = best._replace(pose=pose, motion=best.motion._replace(position=pose.centre))
    last = LastSeen.of(best, state.seconds)
    return state._replace(status=Status.TRACKING, hypotheses=(best,), last_seen=last)


def vouched(state: TrackState, about: int, own: Vouched, elsewhere: Vouched) -> TrackState:
    """The caller's word is on every hypothesis, and on those to come."""
    hypotheses = tuple(
        each._replace(
            evidence=each.evidence._replace(vouched=own if each.id == about else elsewhere)
        )
        for each in state.hypotheses
    )
    return state._replace(hypotheses=hypotheses, elsewhere=Evidence(vouched=elsewhere))


def _informed(hypothesis: Hypothesis, found: Observation) -> Hypothesis:
    pose = found.lead.apply(hypothesis.pose) if found.lead else hypothesis.pose
    return hypothesis._replace(pose=pose, evidence=hypothesis.evidence.updated(found.evidence))
