"""The fitting script, from annotated folders to weights that track."""

import json
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.pursuit.judge import INPUTS
from kcf_ros.core.pursuit.score import ScoreModel
from kcf_ros.core.tracker import CoreTracker, Models
from testbed.stage import Stage, walk

ROOT = Path(__file__).parents[1]


def test_fitted_weights_tell_a_new_target_from_its_absence(tmp_path):
    boxes = walk(60)
    for seed, name in enumerate("abcd", 10):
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
        "--episodes=8",
        f"--out={out}",
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr

    models = Models(ScoreModel(json.loads(out.read_text())["robust"], list(INPUTS)), None)
    stage, box = Stage(seed=3), Box(100, 90, 48, 40)
    tracker = CoreTracker(stage.frame(box), box, TrackerConfig(), lambda _: models)
    assert all(tracker.update(stage.frame(box)).visible for _ in range(20))
    assert not any(tracker.update(stage.background).visible for _ in range(20))
