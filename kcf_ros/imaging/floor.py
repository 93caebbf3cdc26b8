"""The floor in a depth image: a plane, which is linear in inverse depth."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from .cloud import Cloud

_MOST_PITCH, _MOST_ROLL = math.radians(40), math.radians(15)
# RANSAC's planes, and how many samples are averaged into one for it.
_TRIALS, _POOL = 48, 4
# Shares of a sample's depth: within the first it is on a plane, and past the second beneath it.
_ON, _BENEATH = 0.04, 0.1
# Up the picture a floor recedes: by this factor at least, over this share of the rows.
_RECEDES, _RECEDES_OVER = 1.04, 0.05
# Any plane cuts a wall in a line. A floor spans this ratio of depths in this share of the columns.
_LEAST_SPAN, _LEAST_COLUMNS = 1.2, 0.05
# A plane within this angle of the floor, and at under this share of its distance, is furniture.
_PARALLEL, _RAISED = math.radians(10), 0.8
# What is lower is floor: metres, and for noise shares of the camera's height and of the depth.
_STEP, _STEP_BY_HEIGHT, _STEP_BY_DEPTH = 0.05, 0.03, 0.01


class Floor(NamedTuple):
    # A unit vector in the optical frame, and the camera's metres above the floor.
    down: np.ndarray
    height: float

    @classmethod
    def of(cls, plane: np.ndarray) -> Floor:
        """From the vector whose product with a ray is the floor's inverse depth on that ray."""
        height = 1 / float(np.linalg.norm(plane))
        return cls(plane * height, height)

    @property
    def ahead(self) -> np.ndarray:
        """The optical axis, levelled."""
        ahead = np.array([0, 0, 1]) - self.down[2] * self.down
        return ahead / np.linalg.norm(ahead)

    @property
    def left(self) -> np.ndarray:
        x, y, _ = self.down
        return np.array([-y, x, 0]) / math.hypot(x, y)

    def stands_on(self, cloud: Cloud) -> np.ndarray:
        """Which samples are clearly above it."""
        drops = cloud.along(self.down) * cloud.depths
        return drops + _STEP_BY_DEPTH * cloud.depths < (1 - _STEP_BY_HEIGHT) * self.height - _STEP


# A level camera, with nothing in view that is floor.
NO_FLOOR = Floor(np.array([0.0, 1.0, 0.0]), math.inf)


def find_floor(cloud: Cloud, last: Floor = NO_FLOOR) -> Floor:
    """The `last` one, if none is visible."""
    rays, depths = _pooled(cloud)
    # Only samples from which the depth recedes speak for a plane. With a wall's as well, the best
    # plane would cut across the corner at its foot.
    step = round(_RECEDES_OVER * len(depths))
    recedes = np.zeros(depths.shape, bool)
    recedes[step:] = depths[:-step] > _RECEDES * depths[step:]
    if not recedes.any():
        return last
    everywhere = rays * depths
    points = everywhere[:, recedes]
    planes = np.vstack([_trial_planes(points), last.down / last.height]).astype("f4")
    planes = planes[_may_be_floor(planes, last)]
    # A point's product with a plane is its depth over the plane's.
    support = (1 - ((planes @ points - 1) / _ON) ** 2).clip(0).sum(1)
    # Nothing is seen through a floor.
    scores = support - (planes @ everywhere.reshape(3, -1) > 1 + _BENEATH).sum(1)
    if scores.max(initial=0) <= 0:
        return last
    plane = _refitted(points, _refitted(points, planes[scores.argmax()]))
    on = recedes & (np.abs(np.tensordot(plane, everywhere, 1) - 1) < _ON)
    spans = np.where(on, depths, 0).max(0) > _LEAST_SPAN * np.where(on, depths, np.inf).min(0)
    is_floor = spans.mean() >= _LEAST_COLUMNS and _may_be_floor(plane[None], last)[0]
    return Floor.of(plane) if is_floor else last


def _pooled(cloud: Cloud) -> Cloud:
    """With neighbours in a row averaged, against noise."""
    rows, columns = cloud.depths.shape
    valid = cloud.depths > 0
    total, count, *rays = (
        cv2.resize(layer, (math.ceil(columns / _POOL), rows), interpolation=cv2.INTER_AREA)
        for layer in (np.where(valid, cloud.depths, 0), valid.astype("f4"), *cloud.rays)
    )
    return Cloud(np.array(rays), total / np.where(count, count, np.float32("nan")))


def _trial_planes(points: np.ndarray) -> np.ndarray:
    picks = np.random.default_rng(0).integers(points.shape[1], size=(_TRIALS, 3))
    corners = points.T[picks].astype(float)
    corners = corners[np.abs(np.linalg.det(corners)) > 1e-6]
    return np.linalg.solve(corners, np.ones((len(corners), 3, 1)))[:, :, 0]


def _may_be_floor(planes: np.ndarray, last: Floor) -> np.ndarray:
    x, y, z = planes.T
    inverse_heights = np.linalg.norm(planes, axis=1)
    upright = np.abs(x) < math.tan(_MOST_ROLL) * y
    upright &= np.abs(z) < math.sin(_MOST_PITCH) * inverse_heights
    if last is NO_FLOOR:
        return upright
    # From near by, a table or a bed hides all of the floor.
    parallel = planes @ last.down > math.cos(_PARALLEL) * inverse_heights
    return upright & ~(parallel & (_RAISED * last.height * inverse_heights > 1))


def _refitted(points: np.ndarray, plane: np.ndarray) -> np.ndarray:
    """By least squares on its inliers' relative errors in inverse depth."""
    ratios = plane @ points
    on = np.abs(ratios - 1) < _ON
    on_plane = points[:, on] / ratios[on].astype(float)
    return np.linalg.lstsq(on_plane @ on_plane.T, on_plane @ (1 / ratios[on]), rcond=None)[0]
