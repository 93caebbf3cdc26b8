"""What stands in a ground robot's way, from a depth image, as a laser scanner would give it."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from .cloud import Cloud
from .depth import DepthImage
from .floor import NO_FLOOR, find_floor
from .lens import Lens

BEAM_STEP, LEAST_RANGE, MOST_RANGE = math.radians(1), 0.01, 10.0
_BEAMS_A_SIDE, _ROWS = 90, 60
_ANGLES = np.arange(-_BEAMS_A_SIDE, _BEAMS_A_SIDE + 1) * BEAM_STEP
# Metres above the camera from which a robot passes beneath a thing.
_HEADROOM = 0.4
# Neighbouring samples of one surface differ by less than this share of their depth.
_SAME_SURFACE = 0.08
# A beam needs depth on this share of its low rays, or else an obstacle within these metres.
_LEAST_DEPTH, _NEAR = 0.2, 2.0
# A base stops so many metres before an obstacle, which must then fill so many rows.
_STOP, _ROWS_IN_VIEW = 0.7, 3
# A thing's top is sought on a map with cells of these metres, so many cells each way: a stride.
_CELL, _CELLS_AROUND = 0.1, 4


class Scan(NamedTuple):
    """In a level frame at the camera, with x ahead and y to the left."""

    # Radians, counter-clockwise from x.
    angles: np.ndarray
    # Metres along the floor; infinite where the way is free, and NaN where that cannot be told.
    ranges: np.ndarray


class ObstacleScanner:
    """For one camera's depth images in turn. It remembers the floor, which may be out of view."""

    def __init__(self) -> None:
        self.floor = NO_FLOOR

    def scan(self, depth: DepthImage, lens: Lens, unit: float = 0) -> Scan:
        """A `unit`, in metres, replaces the encoding's. ValueError if the depth is of no use."""
        cloud = Cloud.of(depth, lens, unit, _ROWS)
        floor = self.floor = find_floor(cloud, self.floor)
        ahead, left, down = map(cloud.along, (floor.ahead, floor.left, floor.down))
        in_way = floor.stands_on(cloud) & (down * cloud.depths > -_HEADROOM)
        depths = _without_speckles(np.where(in_way, cloud.depths, np.float32("nan")))
        found = (ahead > 0) & (depths * np.sqrt(ahead**2 + left**2) < MOST_RANGE)
        x, y, drops = ((part * depths)[found] for part in (ahead, left, down))
        ranges = _nearest(x, y)

        lowest = -_ROWS_IN_VIEW, depths.shape[1] // 2
        early = _lead_to_keep_in_view(x, y, drops, down[lowest] / ahead[lowest])
        low = early > 0
        moved = _nearest(np.maximum(x[low] - early[low], LEAST_RANGE), y[low])
        ranges[~_has_depth(cloud, ahead, left, down) & (ranges > _NEAR)] = np.nan
        return Scan(_ANGLES.copy(), np.where(np.isfinite(moved), np.fmin(ranges, moved), ranges))


def _beams(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (np.arctan2(y, x) / BEAM_STEP + _BEAMS_A_SIDE + 0.5).astype(np.intp)


def _nearest(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    ranges = np.full(len(_ANGLES), np.inf, "f4")
    np.minimum.at(ranges, _beams(x, y), np.sqrt(x**2 + y**2).clip(LEAST_RANGE))
    return ranges


def _without_speckles(depths: np.ndarray) -> np.ndarray:
    """Samples that two of their four neighbours agree with, averaged with those against noise."""
    padded = cv2.copyMakeBorder(depths, 1, 1, 1, 1, cv2.BORDER_CONSTANT, value=(math.nan,))
    sums, counts, tolerance = depths.copy(), np.ones_like(depths), _SAME_SURFACE * depths
    for beside in padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]:
        agrees = np.abs(beside - depths) < tolerance
        sums += np.where(agrees, beside, 0)
        counts += agrees
    return np.where(counts >= 3, sums / counts, np.float32("nan"))


def _has_depth(cloud: Cloud, ahead: np.ndarray, left: np.ndarray, down: np.ndarray) -> np.ndarray:
    """For each beam. Only its low rays count: the others may end in the sky."""
    low = down > 0
    low[-2 * _ROWS_IN_VIEW :] = True
    low &= ahead > 0
    beams = _beams(ahead[low], left[low])
    valid = np.bincount(beams, cloud.depths[low] > 0, len(_ANGLES))
    return valid > _LEAST_DEPTH * np.bincount(beams, minlength=len(_ANGLES))


def _lead_to_keep_in_view(
    x: np.ndarray, y: np.ndarray, drops: np.ndarray, slope: float
) -> np.ndarray:
    """How much earlier to stop for each point, so that the top of what stands there stays in view.

    `drops` are metres below the camera, in the picture's order; `slope` is the lowest ray's.
    """
    if not slope > 0:
        return np.zeros_like(x)
    side = round(MOST_RANGE / _CELL) + 1
    cells = (x / _CELL).astype(np.intp) * 2 * side + (y / _CELL + side).astype(np.intp)
    tops = np.full((side, 2 * side), np.inf, "f4")
    # The last value that is written to a cell stays, and that is its highest in the picture.
    tops.put(cells[::-1], drops[::-1])
    around = np.ones((2 * _CELLS_AROUND + 1,) * 2, np.uint8)
    return cv2.erode(tops, around).take(cells) / slope - _STOP
