"""What each source of proposals and each input is worth, on videos left out of the fit.

Run `make fit DATA=FOLDER` first, and then: ablation.py FOLDER
"""

from __future__ import annotations

import json
import pickle
import sys
from pathlib import Path

import numpy as np
from fitting.score import fit_folds, rows_of
from kcf_ros.core.pursuit.cues import INPUTS, NETWORK
from kcf_ros.core.pursuit.proposals import SOURCES, by_own_motion
from kcf_ros.core.pursuit.score import Score, Weights
from kcf_ros.core.pursuit.step import Parts

from fitting.trials import Trial
from fitting.videos import FOLDS, Video, find_videos, in_parallel
from kcf_ros import Box, TrackerConfig
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.offline.measures import Run, measure
from testbed import cases, ordeals

_WORK = Path("out/fit")
_FRAMES = 300
_WITHOUT = {
    "nothing": ({}, SOURCES),
    "search": ({"search": False}, SOURCES),
    **{
        left.__name__: ({}, tuple(source for source in SOURCES if source is not left))
        for left in SOURCES
        if left is not by_own_motion
    },
}


def without_sources(video: Video, other: Video, weights: Weights) -> dict[str, ordeals.Figures]:
    frames, truth = cases.opening(video.sequence, _FRAMES)
    scenery, figures = next(other.sequence.frames()), {}
    for name, (settings, sources) in _WITHOUT.items():
        config, parts = TrackerConfig(**settings), Parts(Score(weights), None, sources)
        tracker = CoreTracker(frames[0], Box(*truth[0]), config, lambda _, parts=parts: parts)
        whole = measure(Run([tracker.update(frame) for frame in frames]), truth)
        figures[name] = {key: float(whole[key]) for key in ("auc", "held", "wrong")}
        figures[name] |= ordeals.hiding(frames, truth, 45, scenery, config, parts)
        events = ordeals.events(frames, truth, config, ("jolt", "zoom"), parts)
        figures[name] |= {key: value for key, value in events.items() if key != "wrong"}
    return figures


def log_loss(done: list[Trial], without: tuple[str, ...]) -> float:
    inputs, labels, folds = rows_of(done)
    scores = [Score(weights) for weights in fit_folds(done, (*NETWORK, *without))[:FOLDS]]
    chances = np.clip(
        [scores[f](row) for f, row in zip(folds, inputs.tolist(), strict=True)], 1e-4, 1 - 1e-4
    )
    return -np.mean(labels * np.log(chances) + (1 - labels) * np.log1p(-chances))


def main() -> None:
    videos = [video for video in find_videos(Path(sys.argv[1])) if not video.is_crowd]
    by_fold = json.loads((_WORK / "robust.json").read_text())
    others = videos[7:] + videos[:7]
    jobs = (
        (video, other, by_fold[video.fold]) for video, other in zip(videos, others, strict=True)
    )
    results = in_parallel(without_sources, jobs)
    for name in _WITHOUT:
        mean = ordeals.means([figures[name] for figures in results])
        print(
            f"Without {name}:", ", ".join(f"{key} {x:.3f}" for key, x in mean.items()), flush=True
        )
    done = pickle.loads((_WORK / "trials.pickle").read_bytes())
    print(f"Log loss with every input: {(whole := log_loss(done, ())):.4f}")
    for name in (name for name in INPUTS if name not in (*NETWORK, "twin")):
        print(f"Without {name}: {log_loss(done, (name,)) - whole:+.4f}", flush=True)


if __name__ == "__main__":
    main()
