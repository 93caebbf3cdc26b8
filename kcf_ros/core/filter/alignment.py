"""The box's size and shape, from how its cells have shifted against the remembered ones.

It is one step of Lucas and Kanade's method on the grid of features, for each axis by itself.
"""

from __future__ import annotations

import math

import numpy as np

from .. import _native
from ..box import clip
from ..frame import Size
from ..pose import Pose
from .descriptor import CELLS, EDGES, FIRST, IMBALANCE, USUAL

# In pixels, and in sides of the frame: someone who comes near is far larger than the picture.
_SMALLEST_SIDE, _LARGEST_SIDE = 8.0, 4.0
# The say of the recent, the usual and the first appearance.
_WEIGHTS = np.array((0.7, 1.0, 0.4), np.float32)
_SIZE_GAIN, _ASPECT_GAIN = 0.9, 0.2
_LARGEST_STEP = 0.1
# Keeps a featureless box as it is.
_PRIOR = 0.3
# Under this similarity to the usual appearance, the step is trusted less.
_GOOD_MATCH = 0.75
# The imbalances between which the box ceases to shrink.
_BALANCED, _LOPSIDED = 0.3, 0.55
# As a share of the box. Noise must not start a still box wandering.
_SMALLEST_STEP, _SMALLEST_SHIFT = 0.004, 0.001
# The similarity to the first appearance over which it comes to decide the place, which ends creep.
_ANCHOR_FROM, _ANCHOR_FULL = 0.4, 0.85


def refine(
    pose: Pose,
    descriptor: np.ndarray,
    templates: np.ndarray,
    compared: list[list[float]],
    gain: float,
    frame_size: Size,
) -> Pose:
    """The pose, moved by this share of the step. `compared` is with each template."""
    each = np.empty((1, 3, 10), np.float32)
    _native.moments(templates[:3], descriptor[None], each)
    moments = _WEIGHTS.dot(each[0]).tolist()
    usual, first = compared[USUAL][EDGES], compared[FIRST][EDGES]
    # A wrong size spoils all halves of the box alike. An occluder spoils one, and would shrink it.
    even = clip((_LOPSIDED - compared[USUAL][IMBALANCE]) / (_LOPSIDED - _BALANCED), 0, 1)
    trust = clip(usual / _GOOD_MATCH, 0, 1)
    across = _notable(trust * _solve(*moments[:5])[1], _SMALLEST_STEP)
    down = _notable(trust * _solve(*moments[5:])[1], _SMALLEST_STEP)
    across, down = across if across > 0 else even * across, down if down > 0 else even * down
    size, aspect = _SIZE_GAIN * (across + down) / 2, _ASPECT_GAIN * (across - down) / 2
    across = math.exp(gain * clip(size + aspect, -_LARGEST_STEP, _LARGEST_STEP))
    down = math.exp(gain * clip(size - aspect, -_LARGEST_STEP, _LARGEST_STEP))
    if first > _ANCHOR_FROM:
        share = gain * clip((first - _ANCHOR_FROM) / (_ANCHOR_FULL - _ANCHOR_FROM), 0, 1)
        moments = each[0, FIRST].tolist()
        dx = _notable(_solve(*moments[:5])[0] / CELLS, _SMALLEST_SHIFT)
        dy = _notable(_solve(*moments[5:])[0] / CELLS, _SMALLEST_SHIFT)
        pose = pose.moved(share * complex(dx * pose.width, dy * pose.height) * pose.axis)
    return resized(pose, across, down, frame_size)


def resized(pose: Pose, across: float, down: float, frame_size: Size) -> Pose:
    """Scaled, but not further past the sizes that can be tracked."""
    width, height = frame_size
    return pose.scaled(_allowed(across, pose.width, width), _allowed(down, pose.height, height))


def _allowed(factor: float, side: float, frame_side: int) -> float:
    if factor < 1:
        return clip(_SMALLEST_SIDE / side, factor, 1)
    return clip(_LARGEST_SIDE * frame_side / side, 1, factor)


def _notable(step: float, smallest: float) -> float:
    return step if abs(step) > smallest else 0.0


def _solve(
    pull: float, torque: float, mass: float, first: float, second: float
) -> tuple[float, float]:
    """The shift in cells and the stretch that explain the pulls, by least squares."""
    mass, second = mass * (mass > 0) + _PRIOR, second * (second > 0) + _PRIOR * CELLS
    limit = 0.7 * math.sqrt(mass * second)
    first = clip(first, -limit, limit)
    determinant = 2 * (mass * second - first * first)
    return (second * pull - first * torque) / determinant, (
        mass * torque - first * pull
    ) / determinant
