"""Accuracy on videos that were left out of the fit: held_out.py FOLDER [PRESET] [REID_MODEL]

Run `make fit DATA=FOLDER` first. Each video is run with the weights that were fitted without it.
"""

from __future__ import annotations

import json
import sys
from pathlib import Path

import numpy as np

from fitting.confidence import play_round
from fitting.trials import Trial
from fitting.videos import WORK, find_videos
from kcf_ros import TrackerConfig
from testbed.ordeals import means


def calibration(done: list[Trial]) -> None:
    print("| Score | Share of frames | Mean score | On target |")
    score, overlap, _ = np.vstack([trial.answers for trial in done]).T
    weights = np.concatenate([np.full(len(t.answers), 1 / len(t.answers)) for t in done])
    for fifth in range(5):
        inside = weights * (np.minimum(score * 5, 4).astype(int) == fifth)
        mean, on = (inside @ values / (inside.sum() or 1) for values in (score, overlap > 0.1))
        share = inside.sum() / weights.sum()
        print(f"| {fifth / 5} to {(fifth + 1) / 5} | {share:.0%} | {mean:.2f} | {on:.2f} |")


def main() -> None:
    folder, preset, reid_model = (*sys.argv[1:], *("", "robust", "")[len(sys.argv) - 1 :])
    config = TrackerConfig.from_preset(preset, reid_model=reid_model)
    by_fold = json.loads((WORK / "folds.json").read_text())
    done = play_round(find_videos(Path(folder)), config, by_fold, 0, (0,))
    for kind in sorted({trial.kind for trial in done}):
        rows = [trial.figures for trial in done if trial.kind == kind]
        print(f"{kind}, {len(rows)} runs:", *(f"{k} {x:.3f}" for k, x in means(rows).items()))
    calibration([trial for trial in done if trial.kind == "sequence"])


if __name__ == "__main__":
    main()
