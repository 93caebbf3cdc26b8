"""What is reported, and whether it is learned. Nothing here has a side effect."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..box import Box, clip
from .state import SAME_PLACE, Candidate, Hypothesis, State

# A place is reported from its second passing score in a row.
CONFIRMED = 2
# The best of many places is luckier than the followed one, so it must lead by these odds.
_LEAD = 1.3
# A challenger needs this score, and has so many frames to take a seen target's place.
_PROMISING, _PATIENCE = 0.2, 8
# A reported frame is learned with this power of its score as its weight.
_CAUTION = 8
# While its score stays above this, an unseen best guess is taken to be on the target's course.
_UNBROKEN = 0.3
_MOVE_RATE, _GROWTH_RATE, _COURSE_RATE = 0.4, 0.15, 0.25
# What each frame leaves of an unseen target's course, and of a caller's support.
_COURSE_KEPT, _SUPPORT_KEPT = 0.97, 0.98


class Decision(NamedTuple):
    state: State
    best: Candidate
    # With which the frame is learned.
    weight: float


def decide(
    state: State,
    candidates: list[Candidate],
    scores: list[float],
    min_score: float,
    sized: Callable[[Candidate, float], Box],
) -> Decision:
    """`sized` gives the best candidate's box its size and shape, given its score."""
    ranked = []
    for index, (candidate, score) in enumerate(zip(candidates, scores, strict=True)):
        streak = candidate.hypothesis.streak + 1 if score >= min_score else 0
        odds = score / (1.0001 - score) * (_LEAD if candidate.hypothesis.followed else 1)
        ranked.append((streak >= CONFIRMED, odds, -index, score, streak, candidate))
    (seen, _, _, score, streak, best), *others = sorted(ranked, reverse=True)
    box = sized(best, score)

    challenger = None
    for *_, other_score, other_streak, other in reversed(others):
        rival = other.hypothesis
        in_time = not seen or rival.age < _PATIENCE or other_score > score
        promising = other_score > max(_PROMISING, score / 2)
        if promising and in_time and rival.box.overlap(box) < SAME_PLACE:
            challenger = rival._replace(followed=False, streak=other_streak)

    _, continues, age, _, lowest, sharpness, wake, opinion, support = best.hypothesis
    lowest = score if seen else min(lowest, score)
    support *= _SUPPORT_KEPT
    followed = Hypothesis(box, True, age, streak, lowest, sharpness, wake, opinion, support)
    where = _seen(state, box, continues) if seen else _unseen(state, followed)
    unseen, elsewhere = 0 if seen else state.unseen + 1, _SUPPORT_KEPT * state.support_elsewhere
    after = State(followed, challenger, *where, score, state.age + 1, unseen, elsewhere)
    return Decision(after, best, score**_CAUTION if seen else 0.0)


# The fields of `State` from `last_in_scene` to `growth`.
_Whereabouts = tuple[Box, Box, Box, tuple[float, float], tuple[float, float], float]


def _unseen(state: State, guess: Hypothesis) -> _Whereabouts:
    on_course = guess.box if guess.lowest > _UNBROKEN else state.on_course
    course = _COURSE_KEPT * state.course[0], _COURSE_KEPT * state.course[1]
    return state.last_in_scene, state.last_in_frame, on_course, course, (0.0, 0.0), 0.0


def _seen(state: State, box: Box, continues: bool) -> _Whereabouts:
    if state.unseen or not continues:
        return box, box, box, state.course, (0.0, 0.0), 0.0
    (x, y), (last_x, last_y), (dx, dy) = box.centre, state.last_in_frame.centre, state.move
    move = dx + _MOVE_RATE * (x - last_x - dx), dy + _MOVE_RATE * (y - last_y - dy)
    growth = clip(math.log(box.side / state.last_in_scene.side), -0.08, 0.08)
    # An alpha-beta filter, which starts as a straight line through all frames.
    alpha = max(_COURSE_RATE, 2 / (state.age + 2))
    beta, (on_x, on_y) = alpha**2 / (2 - alpha), state.on_course.centre
    course = state.course[0] + beta * (x - on_x), state.course[1] + beta * (y - on_y)
    on_course = box.moved((1 - alpha) * (on_x - x), (1 - alpha) * (on_y - y))
    return box, box, on_course, course, move, state.growth + _GROWTH_RATE * (growth - state.growth)
