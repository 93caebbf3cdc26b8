"""The fit, from annotated folders to weights that track."""

import json

import numpy as np
import pytest

from evaluation.videos import TEST_SPLIT, recording_of
from fitting.store import Store
from kcf_ros import Box, TrackerConfig
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.core.tracking.confidence import Confidence
from kcf_ros.core.tracking.track import Parts
from kcf_ros.weights import WEIGHTS_FILE, fitted
from testbed.stage import Stage

pytest.importorskip("scipy")


def test_collecting_and_training_give_weights_that_track(data, tmp_path, run_module):
    def fitting(*arguments):
        return run_module("fitting", f"--work={tmp_path / 'work'}", *arguments)

    out, shipped = tmp_path / "weights.json", WEIGHTS_FILE.read_bytes()
    assert "run collect" in fitting("train", f"--out={out}").stderr
    for word in "playing", "kept":
        done = fitting("collect", data, "--no-networks", "--rounds=2")
        assert done.stdout.count(word) == 3, done.stderr
    assert "need the networks" in fitting("train").stderr
    assert fitting("train", f"--out={out}").returncode == 0
    assert WEIGHTS_FILE.read_bytes() == shipped

    weights = json.loads(out.read_text())
    assert sorted(weights["made_by"]["videos"].split()) == [*"abcde"]
    models = Parts(Confidence(weights["confidence"]))
    stage, box = Stage(seed=3), Box(100, 90, 48, 40)
    tracker = CoreTracker(stage.frame(box), box, TrackerConfig(), lambda _: models)
    assert all(tracker.update(stage.frame(box)).visible for _ in range(20))
    assert not any(tracker.update(stage.background).visible for _ in range(20))


def test_a_result_is_kept_only_while_its_causes_are_the_same(tmp_path):
    store = Store(tmp_path)
    assert [store.cached("round", {"seed": 0}, lambda n=n: n) for n in (1, 2)] == [1, 1]
    assert store.cached("round", {"seed": 1}, lambda: 3) == store.read("round") == 3


def test_training_refuses_what_other_code_collected_or_an_unfinished_run_left(tmp_path):
    store = Store(tmp_path)
    store.finish({"playing_code": "another"})
    with pytest.raises(ValueError, match="changed since collect"):
        store.provenance()
    store.begin()
    with pytest.raises(ValueError, match="no finished collection"):
        store.provenance()


def test_the_shipped_weights_have_seen_nothing_of_the_test_split():
    videos = fitted()["made_by"]["videos"].split()
    assert len(videos) > 60 and not TEST_SPLIT & set(map(recording_of, videos))


def test_the_fit_finds_known_weights_within_their_signs():
    from fitting.regression import fit

    random = np.random.default_rng(0)
    a, b, c, d = random.normal(1, 2, (4, 40_000))
    chance = 1 / (1 + np.exp(-(a - 0.5 * b - 0.1 * c + 0.3))) / (1 + np.exp(d - 2))
    labels = random.random(len(a)) < chance
    factors = {"one": {"a": 1, "b": 0, "c": 1}, "other": {"d": -1}}
    found = fit({"a": a, "b": b, "c": c, "d": d}, labels, factors)
    assert found["one"] == pytest.approx({"a": 1, "b": -0.5, "c": 0, "bias": 0.2}, abs=0.12)
    assert found["other"] == pytest.approx({"d": -1, "bias": 2}, abs=0.12)
    assert found["one"]["c"] == 0


@pytest.mark.parametrize("old", [{}, {"b": 3.0}])
def test_new_weights_on_top_of_a_base_replace_only_their_own(old):
    from fitting.regression import fit

    random = np.random.default_rng(0)
    a, b = random.normal(0, 2, 40_000), random.normal(1, 2, 40_000) * (random.random(40_000) < 0.5)
    labels = random.random(len(a)) < 1 / (1 + np.exp(-(a + 0.7 * b - 0.4)))
    base = {"one": {"a": 1.0, "bias": -0.4, **old}}
    found = fit({"a": a, "b": b}, labels, {"one": {"b": 1}}, base)
    assert found["one"] == {"a": 1.0, "bias": -0.4, "b": pytest.approx(0.7, abs=0.05)}
