"""A depth image as a coarse grid of points in the camera's optical frame."""

from __future__ import annotations

import contextlib
import functools
import math
from typing import NamedTuple

import numpy as np

from .depth import DepthImage
from .lens import Lens

# A wide lens gets more columns, so that they are at most this far apart.
_COLUMNS, _WIDEST_STEP = 160, math.radians(0.6)
# Undistorting is slow, so only so many rays are exact, and the others are interpolated.
_EXACT_COLUMNS, _EXACT_ROWS = 21, 15
# Further from the optical axis, a depth along that axis says little.
_LEAST_RAY_Z = math.cos(math.radians(75))


class Cloud(NamedTuple):
    """The samples are at the centres of equal cells of the image."""

    # 3 x rows x columns, with a z of one; NaN where the lens model does not reach.
    rays: np.ndarray
    # Rows x columns, in metres along the optical axis; NaN where there is none.
    depths: np.ndarray

    @classmethod
    def of(cls, depth: DepthImage, lens: Lens, unit: float, rows: int) -> Cloud:
        """ValueError if the depth does not fit the lens's images, or is in an unknown unit."""
        rays = _rays(lens, rows)
        depths = depth.grid(_centres(rows), _centres(rays.shape[2]), lens.size, unit)
        return cls(rays, depths * rays[2])

    def along(self, direction: np.ndarray) -> np.ndarray:
        """Each ray's component in that direction. Times its depth, it is its point's."""
        return (direction.astype("f4") @ self.rays.reshape(3, -1)).reshape(self.depths.shape)


def _centres(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count


@functools.lru_cache(maxsize=4)
def _rays(lens: Lens, rows: int) -> np.ndarray:
    width, height = lens.size
    columns = min(max(_COLUMNS, math.ceil(width / lens.focal_length / _WIDEST_STEP)), width)
    across, down = np.linspace(0, 1, _EXACT_COLUMNS), np.linspace(0, 1, _EXACT_ROWS)
    exact = np.full((3, _EXACT_ROWS, _EXACT_COLUMNS), np.nan)
    for row, column in np.ndindex(_EXACT_ROWS, _EXACT_COLUMNS):
        with contextlib.suppress(ValueError):
            ray = lens.ray(across[column] * width, down[row] * height)
            if ray[2] >= _LEAST_RAY_Z:
                exact[:, row, column] = np.divide(ray, ray[2])
    wide = np.apply_along_axis(lambda line: np.interp(_centres(columns), across, line), 2, exact)
    rays = np.apply_along_axis(lambda line: np.interp(_centres(rows), down, line), 1, wide)
    return np.ascontiguousarray(rays, "f4")
