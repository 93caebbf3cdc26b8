"""Run the loop on one video, and keep each place that it scored."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kcf_ros import Box, Estimate, TrackerConfig
from kcf_ros.core.frame import Frame
from kcf_ros.core.pursuit.score import Score, Weights
from kcf_ros.core.pursuit.step import Parts
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.network.nanotrack import load_network
from kcf_ros.offline.measures import Run, measure
from testbed import crowds

from .staging import staged
from .videos import Video


class Trial(NamedTuple):
    fold: int
    kind: str
    figures: dict[str, float]
    # For each place: its inputs, its frame, its overlap with the target, and whether it was best.
    inputs: np.ndarray
    frames: np.ndarray
    overlaps: np.ndarray
    best: np.ndarray
    # For each frame: the share of the target that is covered, and the answer's score, overlap
    # and weight in learning.
    covered: np.ndarray
    answers: np.ndarray


def trials(
    video: Video,
    sceneries: list[np.ndarray],
    preset: str,
    weights: Weights,
    episodes: int,
    seed: Sequence[int],
) -> list[Trial]:
    config, random = TrackerConfig.from_preset(preset), np.random.default_rng((*seed, video.number))
    parts, done = Parts(Score(weights), load_network() if config.network else None), []
    for kind, walk in video.walks(random if episodes else None):
        truth = [Box(*row) if row[2] > 0 else None for row in walk.truth.tolist()]
        rows, run = _play(walk.frames.__getitem__, truth, truth[0], config, parts)
        if not video.is_crowd:
            measured = measure(run, walk.truth)
            figures = {name: float(measured[name]) for name in ("auc", "held", "wrong")}
        else:
            figures = crowds.figures(run.reported, run.overlaps(walk.truth), walk)
        done.append(Trial(video.fold, kind, figures, *rows[:4], np.zeros(len(truth) - 1), rows[4]))
    if not video.is_crowd:
        for kind, episode, first in staged(walk.frames, walk.truth, sceneries, episodes, random):
            truth = [episode.box(index) for index in range(episode.length)]
            rows, _ = _play(episode.frame, truth, first, config, parts)
            covered = np.where([box is None for box in truth], 1, episode.hidden)[1:]
            done.append(Trial(video.fold, kind, {}, *rows[:4], covered, rows[4]))
    return done


def _play(
    frame: Callable[[int], Frame],
    truth: list[Box | None],
    first: Box,
    config: TrackerConfig,
    parts: Parts,
) -> tuple[list[np.ndarray], Run]:
    tracker = CoreTracker(frame(0), first, config, lambda _: parts)
    run, places, answers = Run([Estimate(first, 1.0, True)]), [], []
    for index, box in enumerate(truth[1:]):
        found = tracker.update(frame(index + 1))
        _, best, weight = tracker.loop.decision
        run.estimates.append(found)
        answers.append((found.score, found.box.overlap(box) if box else 0, weight))
        places += [
            (each.inputs, index, each.location.box.overlap(box) if box else 0, each is best)
            for each in tracker.loop.candidates
        ]
    inputs, *others = zip(*places, strict=True)
    return [np.array(inputs, np.float32), *map(np.array, others), np.array(answers)], run
