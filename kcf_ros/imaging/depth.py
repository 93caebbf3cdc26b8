"""A target's depth from an image that is aligned with the camera's."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ..core.box import Box
from .images import samples

_ENCODINGS = {"16uc1": ("u2", 0.001), "mono16": ("u2", 0.001), "32fc1": ("f4", 1.0)}

_GRID = (np.arange(24) + 0.5) / 24
# The middle of the box is the likeliest to be on the target.
_BELL = np.exp(-0.5 * ((_GRID - 0.5) / 0.25) ** 2)
_WEIGHTS = np.outer(_BELL, _BELL) / _BELL.sum() ** 2
_LEAST_VALID = 0.2
# The target is the nearest surface with this share of the valid weight; background lies behind it.
_NEAR_SHARE = 0.25
_THICKNESS = 0.1


class DepthImage(NamedTuple):
    values: np.ndarray
    metres_a_unit: float

    @classmethod
    def read(cls, message: Any) -> DepthImage:
        if message.encoding.lower() not in _ENCODINGS:
            raise ValueError(f"depth must be 16UC1 or 32FC1, not '{message.encoding}'")
        kind, unit = _ENCODINGS[message.encoding.lower()]
        return cls(samples(message, kind, 1)[:, :, 0], unit)

    def of(self, box: Box, image_size: tuple[int, int]) -> float | None:
        """Metres along the optical axis, or None if too little of the box has a depth."""
        height, width = self.values.shape
        if not math.isclose(width / image_size[0], height / image_size[1], rel_tol=0.02):
            raise ValueError(f"depth of {width} x {height} cannot be aligned with the image")
        rows = np.floor((box.y + _GRID * box.height) * height / image_size[1]).astype(int)[:, None]
        columns = np.floor((box.x + _GRID * box.width) * width / image_size[0]).astype(int)
        depths = self.values[rows.clip(0, height - 1), columns.clip(0, width - 1)].astype(float)
        inside = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
        valid = inside & np.isfinite(depths) & (depths > 0)
        depths, weights = depths[valid], _WEIGHTS[valid]
        if weights.sum() < _LEAST_VALID:
            return None
        order = depths.argsort()
        shares = weights[order].cumsum() / weights.sum()
        near = depths[order[shares.searchsorted(_NEAR_SHARE)]]
        surface = depths[np.abs(depths - near) <= _THICKNESS * near]
        return float(np.median(surface)) * self.metres_a_unit
