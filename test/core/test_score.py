"""The score, and the decision that rests on it."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.pursuit.cues import INPUTS
from kcf_ros.core.pursuit.decision import decide
from kcf_ros.core.pursuit.score import FACTORS, Score
from kcf_ros.core.pursuit.state import Candidate, Hypothesis, State
from kcf_ros.tracker import fitted
from testbed.episodes import Episode
from testbed.stage import Stage, walk

BOXES = walk(45, Box(100, 90, 48, 40), 1, 0.3)
FRAMES = Stage().frames(BOXES)
HERE, THERE = BOXES[0], BOXES[0].moved(120, 0)
START = State(Hypothesis(HERE, True, 9, 9), None, HERE, HERE, HERE)


def step(state, least, *scored):
    candidates = [Candidate(place, *[None] * 5) for place, _ in scored]
    scores = [score for _, score in scored]
    return decide(state, candidates, scores, least, lambda best, _: best.hypothesis.box)


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0, 1))
def test_a_place_is_reported_and_learned_from_its_second_passing_score_in_a_row(scores, least):
    state = START
    for before, score in itertools.pairwise([1.0, *scores]):
        state, _, weight = step(state, least, (state.followed, score))
        assert (not state.unseen) == (min(before, score) >= least)
        assert not (state.unseen and weight)


def test_a_better_place_takes_over_only_once_it_is_confirmed():
    state = step(START, 0.7, (START.followed, 0.8), (Hypothesis(THERE), 0.99)).state
    assert (state.followed.box, state.unseen, state.challenger.box) == (HERE, 0, THERE)
    state = step(state, 0.7, (state.followed, 0.8), (state.challenger, 0.99)).state
    assert (state.followed.box, state.unseen) == (THERE, 0)


@given(st.lists(st.floats(-2, 2), min_size=len(INPUTS), max_size=len(INPUTS)), st.floats(-5, 5))
def test_the_score_is_a_product_of_logistics_and_support_adds_to_its_log_odds(inputs, support):
    weights = {"a": {"peak": 1.5, "speed": -1, "bias": 0.2}, "b": {"distance": -2, "bias": 1}}
    row = dict(zip(INPUTS, inputs, strict=True))
    sums = 1.5 * row["peak"] - row["speed"] + 0.2, 1 - 2 * row["distance"]
    inputs[-1] = 0
    plain = np.prod(1 / (1 + np.exp(np.negative(sums))))
    expected = 1 / (1 + (1 / plain - 1) * np.exp(-support))
    assert Score(weights)(inputs, support) == pytest.approx(expected)


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 12), st.integers(0, 3))
def test_nothing_is_reported_below_min_score_and_nothing_else_learned(least, later, closing, edge):
    episode = Episode(FRAMES, np.array(BOXES))
    episode.cover(25, 8, Stage(seed=5).background, closing, edge)
    tracker = Tracker(FRAMES[0], BOXES[0], TrackerConfig(min_score=least))
    for index in range(1, episode.length):
        if index == 14 + closing:
            tracker.reconfigure(TrackerConfig(min_score=later))
        before = tracker.loop.model.templates.copy()
        found = tracker.update(episode.frame(index))
        assert not found.visible or found.score >= tracker.config.min_score
        assert found.visible or np.array_equal(tracker.loop.model.templates, before)


def test_answering_and_then_learning_is_one_update():
    whole, split = Tracker(FRAMES[0], BOXES[0]), Tracker(FRAMES[0], BOXES[0])
    for frame in FRAMES[1:20] + [Stage().background] * 8 + FRAMES[20:]:
        assert split.answer(frame) == whole.update(frame)
        split.learn()
        split.assess(frame, (10, 10, 40, 40))


@pytest.mark.parametrize("preset", ["robust", "assisted"])
def test_the_stored_weights_are_of_known_inputs_and_keep_their_signs(preset):
    for factor, signs in FACTORS.items():
        weights = dict(fitted()[preset][factor])
        del weights["bias"]
        assert all(weight * signs[name] >= 0 for name, weight in weights.items())


def test_a_caller_can_refute_a_place_for_a_while():
    tracker = Tracker(FRAMES[0], BOXES[0])
    tracker.vouch(-15, -15)
    seen = [tracker.update(FRAMES[0]).visible for _ in range(200)]
    assert not any(seen[:10]) and seen[-1]


def test_a_caller_can_move_the_filter_to_a_twin_through_later_frames():
    twins = walk(6, Box(200, 150, 48, 40), 9, 0)
    frames = [Stage().frame(BOXES[0], twin) for twin in twins]
    tracker = Tracker(frames[0], BOXES[0])
    for frame in frames[1:5]:
        tracker.update(frame)
    tracker.move(frames[:5], twins[0])
    tracker.vouch(4)
    found = tracker.update(frames[5])
    assert found.visible and found.box.overlap(twins[5]) > 0.8
