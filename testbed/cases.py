"""Long runs and hard camera moves on particular annotated sequences."""

from __future__ import annotations

import itertools
import math

import numpy as np

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.offline.sequences import Sequence

from .episodes import Episode
from .ordeals import follow
from .stage import noisy

_CROP = 640, 480
_EXITS = 5, 15, 30, 40


def opening(sequence: Sequence, count: int) -> tuple[list[np.ndarray], np.ndarray]:
    return list(itertools.islice(sequence.frames(), count)), sequence.truth[:count]


def creep(sequence: Sequence, config: TrackerConfig, count: int = 10_000) -> float:
    """How many pixels the box moves on the first frame, held still with noise of sigma 5."""
    (frame,), (box,) = opening(sequence, 1)
    frames = [noisy(frame, 5, seed) for seed in range(100)]
    tracker = Tracker(frames[0], box, config)
    for index in np.random.default_rng(0).integers(len(frames), size=count):
        tracker.update(frames[index])
    return math.dist(tracker.box.centre, Box(*box).centre)


def width_after_laps(sequence: Sequence, config: TrackerConfig, laps: int = 20) -> float:
    """Over the true one, after the first 150 frames forward and back."""
    frames, truth = opening(sequence, 150)
    tracker = Tracker(frames[0], truth[0], config)
    for frame in (frames[1:] + frames[-2::-1]) * laps:
        tracker.update(frame)
    return tracker.box.width / truth[0, 2]


def height_after_zoom(sequence: Sequence, config: TrackerConfig) -> float:
    """Over the true one, at the end of a zoom of 3 in 40 frames."""
    episode = Episode(*opening(sequence, 50))
    episode.close_in(10, 3, over=40)
    truth = episode.box(49)
    assert truth
    return follow(episode, config)[2].height / truth.height


def held_in_pan(sequence: Sequence, config: TrackerConfig) -> float:
    """A crop sweeps to and fro over the target at 60 px a frame, blurred over 20."""
    episode = Episode(*opening(sequence, 150))
    swing = np.abs((60 * np.maximum(np.arange(episode.length) - 5, 0) - 240) % 960 - 480) - 240
    episode.film(_CROP, np.column_stack((320 + swing, np.full_like(swing, 240))), blur=20)
    reported, overlaps, _ = follow(episode, config)
    return (reported & (overlaps > 0.3)).mean()


def reported_after_leaving(sequence: Sequence, config: TrackerConfig) -> float:
    """The share of four exits after which it is reported again."""
    runs = (_after_leaving(sequence, config, at) for at in _EXITS)
    return np.mean([(reported & (overlaps > 0.3)).sum() >= 5 for reported, overlaps in runs])


def _after_leaving(
    sequence: Sequence, config: TrackerConfig, start: int
) -> tuple[np.ndarray, np.ndarray]:
    """It leaves a crop on the right and, 60 frames on, returns on the left. The next 60."""
    back = start + 100
    episode = Episode(*opening(sequence, back + 60))
    index = np.arange(episode.length)
    leaving, returning = (
        320 + 10 * np.maximum(index - start, 0),
        np.minimum(10 * (index - back), 200),
    )
    across = np.where(index < back - 30, leaving, returning)
    episode.film(_CROP, np.column_stack((across, np.full_like(across, 240))))
    reported, overlaps, _ = follow(episode, config)
    return reported[back:], overlaps[back:]
