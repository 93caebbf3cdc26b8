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
_LEAST_SHARE, _MOST_SURFACES = 0.02, 5
# A box that is drawn round a thin object is spanned by it to this share of a side.
_SPAN = 0.7
# Within this share of the picture's height from its edge, a box leaves no room to look past it.
_BORDER = 0.02
# Metres that no depth camera measures, and so the sign of another unit.
_TOO_NEAR, _TOO_FAR = 0.03, 100.0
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
    # It goes on beyond three edges or all four, behind something else. A floor hides the fourth.
    backdrop: bool
    # It reaches from one edge of the box to the opposite one, and ends there.
    fits_box: bool
    # It is seen between parts of something larger, as a wall is between legs.
    in_gap: bool


class DepthImage(NamedTuple):
    values: np.ndarray
    metres_a_unit: float
    frame_id: str = ""

    @classmethod
    def read(cls, message: Any) -> DepthImage:
        if message.encoding.lower() not in _ENCODINGS:
            raise ValueError(f"depth must be 16UC1 or 32FC1, not '{message.encoding}'")
        kind, unit = _ENCODINGS[message.encoding.lower()]
        return cls(samples(message, kind, 1)[:, :, 0], unit, message.header.frame_id)

    def surfaces(self, box: Box, image_size: tuple[int, int], unit: float = 0) -> list[Surface]:
        """The largest first. A `unit`, in metres, replaces the encoding's and is not doubted."""
        grid = self._sample(box, image_size) * (unit or self.metres_a_unit)
        inside = grid[1:-1, 1:-1]
        edges = np.array([grid[0, 1:-1], grid[-1, 1:-1], grid[1:-1, 0], grid[1:-1, -1]])
        # A target that the picture cuts reaches the edge too, and its feet are on the floor.
        is_cut = min(box.y, image_size[1] - box.y - box.height) < _BORDER * image_size[1]
        valid = inside > 0
        hole_in_middle = valid[_MIDDLE, _MIDDLE].mean() < 0.7 * valid.mean()
        order = inside[valid].argsort()
        depths, weights = inside[valid][order], _WEIGHTS[valid][order]
        if not unit:
            _check_unit(depths)
        found: list[Surface] = []
        while len(depths) and len(found) < _MOST_SURFACES:
            ends = depths.searchsorted(depths * (1 + _THICKNESS_SHARE) + _THICKNESS, "right")
            below = np.concatenate(([0], weights.cumsum()))
            first = int((below[ends] - below[:-1]).argmax())
            part, share = depths[first : ends[first]], below[ends[first]] - below[first]
            if share < _LEAST_SHARE:
                break
            depth = float(depths[below.searchsorted(below[first] + share / 2) - 1])
            thickness = _THICKNESS_SHARE * depth + _THICKNESS
            beyond = (np.abs(edges - depth) <= thickness).mean(1) >= 0.5 * len(part) / inside.size
            down, across = beyond.reshape(2, 2).all(1).tolist()
            through = across or (down and not is_cut)
            nearer = valid & (inside < depth - thickness)
            own = (inside >= part[0]) & (inside <= part[-1])
            span = max(own.any(0).mean(), own.any(1).mean())
            flanked = (nearer.cumsum(1) > 0) & (nearer[:, ::-1].cumsum(1)[:, ::-1] > 0)
            found.append(
                Surface(
                    depth,
                    math.hypot(part.std(), _SENSOR_ERROR * depth),
                    float(share),
                    through,
                    hollow=(down or across) and hole_in_middle,
                    backdrop=bool(beyond.sum() >= 3 and nearer.mean() >= _LEAST_SHARE),
                    fits_box=bool(span >= _SPAN and not through),
                    in_gap=bool(flanked[own].mean() > 0.5 and _WEIGHTS[nearer].sum() > share),
                )
            )
            rest = np.r_[:first, ends[first] : len(depths)]
            depths, weights = depths[rest], weights[rest]
        return found

    def grid(
        self, down: np.ndarray, across: np.ndarray, image_size: tuple[int, int], unit: float = 0
    ) -> np.ndarray:
        """Metres at these shares of the image's height and width; NaN where there is no depth."""
        grid = self._at(down, across, image_size).astype("f4") * (unit or self.metres_a_unit)
        if not unit:
            _check_unit(grid[grid > 0])
        return np.where(grid > 0, grid, np.float32("nan"))

    def _sample(self, box: Box, image_size: tuple[int, int]) -> np.ndarray:
        box = box.intersection(Box(0, 0, *image_size))
        down = (box.y + _GRID * box.height) / image_size[1]
        return self._at(down, (box.x + _GRID * box.width) / image_size[0], image_size)

    def _at(self, down: np.ndarray, across: np.ndarray, image_size: tuple[int, int]) -> np.ndarray:
        """In the image's own unit, with zero where there is no depth."""
        height, width = self.values.shape
        if not math.isclose(width / image_size[0], height / image_size[1], rel_tol=0.02):
            raise ValueError(f"depth of {width} x {height} cannot be aligned with the image")
        rows = (down * height).astype(int).clip(0, height - 1)
        columns = (across * width).astype(int).clip(0, width - 1)
        values = self.values[rows].take(columns, axis=1)
        return np.where((values > 0) & (values < _SATURATED), values, 0.0)


def _check_unit(metres: np.ndarray) -> None:
    if len(metres) and (metres.min() > _TOO_FAR or metres.max() < _TOO_NEAR):
        raise ValueError("the depth is absurdly far or near. Give its unit in depth_unit")
