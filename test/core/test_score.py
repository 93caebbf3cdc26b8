"""The score, and the decision that rests on it."""

import itertools

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from fitting.features import PARTS, SIGNS
from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracking.confidence import Confidence
from kcf_ros.core.tracking.decision import Scored, decide
from kcf_ros.core.tracking.evidence import Evidence, EvidenceFeatures, Verified, Vouched
from kcf_ros.core.tracking.features import Situation
from kcf_ros.core.tracking.motion import Motion
from kcf_ros.core.tracking.state import Hypothesis, Status, TrackState
from kcf_ros.weights import fitted
from testbed.episodes import Episode
from testbed.stage import Stage, walk

BOXES = walk(45, Box(100, 90, 48, 40), 1, 0.3)
FRAMES = Stage().frames(BOXES)
HERE, THERE = Pose.of(BOXES[0]), Pose.of(BOXES[0].moved(120, 0))
START = TrackState.seen_at(HERE, 0.0)._replace(dt=1 / 30)
MEASURED = Tracker(FRAMES[0], BOXES[0]).track.chosen


AWAY = TrackState.never_seen(HERE, 0.0)._replace(dt=1 / 30)


def candidate(hypothesis, situation=Situation.FOLLOWED):
    return MEASURED._replace(
        hypothesis=hypothesis,
        location=MEASURED.location._replace(pose=hypothesis.pose),
        situation=situation,
        features=MEASURED.features._replace(
            view_similarity=0.9 if hypothesis.pose == THERE else 0.6
        ),
    )


def step(state, least, *pairs, situation=Situation.FOLLOWED):
    scored = [Scored(candidate(hypothesis, situation), score) for hypothesis, score in pairs]
    return decide(state, scored, least, lambda best, _: best.hypothesis.pose)


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0, 1))
def test_a_box_is_reported_from_its_second_passing_score_in_a_row(scores, least):
    state = START
    for before, score in itertools.pairwise([1.0, *scores]):
        state = step(state, least, (state.best, score)).state
        assert (state.status is Status.TRACKING) == (min(before, score) >= least)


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


def regressions(**changed):
    return {each.value: changed.get(each.value, {"bias": 100}) for each in Situation}


@given(st.floats(-2, 2), st.floats(-2, 2), st.floats(-5, 5))
def test_the_score_is_a_logistic_regression_and_a_caller_adds_to_it(peak, speed, vouched):
    weights = regressions(
        followed={"peak_change": 1.5, "speed": -2, "bias": 0.2},
        returning={"peak_change": 0.4, "detection_margin": 3, "bias": -1},
    )
    confidence, evidence = Confidence({"robust": weights}), Evidence(vouched=Vouched(0.0, vouched))
    scored = candidate(START.best._replace(evidence=evidence))._replace(
        features=MEASURED.features._replace(peak_change=peak, speed=speed),
        evidence=EvidenceFeatures(detection_margin=0.1),
    )
    logits = np.array([1.5 * peak - 2 * speed + 0.2, 0.4 * peak + 0.3 - 1]) + vouched
    found = [
        confidence(each, 0.0) for each in (scored, scored._replace(situation=Situation.RETURNING))
    ]
    assert found == pytest.approx(1 / (1 + np.exp(-logits)))


@given(st.floats(0.01, 0.99), st.floats(0.01, 0.99))
def test_two_returning_boxes_share_their_odds(one, other):
    there = Hypothesis(1, THERE, Motion(THERE.centre))
    pairs = (AWAY.best, one), (there, other)
    best = step(AWAY, 0.7, *pairs, situation=Situation.RETURNING).state.best
    odds = [each / (1 - each) for each in (one, other)]
    assert best.score == pytest.approx(odds[best.id] / (1 + sum(odds)), abs=0.01)


@pytest.mark.parametrize(("seconds", "is_taken"), [(0.3, False), (8, True)])
def test_a_box_that_was_as_likely_a_moment_ago_keeps_a_return_from_being_taken(seconds, is_taken):
    there = Hypothesis(1, THERE, Motion(THERE.centre))
    state = step(AWAY, 0.7, (there, 0.9), situation=Situation.RETURNING).state._replace(dt=seconds)
    best = AWAY.best
    for _ in range(2):
        state = step(state, 0.7, (best, 0.9), situation=Situation.RETURNING).state
        best, state = state.best, state._replace(dt=1 / 30)
    assert (state.status is Status.TRACKING) == is_taken


@given(st.floats(0.05, 0.95))
def test_a_return_or_a_takeover_needs_more_than_keeps_a_track(least):
    def status(situation, score, before=Status.OCCLUDED):
        state = START._replace(status=before, hypotheses=(START.best._replace(hits=1),))
        scored = Scored(candidate(state.best)._replace(situation=situation), score)
        return decide(state, [scored], least, lambda best, _: HERE).state.status

    assert status(Situation.NEARBY, least) is Status.TRACKING
    assert status(Situation.NEARBY, least, Status.TRACKING) is Status.OCCLUDED
    assert status(Situation.RETURNING, least) is Status.OCCLUDED
    assert status(Situation.RETURNING, (least + 3) / 4) is Status.TRACKING


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 12), st.integers(0, 3))
@example(0.08, 0.08, 3, 3)
def test_nothing_is_reported_below_min_score_and_nothing_else_is_learned(
    least, later, closing, edge
):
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
        assert found.visible or np.array_equal(after, before)


def test_answering_and_then_learning_is_one_update():
    whole, split = Tracker(FRAMES[0], BOXES[0]), Tracker(FRAMES[0], BOXES[0])
    for frame in FRAMES[1:20] + [Stage().background] * 8 + FRAMES[20:]:
        assert split.answer(frame) == whole.update(frame)
        split.learn()
        split.assess(frame, (10, 10, 40, 40))


@pytest.mark.parametrize("seconds, expected", [(0.1, 1 + 0.5 * 6), (2.0, -1)])
def test_assisted_weights_score_a_box_while_the_networks_look_is_fresh(seconds, expected):
    weights = {
        "robust": regressions(returning={"bias": -1}),
        "assisted": regressions(returning={"bias": 1, "network_logit": 0.5}),
    }
    evidence = Evidence(verified=Verified(0.0, 6, 0, 0, 1))
    scored = candidate(START.best._replace(evidence=evidence), Situation.RETURNING)
    scored = scored._replace(evidence=EvidenceFeatures.of(evidence, seconds, 0))
    assert Confidence(weights)(scored, seconds) == pytest.approx(1 / (1 + np.exp(-expected)))


def test_the_stored_weights_are_of_just_the_declared_features_and_keep_their_signs():
    for part, declared in PARTS.items():
        for name, features in declared.items():
            weights = fitted()["confidence"][part][name]
            assert weights.keys() - {"bias"} == set(features)
            assert all(weights[each] * SIGNS[each] >= 0 for each in features)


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
