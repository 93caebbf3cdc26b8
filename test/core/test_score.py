"""The score, and the decision that rests on it."""

import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.pose import Pose
from kcf_ros.core.recognition.gallery import FIRST
from kcf_ros.core.tracking.confidence import Confidence
from kcf_ros.core.tracking.decision import Scored, decide
from kcf_ros.core.tracking.evidence import EvidenceFeatures
from kcf_ros.core.tracking.features import Features, Situation
from kcf_ros.core.tracking.motion import Motion
from kcf_ros.core.tracking.signs import signs_of
from kcf_ros.core.tracking.types import Detected, Evidence, Hypothesis, Status, TrackState, Vouched
from kcf_ros.weights import fitted
from testbed.episodes import Episode
from testbed.stage import Stage, walk

BOXES = walk(45, Box(100, 90, 48, 40), 1, 0.3)
FRAMES = Stage().frames(BOXES)
HERE, THERE = Pose.of(BOXES[0]), Pose.of(BOXES[0].moved(120, 0))
START = TrackState.seen_at(HERE, 0.0)._replace(dt=1 / 30)
MEASURED = Tracker(FRAMES[0], BOXES[0]).track.decision.best


def candidate(hypothesis):
    return MEASURED._replace(
        hypothesis=hypothesis, location=MEASURED.location._replace(pose=hypothesis.pose)
    )


def step(state, least, *pairs):
    scored = [Scored(candidate(hypothesis), score, score) for hypothesis, score in pairs]
    return decide(state, scored, least, lambda best, _: best.hypothesis.pose)


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0, 1))
def test_a_box_is_reported_and_learned_from_its_second_passing_score_in_a_row(scores, least):
    state = START
    for before, score in itertools.pairwise([1.0, *scores]):
        state, _, weight = step(state, least, (state.best, score))
        assert (state.status is Status.TRACKING) == (min(before, score) >= least)
        assert state.status is Status.TRACKING or not weight


def test_a_better_hypothesis_takes_over_only_once_it_is_confirmed_and_is_then_provisional():
    other = Hypothesis(1, THERE, Motion(THERE.centre))
    state = step(START, 0.7, (START.best, 0.8), (other, 0.99)).state
    assert [each.pose for each in state.hypotheses] == [HERE, THERE]
    state = step(state, 0.7, (state.best, 0.8), (state.hypotheses[1], 0.99)).state
    assert (state.best.pose, state.status, state.is_sure) == (THERE, Status.TRACKING, False)


@given(st.lists(st.floats(0, 1), max_size=10))
def test_no_score_by_colour_ends_lost(scores):
    state = START._replace(status=Status.LOST)
    for score in scores:
        state = step(state, 0.7, (state.best, score)).state
        assert state.status is Status.LOST


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-5, 5))
def test_the_score_is_a_product_of_logistics_and_a_caller_adds_to_its_log_odds(
    peak, haste, vouched
):
    weights = {
        "appearance": {"peak_change": 1.5, "detected": 0.7, "bias": 0.2},
        "identity": {"haste": -2, "bias": 1},
        "returning": {"peak_change": 0.4, "bias": -1},
    }
    evidence = Evidence(detected=Detected(0.0, is_hit=True), vouched=Vouched(0.0, vouched))
    scored = candidate(START.best._replace(evidence=evidence, continuity=0.0))
    scored = scored._replace(features=scored.features._replace(peak_change=peak, haste=haste))
    sums = np.array([1.5 * peak + 0.2, 1 - 2 * haste])
    unaided, aided = (
        np.prod(1 / (1 + np.exp(-logits))) for logits in (sums, sums + np.array((0.7, 0)))
    )
    expected = 1 / (1 + (1 / aided - 1) * np.exp(-vouched))
    assert Confidence(weights)(scored, 0.0) == pytest.approx((expected, unaided))
    returning = scored._replace(situation=Situation.RETURNING)
    assert Confidence(weights)(returning, 0.0)[1] == pytest.approx(1 / (1 + np.exp(1 - 0.4 * peak)))


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 12), st.integers(0, 3))
@example(0.08, 0.08, 3, 3)
def test_nothing_is_reported_below_min_score_and_nothing_else_learned(least, later, closing, edge):
    episode = Episode(FRAMES, np.array(BOXES))
    episode.cover(25, 8, Stage(seed=5).background, closing, edge)
    tracker = Tracker(FRAMES[0], BOXES[0], TrackerConfig(min_score=least))
    for index in range(1, episode.length):
        if index == 14 + closing:
            tracker.reconfigure(TrackerConfig(min_score=later))
        before = tracker.track.model.gallery.templates.copy()
        found = tracker.update(episode.frame(index))
        assert not found.visible or found.score >= tracker.config.min_score
        after = tracker.track.model.gallery.templates
        if not found.visible and not np.array_equal(after, before):
            # It may only be taught its first view again, which brings the others nearer to that.
            was, now = (np.linalg.norm(each - before[FIRST], axis=1) for each in (before, after))
            assert (now[:FIRST] < was[:FIRST]).all() and now[FIRST] == 0


def test_answering_and_then_learning_is_one_update():
    whole, split = Tracker(FRAMES[0], BOXES[0]), Tracker(FRAMES[0], BOXES[0])
    for frame in FRAMES[1:20] + [Stage().background] * 8 + FRAMES[20:]:
        assert split.answer(frame) == whole.update(frame)
        split.learn()
        split.assess(frame, (10, 10, 40, 40))


def test_the_stored_weights_are_of_just_the_declared_features_and_keep_their_signs():
    for factor, declared in signs_of(Features, EvidenceFeatures).items():
        weights, signs = fitted()["confidence"][factor], declared | {"bias": 0}
        assert weights.keys() == signs.keys()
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
