"""What is reported, and how much of it is learned. Nothing here has a side effect."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..box import clip
from ..pose import Pose
from .evidence import is_recognised
from .features import Candidate, Situation
from .motion import Motion
from .types import CONFIRMED, SAME_PLACE, SURE, Hypothesis, LastSeen, Status, TrackState

# The best of many places is luckier than the followed one, so it must lead it: by these odds, or
# by this similarity to the views.
_LEAD, _SIMILARITY_LEAD = 3, 0.1
# A wrong return lasts, so it needs so many times the odds that keep a track.
_ACQUIRE_ODDS = 2.5
# A runner-up needs this score, and has so many frames to take a seen target's place.
_PROMISING, _PATIENCE = 0.2, 8
# A reported frame is learned with this power of its score as its weight.
_CAUTION = 4.0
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
# A filter with such a peak on a thing so unlike the views has learned that thing.
_LEARNED_PEAK, _NOTHING_ALIKE = 0.7, 0.15


class Scored(NamedTuple):
    candidate: Candidate
    score: float


class Decision(NamedTuple):
    state: TrackState
    best: Candidate
    # With which the frame is learned.
    weight: float
    # Whether the filter has learned something else, and must be taught the first view again.
    is_mislearned: bool = False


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
        is_return = each.candidate.situation is Situation.RETURNING
        least = acquire_threshold(min_score) if is_return else min_score
        return hypothesis.hits + 1 if each.score >= least and may_return else 0

    def rank(each: Scored) -> tuple[bool, float]:
        is_followed = each.candidate.hypothesis.id == followed
        if hits(each) >= CONFIRMED:
            # The followed box has been learned, right or wrong, but the views have not.
            return True, each.candidate.similarity + _SIMILARITY_LEAD * is_followed
        return False, each.score / (1.0001 - each.score) * _LEAD**is_followed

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
    is_sure = seen and best.continuity >= SURE
    after = state._replace(
        status=status,
        hypotheses=hypotheses,
        last_seen=_last_seen(state, best),
        runner_up=0.0 if is_sure else _runner_up_similarity(state, best, others),
    )
    if seen:
        return Decision(after, first.candidate, learning_weight(score))
    return Decision(after, first.candidate, 0.0, any(map(_is_mislearned, scored)))


def learning_weight(score: float) -> float:
    return score**_CAUTION


def acquire_threshold(min_score: float) -> float:
    return min_score * _ACQUIRE_ODDS / (min_score * _ACQUIRE_ODDS + 1 - min_score)


def _is_mislearned(scored: Scored) -> bool:
    candidate = scored.candidate
    return candidate.baselines.peak > _LEARNED_PEAK and candidate.similarity < _NOTHING_ALIKE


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


def _runner_up_similarity(state: TrackState, best: Hypothesis, others: list[Scored]) -> float:
    # The earlier one may be the very thing that is now the best.
    earlier = state.runner_up - _FORGETTING * state.dt if best.id == state.best.id else 0.0
    apart = (
        each.candidate for each in others if each.candidate.location.pose.overlap(best.pose) < 0.1
    )
    return max([earlier, 0.0, *(each.baselines.views for each in apart)])


def _updated(scored: Scored, pose: Pose, hits: int, state: TrackState) -> Hypothesis:
    (candidate, score), dt = scored, state.dt
    was = candidate.hypothesis
    motion = Motion(pose.centre)
    if was.age and score > _UNBROKEN:
        motion = was.motion.updated(pose, was.pose, state.camera, dt, was.age)
    familiar, detected = clip(1 - candidate.shortfall / _UNFAMILIAR, 0, 1), was.evidence.detected
    if detected and (detected.misses > _MISSED or detected.margin < 0):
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
