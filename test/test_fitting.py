"""The fitting script, from annotated folders to weights that track."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.core.tracking.confidence import Confidence
from kcf_ros.core.tracking.track import Parts
from testbed.stage import Stage, walk

pytest.importorskip("scipy")
ROOT = Path(__file__).parents[1]


def test_fitted_weights_tell_a_new_target_from_its_absence(tmp_path):
    boxes = walk(60)
    for seed, letter in enumerate("abcde", 10):
        name = f"sequences/{letter}"
        (tmp_path / name / "img").mkdir(parents=True)
        np.savetxt(tmp_path / name / "groundtruth.txt", boxes, "%.1f", ",")
        for index, frame in enumerate(Stage(seed=seed).frames(boxes)):
            cv2.imwrite(str(tmp_path / name / "img" / f"{index:03}.jpg"), frame)
    out = tmp_path / "score.json"
    command = [
        sys.executable,
        "-m",
        "fitting",
        tmp_path,
        "--rounds=2",
        "--parts=robust",
        f"--work={tmp_path}",
        f"--out={out}",
    ]
    sources = {
        path: path.read_bytes()
        for path in (ROOT / "kcf_ros").rglob("*.[pj][ys]*")
        if path.suffix != ".pyc"
    }
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
    assert all(path.read_bytes() == content for path, content in sources.items())

    models = Parts(Confidence(json.loads(out.read_text())["confidence"]))
    stage, box = Stage(seed=3), Box(100, 90, 48, 40)
    tracker = CoreTracker(stage.frame(box), box, TrackerConfig(), lambda _: models)
    assert all(tracker.update(stage.frame(box)).visible for _ in range(20))
    assert not any(tracker.update(stage.background).visible for _ in range(20))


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


def test_new_weights_on_top_of_a_base_leave_that_as_it_is():
    from fitting.regression import fit

    random = np.random.default_rng(0)
    a, b = random.normal(0, 2, 40_000), random.normal(1, 2, 40_000) * (random.random(40_000) < 0.5)
    labels = random.random(len(a)) < 1 / (1 + np.exp(-(a + 0.7 * b - 0.4)))
    found = fit({"a": a, "b": b}, labels, {"one": {"b": 1}}, {"one": {"a": 1.0, "bias": -0.4}})
    assert found["one"] == {"a": 1.0, "bias": -0.4, "b": pytest.approx(0.7, abs=0.05)}
