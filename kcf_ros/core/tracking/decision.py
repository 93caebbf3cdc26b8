"""What is reported. Nothing here has a side effect."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..box import clip
from ..pose import Pose
from .features import Candidate, Situation
from .motion import Motion
from .state import CONFIRMED, SAME_PLACE, Contender, Hypothesis, LastSeen, Status, TrackState

# A wrong return lasts, so it needs so many times the odds that keep a track.
_ACQUIRE_ODDS = 3
# A contender's odds fall to a third in so many seconds. So many sides away it is another thing.
_CONTENDER_FADES, _ELSEWHERE, _MOST_CONTENDERS = 2.0, 1.2, 6
# The best of many places is luckier than the followed one, so it must lead it: by these odds, or
# by this similarity to the views.
_LEAD, _SIMILARITY_LEAD = 3, 0.1
# A runner-up needs this score, and has so many frames to take a seen target's place.
_PROMISING, _PATIENCE = 0.2, 8
# Scores between which continuity is lost; and the seconds in which it returns to a box that is as
# like the gallery's views as the target's are, and to one that falls this far short.
_BROKEN, _WHOLE = 0.4, 0.85
_SOON, _LATE, _UNFAMILIAR = 1.0, 10.0, 0.15


class Scored(NamedTuple):
    candidate: Candidate
    score: float


class Decision(NamedTuple):
    state: TrackState
    best: Candidate


def decide(
    state: TrackState,
    scored: list[Scored],
    min_score: float,
    refined: Callable[[Candidate, float], Pose],
) -> Decision:
    """`refined` gives the best candidate its size, shape and angle, given its score."""
    followed, contenders = state.best.id, _contenders(state, scored)
    scored = [_contested(each, contenders) for each in scored]

    def hits(each: Scored) -> int:
        hypothesis = each.candidate.hypothesis
        may_return = state.status is not Status.LOST or hypothesis.evidence.is_recognised
        situation = each.candidate.situation
        is_kept = situation is Situation.FOLLOWED or (
            situation is Situation.NEARBY and state.status is not Status.TRACKING
        )
        least = min_score if is_kept else acquire_threshold(min_score)
        return hypothesis.hits + 1 if each.score >= least and may_return else 0

    def rank(each: Scored) -> tuple[bool, float]:
        is_followed = each.candidate.hypothesis.id == followed
        if hits(each) >= CONFIRMED:
            # The followed box has been learned, right or wrong, but the views have not.
            return True, each.candidate.features.view_similarity + _SIMILARITY_LEAD * is_followed
        return False, _odds(each.score) * _LEAD**is_followed

    first, *others = sorted(scored, key=rank, reverse=True) if scored[1:] else scored
    best = _updated(first, refined(first.candidate, first.score), hits(first), state)
    hypotheses: tuple[Hypothesis, ...] = (best,)
    if runner_up := next((each for each in others if _is_promising(each, best)), None):
        pose = runner_up.candidate.location.pose
        hypotheses += (_updated(runner_up, pose, min(hits(runner_up), CONFIRMED - 1), state),)

    if best.hits >= CONFIRMED:
        status, last = Status.TRACKING, LastSeen.of(best, state.seconds)
        contenders = [each for each in contenders if each.id != best.id]
    else:
        status = Status.LOST if state.status is Status.LOST else Status.OCCLUDED
        last = state.last_seen._replace(motion=state.last_seen.motion.coasting(state.dt))
    kept = tuple(contenders[:_MOST_CONTENDERS])
    after = state._replace(status=status, hypotheses=hypotheses, last_seen=last, contenders=kept)
    return Decision(after, first.candidate)


def acquire_threshold(min_score: float) -> float:
    return min_score * _ACQUIRE_ODDS / (min_score * _ACQUIRE_ODDS + 1 - min_score)


def _contenders(state: TrackState, scored: list[Scored]) -> list[Contender]:
    if state.is_sure:
        return []
    kept = math.exp(-state.dt / _CONTENDER_FADES)
    every = [each._replace(odds=each.odds * kept) for each in state.contenders] + [
        Contender(_odds(score), candidate.hypothesis.id, candidate.location.pose.centre)
        for candidate, score in scored
        if candidate.situation is not Situation.FOLLOWED and not candidate.is_ambiguous
    ]
    at_its_best = {each.id: each for each in sorted(every, key=lambda each: each.odds)}
    return sorted(at_its_best.values(), key=lambda each: -each.odds)


def _contested(scored: Scored, contenders: list[Contender]) -> Scored:
    """Only one can be the target, so a new box shares its odds with the best one elsewhere."""
    candidate, score = scored
    if candidate.situation is Situation.FOLLOWED:
        return scored
    own, pose = candidate.hypothesis.id, candidate.location.pose
    for odds, id, centre in contenders:
        if id != own and abs(centre - pose.centre) > _ELSEWHERE * pose.side:
            return Scored(candidate, score / (1 + odds * (1 - score)))
    return scored


def _odds(score: float) -> float:
    return score / (1.0001 - score)


def _is_promising(other: Scored, best: Hypothesis) -> bool:
    hypothesis, pose = other.candidate.hypothesis, other.candidate.location.pose
    in_time = best.hits < CONFIRMED or hypothesis.age < _PATIENCE or other.score > best.score
    is_apart = hypothesis.id != best.id and pose.overlap(best.pose) < SAME_PLACE
    return in_time and is_apart and other.score > max(_PROMISING, best.score / 2)


def _updated(scored: Scored, pose: Pose, hits: int, state: TrackState) -> Hypothesis:
    (candidate, score), dt = scored, state.dt
    was = candidate.hypothesis
    motion = Motion(pose.centre)
    if was.age:
        motion = was.motion.updated(pose, was.pose, state.camera, dt, was.age)
    familiar = clip(1 - candidate.shortfall / _UNFAMILIAR, 0, 1)
    regained = dt * (1 / _LATE + familiar / _SOON) if hits >= CONFIRMED else 0
    unbroken = clip((score - _BROKEN) / (_WHOLE - _BROKEN), 0, 1)
    return Hypothesis(
        id=was.id,
        pose=pose,
        motion=motion,
        evidence=was.evidence,
        age=was.age + 1,
        hits=hits,
        score=score,
        continuity=min(was.continuity + regained, unbroken),
        sharpness=candidate.features.sharpness,
        similarity=candidate.features.view_similarity,
    )
