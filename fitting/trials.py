"""Run the tracker on one video in many ways, and keep each candidate that it scored."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kcf_ros import Box, Portrait, TrackerConfig
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.core.tracking.confidence import Confidence, Weights
from kcf_ros.core.tracking.evidence import evidence_features
from kcf_ros.core.tracking.track import Parts
from kcf_ros.core.tracking.types import Observation
from kcf_ros.tracker import prepare
from testbed import crowds, returns
from testbed.crowds import Walk
from testbed.detectors import Detector, made_up, recorded

from .staging import staged
from .videos import Video

Random = np.random.Generator
# A whole sequence counts for no more than a part of one, so that is all that a round plays.
_MOST_FRAMES = 400
_DECLINING = 2.0  # seconds


class Play(NamedTuple):
    """One run. `figures` takes whether each frame was reported, and its overlap."""

    kind: str
    frame: Callable[[int], np.ndarray]
    truth: list[Box | None]
    start: Box | list[Portrait]
    # None if the tracker is not told it.
    rate: float | None = None
    detector: Detector | None = None
    # For each frame, the share of the target that a staged cover hides.
    covered: np.ndarray | None = None
    figures: Callable[[np.ndarray, np.ndarray], dict[str, float]] = lambda *_: {}
    # Frames on which nothing is taken. A return that is taken at once would teach next to nothing.
    declining: range = range(0)


class Trial(NamedTuple):
    fold: int
    kind: str
    figures: dict[str, float]
    # For each candidate: its features, its situation, its frame, its overlap with the target, and
    # whether it was the best.
    features: np.ndarray
    situations: np.ndarray
    frames: np.ndarray
    overlaps: np.ndarray
    best: np.ndarray
    # For each frame: the share of the target that is covered or gone, and the answer's score,
    # overlap and weight in learning.
    covered: np.ndarray
    answers: np.ndarray
    declining: range


def trials(
    video: Video,
    sceneries: list[np.ndarray],
    config: TrackerConfig,
    weights: Weights,
    episodes: int,
    seed: Sequence[int],
) -> list[Trial]:
    """With no episodes, the runs are those of `benchmarks.held_out`, whatever the seed."""
    random = np.random.default_rng((*seed, video.number))
    parts = prepare(config)._replace(confidence=Confidence(weights))
    frames, rate = video.read()
    if episodes:
        plays = _lessons(video, frames, rate, sceneries, episodes, random)
    else:
        plays = _examinations(video, frames, rate, sceneries)
    return [_run(play, video.fold, config, parts) for play in plays]


def _examinations(
    video: Video, frames: list[np.ndarray], rate: float, sceneries: list[np.ndarray]
) -> Iterator[Play]:
    kind, scenery = (
        "crowd" if video.is_crowd else "sequence",
        sceneries[video.number % len(sceneries)],
    )
    for detected in (False, True)[: 1 + video.has_detections]:
        for walk in video.walks(frames, rate):
            yield _of_walk(kind, walk, detected, timed=detected)
        for walk in video.walks(frames, rate, after_exit=10):
            for gap in 2, 5:
                if away := returns.looked_away(walk, 1.5, gap, scenery):
                    yield _of_walk(f"{kind}, return", away[0], detected, detected, away[1])
            if video.is_crowd and len(walk.frames) > 4 * rate:
                yield _of_photo(f"{kind}, photo", walk, detected, np.random.default_rng(0))


def _lessons(
    video: Video,
    frames: list[np.ndarray],
    rate: float,
    sceneries: list[np.ndarray],
    episodes: int,
    random: Random,
) -> Iterator[Play]:
    kind, share = "crowd" if video.is_crowd else "sequence", episodes / 12

    def coin(chance: float = 0.5) -> bool:
        return bool(random.random() < chance)

    def some(chance: float, **options: object) -> Iterator[tuple[Walk, bool]]:
        for walk in video.walks(frames, rate, **options):
            if coin(chance * share if not video.is_crowd else chance):
                yield walk, video.has_detections and coin()

    for walk, detected in (*some(1), *some(video.is_crowd * 1, random=random)):
        part = _part(walk, random.integers(max(len(walk.frames) - _MOST_FRAMES, 0) + 1))
        yield _of_walk(kind, part, detected, detected or coin())
    for _ in range(2 if video.is_crowd or video.has_detections else 1):
        for walk, detected in some(1, random=random, after_exit=10):
            part = _part(walk, 0 if video.is_crowd else random.integers(len(walk.frames) // 2))
            scenery = sceneries[random.integers(len(sceneries))]
            before, gap = random.uniform(0.7, 2.5), random.uniform(0.7, 5)
            if away := returns.looked_away(part, before, gap, scenery):
                play = _of_walk(f"{kind}, return", away[0], detected, detected or coin(), away[1])
                yield play._replace(declining=range(away[1], away[1] + round(_DECLINING * rate)))
    for walk, detected in some(0.4, random=random, after_exit=10):
        if len(walk.frames) > 4 * rate:
            play = _of_photo(f"{kind}, photo", walk, detected, random)
            yield play._replace(declining=range(round(_DECLINING * rate)))
    if not video.is_crowd:
        (walk,) = video.walks(frames, rate)
        for kind, episode, first in staged(frames, walk.truth, sceneries, episodes, random):
            truth = [episode.box(index) for index in range(episode.length)]
            shown = [
                box if hidden < 0.5 else None
                for box, hidden in zip(truth, episode.hidden, strict=True)
            ]
            detector = made_up(shown, random, random.choice((6, 12)), random.choice((0.1, 0.6)))
            detector = detector if coin(0.12) and kind != "twin" else None
            yield Play(kind, episode.frame, truth, first, 30, detector, episode.hidden)


def _part(walk: Walk, start: int) -> Walk:
    span = slice(start if walk.truth[start, 2:].min() > 6 else 0, None)
    parts = (part[span][:_MOST_FRAMES] for part in walk[2:])
    return Walk(walk.name, walk.rate, *parts)


def _of_walk(kind: str, walk: Walk, detected: bool, timed: bool, back: int | None = None) -> Play:
    truth = [Box(*row) if row[2] > 0 else None for row in walk.truth.tolist()]
    assert truth[0]

    def figures(reported: np.ndarray, overlaps: np.ndarray) -> dict[str, float]:
        if back is not None:
            return returns.figures(reported, overlaps, walk, back)
        return crowds.figures(reported, overlaps, walk, 0.3 if "crowd" in kind else 0.1)

    rate, detector = walk.rate if timed else None, recorded(walk) if detected else None
    kind += ", detector" * detected
    return Play(
        kind, walk.frames.__getitem__, truth, truth[0], rate, detector, 1 - walk.showing, figures
    )


def _of_photo(kind: str, walk: Walk, detected: bool, random: Random) -> Play:
    """The photo is cut from the first frame, and the run is of three seconds, two or more later."""
    x, y, width, height = map(
        round, Box(*walk.truth[0]).intersection(Box(0, 0, *walk.frames[0].shape[1::-1]))
    )
    zoom = random.uniform(1, 2)
    photo = cv2.resize(walk.frames[0][y : y + height, x : x + width], None, fx=zoom, fy=zoom)
    start = round(
        random.uniform(2 * walk.rate, min(len(walk.frames) - 2 * walk.rate, 8 * walk.rate))
    )
    later = Walk(
        walk.name, walk.rate, *(part[start : start + round(3 * walk.rate)] for part in walk[2:])
    )
    return Play(
        kind + ", detector" * detected,
        later.frames.__getitem__,
        [Box(*row) if row[2] > 0 else None for row in later.truth.tolist()],
        [Portrait(photo, Box(0, 0, *photo.shape[1::-1]))],
        walk.rate,
        recorded(later) if detected else None,
        1 - later.showing,
        lambda reported, overlaps: returns.figures(reported, overlaps, later, 0),
    )


def _run(play: Play, fold: int, config: TrackerConfig, parts: Parts) -> Trial:
    frames, period = deque([play.frame(0)], maxlen=16), 1 / (play.rate or 30)
    view = Box(0, 0, *frames[0].shape[1::-1])
    tracker = CoreTracker(frames[0], play.start, config, lambda _: parts, 0.0)
    candidates, answers, reported = [], [], [isinstance(play.start, Box)]

    def overlap(box: Box, index: int) -> float:
        truth = play.truth[index]
        return box.intersection(view).overlap(truth.intersection(view)) if truth else 0.0

    for index in range(1, len(play.truth)):
        frames.append(play.frame(index))
        if play.declining:
            least = 1.0 if index in play.declining else config.min_score
            tracker.reconfigure(dataclasses.replace(config, min_score=least))
        estimate, track = tracker.answer(frames[-1], index * period), tracker.track
        for candidate, *_ in track.scored:
            hypothesis, pose = candidate.hypothesis, candidate.location.pose
            features = *candidate.features, *evidence_features(hypothesis, track.state.seconds)
            box = hypothesis._replace(pose=pose).reported_pose.box
            row = features, candidate.situation, index - 1, overlap(box, index)
            candidates.append((*row, candidate is track.decision.best))
        reported.append(estimate.visible)
        answers.append(
            (estimate.score, overlap(estimate.box, index), min(track.decision.weight, 1))
        )
        tracker.learn()
        if play.detector and (read := play.detector.answered(index)) is not None:
            found = [Observation(Pose.of(box)) for box in play.detector.boxes[read]]
            since = list(frames)[read - index - 1 :]
            tracker.take_detections([*since[:-1:2], since[-1]], read * period, found)
    features, *others = zip(*candidates, strict=True)
    overlaps = np.array([reported[0], *(overlap for _, overlap, _ in answers)])
    covered = np.where(
        [box is None for box in play.truth], 1, 0 if play.covered is None else play.covered
    )
    figures = play.figures(np.array(reported), overlaps)
    rows = np.array(features, np.float32), *map(np.array, others)
    return Trial(fold, play.kind, figures, *rows, covered[1:], np.array(answers), play.declining)
