"""What is reported, and how much of it is learned. Nothing here has a side effect."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..box import clip
from ..pose import Pose
from .evidence import is_recognised
from .features import Candidate
from .motion import Motion
from .types import CONFIRMED, SAME_PLACE, SURE, Hypothesis, LastSeen, Status, TrackState
from .tune import T

# The best of many places is luckier than the followed one, so it must lead by these odds.
_LEAD, _SAY_OF_VIEWS = 1.3, T("say", 20.)
# A runner-up needs this score, and has so many frames to take a seen target's place.
_PROMISING, _PATIENCE, _MOST_RUNNERS_UP = T("promising", 0.2), 8, T("runners", 1)
# A reported frame is learned with this power of its score as its weight.
_CAUTION = T("caution", 8.)
# While its score stays above this, an unseen hypothesis is taken to be on the target's course.
_UNBROKEN = 0.3
# Scores between which continuity is lost; and the seconds in which it returns to a box that is as
# like the gallery's views as the target's are, and to one that is not.
_BROKEN, _WHOLE = 0.4, T("whole", 0.85)
_FORGETTING = 0.15
_SOON, _LATE = T("soon", 1.0), 10.0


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
        odds = (each.score + 1e-9) / (1.0001 - each.score) * (_LEAD if is_followed else 1)
        if hits(each) < CONFIRMED:
            return False, odds
        # The followed box has been learned, right or wrong, and scores the better for it. So among
        # those that pass, the views have their say too.
        return True, math.log(odds) + _SAY_OF_VIEWS * each.candidate.similarity

    first, *others = sorted(scored, key=rank, reverse=True) if scored[1:] else scored
    seen, score = hits(first) >= CONFIRMED, first.score
    best = _updated(first, refined(first.candidate, score), hits(first), state)
    hypotheses = [best]
    for each in others:
        rival, pose = each.candidate.hypothesis, each.candidate.location.pose
        in_time = not seen or rival.age < _PATIENCE or each.score > score
        promising = in_time and each.score > max(_PROMISING, score / 2)
        is_new = all(rival.id != kept.id and pose.overlap(kept.pose) < SAME_PLACE for kept in hypotheses)
        if promising and is_new and len(hypotheses) <= _MOST_RUNNERS_UP:
            hypotheses.append(_updated(each, pose, min(hits(each), CONFIRMED - 1), state))

    last = state.last_seen
    if seen:
        status, last = Status.TRACKING, LastSeen(state.seconds, best.pose, best.pose, best.motion)
    else:
        status = Status.LOST if state.status is Status.LOST else Status.OCCLUDED
        course = last.motion.coasting(state.dt)
        if best.lowest > _UNBROKEN:
            course = course._replace(position=best.pose.centre)
        last = last._replace(motion=course)
    sure, runner_up = last, 0.0
    if not (seen and best.continuity >= SURE):
        sure = state.last_sure._replace(motion=state.last_sure.motion.coasting(state.dt))
        apart = (e.candidate for e in others if e.candidate.location.pose.overlap(best.pose) < 0.1)
        runner_up = max([state.runner_up - _FORGETTING * state.dt, *(e.baselines.views for e in apart)])
        runner_up *= best.id == followed
    after = TrackState(
        state.seconds, status, tuple(hypotheses), last, sure, state.camera, state.dt, state.elsewhere, runner_up
    )
    # A view that had to be pointed out from outside is new, and is learned the faster.
    weight = score**_CAUTION * (1 + T("taught", 10.) * max(score - first.unaided, 0)) if seen else 0.0
    return Decision(after, first.candidate, weight)


def _updated(scored: Scored, pose: Pose, hits: int, state: TrackState) -> Hypothesis:
    (candidate, score, _), dt = scored, state.dt
    was = candidate.hypothesis
    motion = Motion(pose.centre)
    if was.age and score > _UNBROKEN:
        motion = was.motion.updated(pose, was.pose, state.camera, dt, was.age)
    familiar = clip(1 + candidate.features.mean_similarity / 0.15, 0, 1)
    detected = was.evidence.detected
    if candidate.features.outmatched > 0 or (detected and (detected.misses > 0.7 or detected.lead < 0)):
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
        continuity=min(was.continuity + regained, clip((score - _BROKEN) / (_WHOLE - _BROKEN), 0, 1)),
        sharpness=candidate.sharpness,
        similarity=candidate.similarity,
        correction=was.correction,
        evidence=was.evidence,
    )
