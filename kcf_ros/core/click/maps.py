"""Views of a point at many scales, and what each pixel of a view says about an object there."""

from __future__ import annotations

import math
from collections.abc import Generator

import numpy as np

from ..frame import Frame, as_pixels, sample
from ..pose import Pose

VIEW = 56  # pixels a side
PALETTE = 12  # colours a view

# A view wider than this reads only some rows, so that a large frame is never converted whole.
_WIDEST_FULL_READ, _ROWS_READ, _ROWS_A_STEP = 1024, 270, 64
_OFFSETS = np.arange(VIEW, dtype=np.float32) - (VIEW - 1) / 2
_RADIUS = np.hypot(_OFFSETS[:, None], _OFFSETS)
# B, G and R to lightness, red against green, and blue against yellow.
_OPPONENT = np.array([[0.2, 0, 1.4], [0.5, -1.8, -0.7], [0.3, 1.8, -0.7]], np.float32)
# Steeper in the shadows, where an object's edges are faint.
_LEVELS = (np.arange(256, dtype=np.float32) / 255 + 0.05) ** 0.6
# The palette starts from pixels on a spiral, which is densest at the point.
_TURNS = np.arange(PALETTE)
_SPIRAL = (_TURNS * 1.6 * np.array([np.sin(2.4 * _TURNS), np.cos(2.4 * _TURNS)])).astype(int)


def views(
    frame: Frame, x: float, y: float, pitches: np.ndarray
) -> Generator[None, None, np.ndarray]:
    """Opponent colours round the point, one view for each pitch in frame pixels a view pixel."""
    step = math.ceil(frame.shape[0] / _ROWS_READ)
    rows = (
        (yield from _some_rows(frame, step)) if pitches.max() * VIEW > _WIDEST_FULL_READ else frame
    )
    patches = []
    for side in pitches * VIEW:
        source, squeeze = (frame, 1) if side <= _WIDEST_FULL_READ else (rows, step)
        patch = sample(source, [Pose(complex(x, y / squeeze), side, side / squeeze)], VIEW, VIEW)[0]
        patches.append(as_pixels(patch))
        yield
    return _LEVELS[np.stack(patches)] @ _OPPONENT


def palette_shares(colours: np.ndarray) -> np.ndarray:
    """How much each pixel belongs to each of its view's main colours, found by k-means."""
    pixels = colours.reshape(len(colours), -1, 3)
    some = colours[:, 8:-8:2, 8:-8:2].reshape(len(colours), -1, 3)
    palette = colours[:, _SPIRAL[0] + VIEW // 2, _SPIRAL[1] + VIEW // 2]
    softness = 0.03 * some.var(axis=1).sum(axis=1)[:, None, None] + 1e-4

    def shares(of: np.ndarray) -> np.ndarray:
        nearness = 2 * palette @ of.swapaxes(1, 2) - (palette**2).sum(axis=2, keepdims=True)
        weights = np.exp(np.maximum((nearness - nearness.max(1, keepdims=True)) / softness, -20))
        return weights / weights.sum(axis=1, keepdims=True)

    for _ in range(3):
        members = shares(some)
        palette = members @ some / members.sum(axis=2, keepdims=True)
    return shares(pixels).reshape(len(colours), PALETTE, VIEW, VIEW)


def object_maps(colours: np.ndarray, shares: np.ndarray) -> list[np.ndarray]:
    """Four guesses, from 0 to 1, at which pixels are the object's."""
    across, down = _steps(colours)
    floor = 0.5 * (across.mean(axis=(1, 2), keepdims=True) + down.mean(axis=(1, 2), keepdims=True))
    across, down = (np.maximum(s - 0.7 * floor, 0) + 0.03 * floor + 1e-4 for s in (across, down))
    from_point = _path_costs(across, down, _RADIUS < 2.5)
    from_rim = _path_costs(across, down, _RADIUS > 24)
    return [
        _colour_odds(shares, np.exp(-((_RADIUS / 3) ** 2)), _RADIUS > 13),
        _colour_odds(shares, np.exp(-((_RADIUS / 7) ** 2)), _RADIUS > 18),
        from_rim / (from_rim + from_point),
        from_rim / (from_rim + from_rim[:, _RADIUS < 8].mean(axis=1)[:, None, None]),
    ]


def edge_maps(colours: np.ndarray) -> list[np.ndarray]:
    """The change of colour across and down, centred on each pixel."""
    across, down = _steps(colours)
    return [across + np.roll(across, -1, axis=2), down + np.roll(down, -1, axis=1)]


def _some_rows(frame: Frame, step: int) -> Generator[None, None, np.ndarray]:
    if isinstance(frame, np.ndarray):
        return frame[step // 2 :: step]
    height, width = frame.shape[:2]
    rows = []
    for y in range(step // 2, height, step):
        rows.append(frame.crop(0, y, width, y + 1))
        if len(rows) % _ROWS_A_STEP == 0:
            yield
    return np.concatenate(rows)


def _steps(colours: np.ndarray) -> list[np.ndarray]:
    """Each pixel's distance in colour from the one to its left, and from the one above."""
    changes = (np.diff(colours, axis=axis, prepend=colours.take([0], axis)) for axis in (2, 1))
    return [np.sqrt(change**2 @ np.ones(3, np.float32)) for change in changes]


def _colour_odds(shares: np.ndarray, inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """The chance that a pixel's colour was drawn from the inner region rather than the outer."""
    flat = shares.reshape(len(shares), PALETTE, -1)
    near, far = (flat @ (part / part.sum()).astype(np.float32).ravel() for part in (inner, outer))
    return ((near / (near + far + 1e-3))[:, None] @ flat).reshape(-1, VIEW, VIEW)


def _path_costs(across: np.ndarray, down: np.ndarray, start: np.ndarray) -> np.ndarray:
    """The geodesic distance from the start: the cheapest path of up to four straight legs."""
    cost = np.where(start, np.float32(0), np.float32(1e3))
    for axis, climb in 2 * [(2, across.cumsum(axis=2)), (1, down.cumsum(axis=1))]:
        cost = np.minimum.accumulate(cost - climb, axis) + climb
        cost = np.flip(np.minimum.accumulate(np.flip(cost + climb, axis), axis), axis) - climb
    return np.maximum(cost, 1e-5)
