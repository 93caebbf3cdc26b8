"""What a tracker makes of annotated video with a cover or a camera's event staged in it."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.core.tracking.track import Parts
from kcf_ros.tracker import prepare

from .episodes import Episode, Light

Figures = dict[str, float]

_CLOSING, _HIDDEN, _AFTER, _GRACE = 10, 30, 30, 3
_EVENT_AT, EVENT_FRAMES = 20, 70
_EVENTS: dict[str, Callable[[Episode], None]] = {
    "none": lambda episode: None,
    "dark": lambda episode: episode.relight(_EVENT_AT, Light((0.5,) * 3)),
    "bright": lambda episode: episode.relight(_EVENT_AT, Light((1.5,) * 3)),
    "tint": lambda episode: episode.relight(_EVENT_AT, Light((0.85, 1, 1.15))),
    "gray": lambda episode: episode.relight(_EVENT_AT, Light(saturation=0)),
    "gamma": lambda episode: episode.relight(_EVENT_AT, Light(gamma=0.6)),
    "haze": lambda episode: episode.relight(_EVENT_AT, Light((0.5,) * 3, offset=90)),
    "jolt": lambda episode: episode.jolt(_EVENT_AT, 3),
    "zoom": lambda episode: episode.zoom(_EVENT_AT, 2),
    "edge": lambda episode: episode.push_out(_EVENT_AT, 0.4, 1),
}


def follow(
    episode: Episode, config: TrackerConfig, parts: Parts | None = None
) -> tuple[np.ndarray, np.ndarray, Box]:
    """For each frame, whether it was reported and the overlap (NaN out of view); the last box."""
    tracker = CoreTracker(
        episode.frame(0), episode.box(0), config, lambda _: parts or prepare(config)
    )
    reported, overlaps = [True], [1.0]
    for index in range(1, episode.length):
        estimate, truth = tracker.update(episode.frame(index)), episode.box(index)
        reported.append(estimate.visible)
        overlaps.append(estimate.box.overlap(truth) if truth else np.nan)
    return np.array(reported), np.array(overlaps), tracker.box


def hiding(
    frames: Sequence[np.ndarray],
    truth: np.ndarray,
    shut: int,
    scenery: np.ndarray,
    config: TrackerConfig,
    parts: Parts | None = None,
) -> Figures:
    """A blind of other scenery comes down over the target's path, shut from frame `shut` on.

    Empty if the sequence is too short, or the target leaves by itself.
    """
    end = shut + _HIDDEN + _AFTER
    if len(truth) < end or np.isnan(truth[:end]).any():
        return {}
    episode = Episode(frames[:end], truth[:end])
    episode.cover(shut, _HIDDEN, scenery[:, ::-1], _CLOSING)
    reported, overlaps, _ = follow(episode, config, parts)
    return {
        "ghost": reported[shut + _GRACE : -_AFTER].mean(),
        "recovered": float((reported & (overlaps > 0.3))[-_AFTER:].sum() >= 5),
    }


def events(
    frames: Sequence[np.ndarray],
    truth: np.ndarray,
    config: TrackerConfig,
    names: Sequence[str] = tuple(_EVENTS),
    parts: Parts | None = None,
) -> Figures:
    """The share of frames held after each event, and of wrong ones after all."""
    if len(truth) < EVENT_FRAMES or np.isnan(truth[:EVENT_FRAMES]).any():
        return {}
    figures = {"wrong": 0.0}
    for name in names:
        episode = Episode(frames[:EVENT_FRAMES], truth[:EVENT_FRAMES])
        _EVENTS[name](episode)
        reported, overlaps = (part[_EVENT_AT:] for part in follow(episode, config, parts)[:2])
        figures[name] = (reported & (overlaps > 0.3))[~np.isnan(overlaps)].mean()
        figures["wrong"] += (reported & ~(overlaps > 0.1)).mean() / len(names)
    return figures


def means(rows: Sequence[Figures]) -> Figures:
    """Of each figure, over the rows that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}
