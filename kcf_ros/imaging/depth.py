"""The surfaces in a box, from a depth image that is aligned with the camera's."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..core.box import Box
from .images import samples

_ENCODINGS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}
_SATURATED = 65535

# Samples in sides of the box: a grid inside it, and one line outside each edge.
_INSIDE = (np.arange(20) + 0.5) / 20
_GRID = np.array([-0.15, *_INSIDE, 1.15])
# The middle of the box is the likeliest to be on the target.
_BELL = np.exp(-0.5 * ((_INSIDE - 0.5) / 0.25) ** 2)
_WEIGHTS = np.outer(_BELL, _BELL) / _BELL.sum() ** 2
_MIDDLE = slice(7, 13)
# One surface spans this share of its depth and this many metres.
_THICKNESS_SHARE, _THICKNESS = 0.14, 0.1
_LEAST_SHARE = 0.1
# A depth camera's own error, as a share of the depth.
_SENSOR_ERROR = 0.02


class Surface(NamedTuple):
    # Metres along the optical axis, and their standard deviation.
    depth: float
    error: float
    # Of the box, weighted to its middle.
    share: float
    # It goes on beyond two opposite edges of the box.
    runs_through: bool
    # It lies round something that has no depth.
    hollow: bool


class DepthImage(NamedTuple):
    values: np.ndarray
    metres_a_unit: float

    @classmethod
    def read(cls, message: Any) -> DepthImage:
        if message.encoding.lower() not in _ENCODINGS:
            raise ValueError(f"depth must be 16UC1 or 32FC1, not '{message.encoding}'")
        kind, unit = _ENCODINGS[message.encoding.lower()]
        return cls(samples(message, kind, 1)[:, :, 0], unit)

    def surfaces(self, box: Box, image_size: tuple[int, int]) -> list[Surface]:
        """The largest first."""
        grid = self._sample(box, image_size)
        inside = grid[1:-1, 1:-1]
        edges = np.array([grid[0, 1:-1], grid[-1, 1:-1], grid[1:-1, 0], grid[1:-1, -1]])
        valid = inside > 0
        hole_in_middle = valid[_MIDDLE, _MIDDLE].mean() < 0.7 * valid.mean()
        order = inside[valid].argsort()
        depths, weights = inside[valid][order], _WEIGHTS[valid][order]
        found = []
        while len(depths):
            ends = depths.searchsorted(depths * (1 + _THICKNESS_SHARE) + _THICKNESS, "right")
            below = np.concatenate(([0], weights.cumsum()))
            first = int((below[ends] - below[:-1]).argmax())
            part, share = depths[first : ends[first]], below[ends[first]] - below[first]
            if share < _LEAST_SHARE:
                break
            depth = float(depths[below.searchsorted(below[first] + share / 2) - 1])
            there = np.abs(edges - depth) <= _THICKNESS_SHARE * depth + _THICKNESS
            top, bottom, left, right = there.mean(1) >= 0.5 * len(part) / inside.size
            through = bool((top and bottom) or (left and right))
            error = math.hypot(part.std(), _SENSOR_ERROR * depth)
            found.append(Surface(depth, error, float(share), through, through and hole_in_middle))
            rest = np.r_[:first, ends[first] : len(depths)]
            depths, weights = depths[rest], weights[rest]
        return found

    def _sample(self, box: Box, image_size: tuple[int, int]) -> np.ndarray:
        """Metres, with zero where there are none."""
        height, width = self.values.shape
        if not math.isclose(width / image_size[0], height / image_size[1], rel_tol=0.02):
            raise ValueError(f"depth of {width} x {height} cannot be aligned with the image")
        box = box.intersection(Box(0, 0, *image_size))
        rows = ((box.y + _GRID * box.height) * height / image_size[1]).astype(int)
        columns = ((box.x + _GRID * box.width) * width / image_size[0]).astype(int)
        values = self.values[rows.clip(0, height - 1)[:, None], columns.clip(0, width - 1)]
        return np.where((values > 0) & (values < _SATURATED), values, 0.0) * self.metres_a_unit
