"""What is reported, and how much of it is learned. Nothing here has a side effect."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..box import clip
from ..filter.learning import TAUGHT
from ..pose import Pose
from .evidence import is_recognised
from .features import Candidate
from .motion import Motion
from .types import CONFIRMED, SAME_PLACE, SURE, Hypothesis, LastSeen, Status, TrackState

# The best of many places is luckier than the followed one, so it must lead by these odds.
_LEAD = 1.3
# Between two that pass, no score counts as more than the first; similarity has this weight.
_AMPLE, _SAY_OF_VIEWS = 0.95, 20.0
# A runner-up needs this score, and has so many frames to take a seen target's place.
_PROMISING, _PATIENCE = 0.2, 8
# A reported frame is learned with this power of its score as its weight.
_CAUTION = 8.0
# While its score stays above this, an unseen hypothesis is taken to be on the target's course.
_UNBROKEN = 0.3
# Scores between which continuity is lost; and the seconds in which it returns to a box that is as
# like the gallery's views as the target's are, and to one that is not.
_BROKEN, _WHOLE = 0.4, 0.85
_SOON, _LATE = 1.0, 10.0
# A box is not like them if it falls this far short, or if the detector misses it by these log-odds
# or has a liker one.
_UNFAMILIAR, _MISSED = 0.15, 0.7
# What the runner-up's similarity loses in a second.
_FORGETTING = 0.15


class Scored(NamedTuple):
    candidate: Candidate
    score: float
    # By the frame alone.
    unaided: float


class Decision(NamedTuple):
    state: TrackState
    best: Candidate
    # With which the frame is learned.
    weight: float


def decide(
    state: TrackState,
    scored: list[Scored],
    min_score: float,
    refined: Callable[[Candidate, float], Pose],
) -> Decision:
    """`refined` gives the best candidate its size, shape and angle, given its score."""
    followed = state.best.id

    def hits(each: Scored) -> int:
        hypothesis = each.candidate.hypothesis
        may_return = state.status is not Status.LOST or is_recognised(hypothesis)
        return hypothesis.hits + 1 if each.score >= min_score and may_return else 0

    def rank(each: Scored) -> tuple[bool, float]:
        is_followed = each.candidate.hypothesis.id == followed
        lead = math.log(_LEAD) * is_followed
        if hits(each) < CONFIRMED:
            return False, _logit(each.score) + lead
        # The followed box has been learned, right or wrong, and scores the better for it. So among
        # those that pass, the views have the most say.
        by_views = _SAY_OF_VIEWS * each.candidate.similarity
        return True, _logit(min(each.score, _AMPLE)) + lead + by_views

    first, *others = sorted(scored, key=rank, reverse=True) if scored[1:] else scored
    seen, score = hits(first) >= CONFIRMED, first.score
    best = _updated(first, refined(first.candidate, score), hits(first), state)
    runner_up = next((each for each in others if _is_promising(each, best)), None)
    hypotheses: tuple[Hypothesis, ...] = (best,)
    if runner_up:
        pose = runner_up.candidate.location.pose
        hypotheses += (_updated(runner_up, pose, min(hits(runner_up), CONFIRMED - 1), state),)

    status = (
        Status.TRACKING if seen else Status.LOST if state.status is Status.LOST else Status.OCCLUDED
    )
    last_seen = last_sure = _last_seen(state, best)
    likest_other = 0.0
    if not (seen and best.continuity >= SURE):
        last_sure = state.last_sure._replace(motion=state.last_sure.motion.coasting(state.dt))
        likest_other = _likest_other(state, best, others)
    after = state._replace(
        status=status,
        hypotheses=hypotheses,
        last_seen=last_seen,
        last_sure=last_sure,
        runner_up=likest_other,
    )
    # A view that had to be pointed out from outside is new, and is learned the faster.
    weight = score**_CAUTION * (1 + TAUGHT * max(score - first.unaided, 0)) if seen else 0.0
    return Decision(after, first.candidate, weight)


def _logit(score: float) -> float:
    return math.log((score + 1e-9) / (1.0001 - score))


def _is_promising(other: Scored, best: Hypothesis) -> bool:
    hypothesis, pose = other.candidate.hypothesis, other.candidate.location.pose
    in_time = best.hits < CONFIRMED or hypothesis.age < _PATIENCE or other.score > best.score
    is_apart = hypothesis.id != best.id and pose.overlap(best.pose) < SAME_PLACE
    return in_time and is_apart and other.score > max(_PROMISING, best.score / 2)


def _last_seen(state: TrackState, best: Hypothesis) -> LastSeen:
    if best.hits >= CONFIRMED:
        return LastSeen(state.seconds, best.pose, best.pose, best.motion)
    course = state.last_seen.motion.coasting(state.dt)
    if best.lowest > _UNBROKEN:
        course = course._replace(position=best.pose.centre)
    return state.last_seen._replace(motion=course)


def _likest_other(state: TrackState, best: Hypothesis, others: list[Scored]) -> float:
    # The earlier one may be the very thing that is now the best.
    earlier = state.runner_up - _FORGETTING * state.dt if best.id == state.best.id else 0.0
    apart = (
        each.candidate for each in others if each.candidate.location.pose.overlap(best.pose) < 0.1
    )
    return max([earlier, 0.0, *(each.baselines.views for each in apart)])


def _updated(scored: Scored, pose: Pose, hits: int, state: TrackState) -> Hypothesis:
    (candidate, score, _), dt = scored, state.dt
    was = candidate.hypothesis
    motion = Motion(pose.centre)
    if was.age and score > _UNBROKEN:
        motion = was.motion.updated(pose, was.pose, state.camera, dt, was.age)
    familiar, detected = clip(1 - candidate.shortfall / _UNFAMILIAR, 0, 1), was.evidence.detected
    if detected and (detected.misses > _MISSED or detected.lead < 0):
        familiar = 0
    regained = dt * (1 / _LATE + familiar / _SOON) if hits >= CONFIRMED else 0
    return Hypothesis(
        id=was.id,
        pose=pose,
        motion=motion,
        age=was.age + 1,
        hits=hits,
        score=score,
        lowest=score if hits >= CONFIRMED else min(was.lowest, score),
        continuity=min(
            was.continuity + regained, clip((score - _BROKEN) / (_WHOLE - _BROKEN), 0, 1)
        ),
        sharpness=candidate.features.sharpness,
        similarity=candidate.similarity,
        correction=was.correction,
        evidence=was.evidence,
    )
