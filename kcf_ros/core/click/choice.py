"""Weigh the candidates, and choose the box that is expected to overlap the object most."""

from __future__ import annotations

import math
import numbers
from collections.abc import Generator
from typing import TypeVar

import numpy as np

from ..box import SMALLEST_SIDE, Box
from ..frame import Frame, frame_size
from .candidates import candidates_in_steps

_SHORTLIST = 200
# More at once are quicker in all, but make a longer step.
_VIEWS_A_STEP = 1
_Result = TypeVar("_Result")


def box_at_point(frame: Frame, x: float, y: float, weights: np.ndarray) -> Box:
    return finished(box_at_point_in_steps(frame, x, y, weights))


def box_at_point_in_steps(
    frame: Frame, x: float, y: float, weights: np.ndarray
) -> Generator[None, None, Box]:
    """Yields every few milliseconds, so that the caller can answer frames in between."""
    width, height = frame_size(frame)
    if not all(isinstance(value, numbers.Real) for value in (x, y)):
        raise ValueError(f"a point is two numbers (x, y), not ({x!r}, {y!r})")
    if not all(-math.inf < value < math.inf for value in (x, y)):
        raise ValueError(f"the point ({x}, {y}) is not finite")
    if not (0 <= x <= width and 0 <= y <= height):
        raise ValueError(f"the point ({x}, {y}) lies outside the {width} x {height} frame")
    if min(width, height) < SMALLEST_SIDE:
        raise ValueError(f"the {width} x {height} frame is too small to hold a target")
    boxes, cues = yield from candidates_in_steps(frame, float(x), float(y), _VIEWS_A_STEP)
    left, top, right, bottom = consensus(boxes, scores(cues, weights)).tolist()
    (left, across), (top, down) = _trackable(left, right, width), _trackable(top, bottom, height)
    return Box(left, top, across, down)


def finished(steps: Generator[None, None, _Result]) -> _Result:
    try:
        while True:
            next(steps)
    except StopIteration as end:
        return end.value


def scores(cues: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Log odds, from one hidden layer. A column of weights is a unit: inputs, bias, output."""
    return np.maximum(cues @ weights[:-2] + weights[-2], 0) @ weights[-1]


def consensus(boxes: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The mean of the likely boxes round the one with the highest expected overlap."""
    best = np.argsort(-log_odds)[:_SHORTLIST]
    boxes, chances = boxes[best], np.exp(log_odds[best] - log_odds[best[0]])
    agreement = overlaps(boxes[:, None], boxes)
    votes = chances * agreement[np.argmax(agreement @ chances)] ** 2
    return votes @ boxes / votes.sum()


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Intersection over union of boxes given as left, top, right and bottom."""
    (a, b, c, d), (e, f, g, h) = np.moveaxis(first, -1, 0), np.moveaxis(second, -1, 0)
    across, down = np.minimum(c, g) - np.maximum(a, e), np.minimum(d, h) - np.maximum(b, f)
    shared = across.clip(0) * down.clip(0)
    return shared / ((c - a) * (d - b) + (g - e) * (h - f) - shared)


def _trackable(start: float, end: float, size: int) -> tuple[float, float]:
    """The start and length of a side, widened within the frame if it is too short to track."""
    length = min(max(end - start, SMALLEST_SIDE), size)
    return min(max((start + end - length) / 2, 0.0), size - length), length
