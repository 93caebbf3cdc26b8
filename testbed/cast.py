"""Three unlike things that stand still, for tests of who is who. `a` and `b` are side by side."""

from __future__ import annotations

import functools

import numpy as np

from kcf_ros import Box

from .replay import Replay
from .stage import Stage, paste, texture

STAGE = Stage(400, 300)
PLACES = {"a": Box(60, 50, 48, 40), "b": Box(116, 54, 48, 40), "c": Box(280, 200, 48, 40)}


@functools.cache
def frame_with(names: str) -> np.ndarray:
    frame = STAGE.frame()
    for name in names:
        paste(frame, texture(ord(name)), PLACES[name])
    return frame


def hold(replay: Replay, names: str, count: int = 5) -> int:
    """Show these for some frames, and return the last stamp."""
    return [replay.show(frame_with(names)) for _ in range(count)][-1]


def choose(replay: Replay, names: str, shown: str = "abc") -> None:
    """Each under its own name, in order."""
    for name in names:
        replay.choose(hold(replay, shown), PLACES[name], name)
    hold(replay, shown, 1)


def detect(replay: Replay, names: str, shown: str, class_id: str = "toy") -> None:
    replay.detect(hold(replay, shown), [PLACES[name] for name in names], class_id)
    hold(replay, shown, 1)


def whose(box: Box) -> str | None:
    return next((name for name, place in PLACES.items() if place.overlap(box) > 0.5), None)


def who_is_seen(replay: Replay) -> dict[str, str | None]:
    """For each id, the thing that its box is on."""
    return {id: whose(box) for id, box in replay.seen.items()}
