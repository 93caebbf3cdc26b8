"""The score, its fit, and the phases that it decides."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitting.regression import calibrated, fit
from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.pursuit.judge import inputs_of
from kcf_ros.core.pursuit.phases import Phase, next_phase
from kcf_ros.core.pursuit.score import ScoreModel
from kcf_ros.tracker import SCORE_FILE
from testbed.episodes import Episode
from testbed.stage import Stage, walk

BOXES = walk(45, Box(100, 90, 48, 40), 1, 0.3)
FRAMES = Stage().frames(BOXES)


@given(st.lists(st.floats(0, 1), max_size=20), st.floats(0, 1))
def test_a_place_is_reported_on_the_second_passing_score_in_a_row(scores, least):
    phase, before = Phase.TRACKING, 1.0
    for score in scores:
        phase = next_phase(phase, score, least)
        assert (phase is Phase.TRACKING) == (min(before, score) >= least)
        assert (phase is Phase.COASTING) == (score < least)
        before = score


@given(st.floats(0, 1), st.floats(0, 1), st.integers(1, 12), st.integers(0, 3))
def test_nothing_is_reported_below_min_score(least, later, closing, edge):
    episode = Episode(FRAMES, np.array(BOXES))
    episode.cover(25, 8, Stage(seed=5).background, closing, edge)
    tracker = Tracker(FRAMES[0], BOXES[0], TrackerConfig(min_score=least))
    for index in range(1, episode.length):
        if index == 14 + closing:
            tracker.reconfigure(TrackerConfig(min_score=later))
        found = tracker.update(episode.frame(index))
        assert not found.visible or found.score >= tracker.config.min_score


def test_answering_and_then_learning_is_one_update():
    whole, split = Tracker(FRAMES[0], BOXES[0]), Tracker(FRAMES[0], BOXES[0])
    for frame in FRAMES[1:20] + [Stage().background] * 8 + FRAMES[20:]:
        assert split.answer(frame) == whole.update(frame)
        split.learn()
        split.assess(frame, (10, 10, 40, 40))


@pytest.mark.parametrize("preset", ["robust", "assisted"])
def test_the_stored_weights_are_those_of_the_inputs_and_keep_their_signs(preset):
    weights, signs = json.loads(SCORE_FILE.read_text())[preset], inputs_of(preset == "assisted")
    assert list(weights) == [*signs, "bias"]
    assert all(weights[name] * sign >= 0 for name, sign in signs.items())


def test_the_fit_finds_known_weights_within_their_signs():
    random, signs = np.random.default_rng(0), {"a": 1, "b": 0, "c": 1}
    inputs = random.normal(1, 2, (40_000, 3))
    chance = 1 / (1 + np.exp(-(inputs @ (1.0, -0.5, -0.05) + 0.3)))
    labels, weights = random.random(len(inputs)) < chance, np.ones(len(inputs))
    found = fit(inputs, labels, weights, signs)
    assert found == pytest.approx({"a": 1, "b": -0.5, "c": 0, "bias": 0.25}, abs=0.08)
    assert found["c"] == 0

    skewed = {name: 3 * weight for name, weight in found.items()} | {"bias": -4}
    model = ScoreModel(calibrated(skewed, inputs, labels, weights), list(signs))
    assert np.abs([model(row) for row in inputs[:500]] - chance[:500]).mean() < 0.03
