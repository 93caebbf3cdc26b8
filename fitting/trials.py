"""Random episodes of one sequence, and what the tracker's judge is asked in them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.pursuit.guarded import GuardedPursuit
from kcf_ros.core.pursuit.judge import Candidate, Judge
from kcf_ros.core.tracker import CoreTracker, Models
from testbed.episodes import Episode, Light

KINDS = {
    "plain": 0.3,
    "cover": 0.33,
    "light": 0.12,
    "jolt": 0.06,
    "zoom": 0.07,
    "pan": 0.05,
    "away": 0.07,
}
# One model serves every kernel and feature set, so some episodes use others.
_OTHER_SETTINGS = (
    {"kernel": "gaussian"},
    {"kernel": "polynomial", "features": "hog"},
    {"kernel": "gaussian", "features": "gray"},
    {"features": "color"},
    {"features": "hog", "color_weight": 0},
    {"kernel": "hellinger", "features": "hog"},
    {"window": 3, "patch_size": 96},
)


class Rows(NamedTuple):
    """One row for each place that was judged."""

    inputs: np.ndarray
    # How far it is on the target, from 0 to 1.
    labels: np.ndarray
    frames: np.ndarray
    answered: np.ndarray
    # For each frame: the score, whether it was reported, the overlap (NaN if the target is
    # absent), and whether it was learned.
    answers: np.ndarray


def episodes(
    pictures: Sequence[np.ndarray], truth: np.ndarray, sceneries: list[np.ndarray], count: int,
    random: np.random.Generator,
) -> Iterator[tuple[str, Episode, Box, dict]]:  # fmt: skip
    """The kind, episode, first box and changed settings. The first is the sequence as it is."""
    yield "whole", Episode(pictures, truth), Box(*truth[0]), {}
    for kind in random.choice(list(KINDS), count, p=list(KINDS.values())):
        length = {"plain": 250, "cover": 160, "away": 150}.get(kind, 70)
        step = random.choice((1, -1, 2, -2), p=(0.44, 0.44, 0.06, 0.06))
        order = np.arange(len(truth))[::step]
        order = order[random.integers(max(len(order) - length, 0) + 1) :][:length]
        boxes = truth[order]
        if not (boxes[0, 2:] > 6).all() or (kind != "plain" and np.isnan(boxes).any()):
            continue
        episode = Episode([pictures[index] for index in order], boxes)
        if random.random() < 0.12 and kind in ("cover", "away"):
            angle, sides = random.uniform(0, 2 * np.pi), random.uniform(1.7, 4)
            episode.twin(sides * np.cos(angle), sides * np.sin(angle), random.choice((0, 5)))
        scenery = sceneries[random.integers(len(sceneries))]
        _stage(kind, episode, pictures[order[0]], scenery, random)
        first = episode.box(0)
        if (
            first
            and first.intersection(Box(0, 0, *episode.frame(0).shape[::-1])).side > 0.8 * first.side
        ):
            dx, dy, across, down = random.normal(0, 0.04, 4)
            first = first.moved(dx * first.width, dy * first.height).scaled(1 + across, 1 + down)
            other = random.random() < 0.15
            yield kind, episode, first, dict(random.choice(_OTHER_SETTINGS)) if other else {}


def _stage(
    kind: str,
    episode: Episode,
    picture: np.ndarray,
    scenery: np.ndarray,
    random: np.random.Generator,
) -> None:
    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    length, (height, width) = episode.length, picture.shape[:2]
    at = int(random.integers(5, length * 0.55))
    if kind == "light" or random.random() < 0.08:
        episode.relight(
            at if kind == "light" else random.integers(length),
            _light(random),
            random.choice((1, 1, 4, 15)),
        )
    if kind == "cover":
        # Now and then the cover is of the scene's own stuff.
        scenery = picture if random.random() < 0.15 else scenery
        scenery = np.roll(scenery[::-1], random.integers(400, size=2), (0, 1))
        episode.cover(
            at, random.integers(10, 50), scenery, random.integers(1, 16), random.integers(4),
            between(1.1, 1.7), random.choice((1, 1, 8)), random.random() < 0.3,
        )  # fmt: skip
    elif kind == "jolt":
        episode.jolt(at, between(1.5, 5), random.integers(1, 4), random.normal(0, 0.2))
    elif kind == "zoom":
        sudden = random.random() < 0.7
        factor = between(1.3, 2.5 if sudden else 3) ** random.choice((1, 1, -1))
        episode.zoom(at, factor, 1 if sudden else random.integers(10, 40))
    elif kind in ("pan", "away"):
        size = min(width, 640), min(height, 480)
        places = np.tile(np.divide(size, 2), (length, 1))
        speed = between(0.04, 0.12) * size[0] if kind == "pan" else between(0.01, 0.05) * size[0]
        way = speed * np.maximum(np.arange(length) - at // 2, 0)
        if kind == "pan":
            reach = 0.35 * size[0]
            places[:, 0] += np.abs((way - reach) % (4 * reach) - 2 * reach) - reach
        else:
            lap = size[0] * between(1.4, 2.2)
            places[:, 0] += random.choice((1, -1)) * (
                (np.minimum(way, lap) + lap / 2) % lap - lap / 2
            )
        episode.film(size, places, int(speed / 3) * (kind == "pan"))


def _light(random: np.random.Generator) -> Light:
    gain, contrast = np.exp(random.uniform(-1.1, 0.6)), random.uniform(0.5, 1.4)
    lights = (
        Light((gain,) * 3),
        Light(tuple(np.exp(random.normal(0, 0.15, 3)))),
        Light(gamma=np.exp(random.uniform(-0.6, 0.6))),
        Light((contrast,) * 3, offset=128 * (1 - contrast)),
        Light((gain**0.5,) * 3, saturation=random.choice((0, 0, 0.5))),
    )
    return lights[random.choice(len(lights), p=(0.35, 0.2, 0.12, 0.13, 0.2))]


def play(episode: Episode, first: Box, config: TrackerConfig, models: Models, taught: bool) -> Rows:
    """If `taught`, the truth says which frames to learn, so no early mistake spoils the memory."""
    judged: list[Candidate] = []
    learned: list[bool] = []
    judge, own_choice, index = Judge.__call__, GuardedPursuit._is_fit_to_learn, 0

    def overlap_of(box: Box) -> float:
        truth = episode.box(index)
        return box.overlap(truth) if truth and episode.hidden[index] < 0.999 else np.nan

    def label_of(box: Box) -> float:
        overlap, hidden = np.nan_to_num(overlap_of(box)), episode.hidden[index]
        return min(max(overlap / 0.2 - 0.4, 0), 1) * min((1 - hidden) / 0.3, 1)

    def recording(*arguments: Any) -> Candidate:
        judged.append(judge(*arguments))
        return judged[-1]

    def is_fit(pursuit: GuardedPursuit, best: Candidate) -> bool:
        by_truth = overlap_of(best.trail.box) > 0.3 and episode.hidden[index] < 0.15
        learned.append(by_truth if taught else own_choice(pursuit, best))
        return learned[-1]

    inputs, labels, frames, answered, answers = [], [], [], [], []
    with (
        patch.object(Judge, "__call__", recording),
        patch.object(GuardedPursuit, "_is_fit_to_learn", is_fit),
    ):
        tracker = CoreTracker(episode.frame(0), first, config, lambda _: models)
        for index in range(1, episode.length):
            judged.clear()
            box, score, visible = tracker.update(episode.frame(index))
            answers.append((score, visible, overlap_of(box), learned[-1]))
            for candidate in judged:
                answered.append(candidate.score == score)
                inputs.append(candidate.inputs)
                labels.append(label_of(box if answered[-1] else candidate.trail.box))
                frames.append(index - 1)
    return Rows(*map(np.array, (inputs, labels, frames, answered, answers)))
