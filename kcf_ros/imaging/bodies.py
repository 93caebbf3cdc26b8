"""The nearest body in a part of a depth image: a connected thing that stands out from the rest."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ..core.box import Box
from .cloud import Cloud
from .depth import DepthImage
from .floor import Floor, find_floor
from .lens import Lens

_ROWS, _FEWEST_SAMPLES = 120, 16
# Stands for no depth: the sky, or the shadow that a stereo camera has beside a body.
_FAR = 1000.0
# Depths or heights that differ by this share are another surface's.
_JUMP = 0.05
# So many samples away, a blurred edge is over and a slope shows through the noise.
_REACH = 3
# Metres: the most that a body spans, how far apart its limbs can be, and a table's least depth.
_LARGEST, _LIMBS_APART, _TABLE = 2.4, 0.6, 0.35
# Something that covers this share of the part in front of a body may be what was meant.
_IN_FRONT = 0.2


class _Piece(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray
    # Its median point, as metres ahead + 1j * metres to the left.
    place: complex


def nearest_body(depth: DepthImage, lens: Lens, unit: float, part: Box, last_floor: Floor) -> Box:
    """Of those that reach into `part` of the image. ValueError with the cause if there is none."""
    cloud = Cloud.of(depth, lens, unit, _ROWS)
    floor = find_floor(cloud, last_floor)
    depths = cv2.medianBlur(cv2.medianBlur(np.nan_to_num(cloud.depths, nan=_FAR), 3), 3)
    drops = cloud.along(floor.down) * depths
    places = (cloud.along(floor.ahead) + 1j * cloud.along(floor.left)) * depths
    on_floor = np.abs(drops / floor.height - 1) < _JUMP
    level = _is_level(places, drops)
    labels = _connected(depths, (depths < _FAR) & ~on_floor & ~level)

    across, down = np.divide(lens.size, depths.shape[::-1]).tolist()
    window = np.s_[
        round(part.y / down) : round((part.y + part.height) / down),
        round(part.x / across) : round((part.x + part.width) / across),
    ]
    if (depths[window] == _FAR).all():
        raise ValueError("there is no depth near the middle: what is there is too near or too far")
    bodies = {}
    for label in np.flatnonzero(np.bincount(labels.ravel())[1:] >= _FEWEST_SAMPLES) + 1:
        rows, columns = (labels == label).nonzero()
        points = places[rows, columns]
        piece = _Piece(rows, columns, complex(np.median(points.real), np.median(points.imag)))
        size = max(np.ptp(points.imag), np.ptp(drops[rows, columns]))
        if _is_table(piece, depths, drops, level):
            labels[rows, columns] = 0
        elif size < _LARGEST and _stands_out(piece, depths):
            bodies[label] = piece
    central = [body for label, body in bodies.items() if label in labels[window]]
    nearest = min(central, key=lambda body: abs(body.place), default=None)
    others = (labels > 0) & ~np.isin(labels, list(bodies))
    if not nearest or (others & (np.abs(places) < abs(nearest.place)))[window].mean() > _IN_FRONT:
        raise ValueError(
            "in the depth, nothing near the middle stands out from what is behind it. "
            "Stand clear of walls and furniture, or choose by a click or a box"
        )
    limbs = _with_limbs(nearest, bodies.values())
    cells = np.hstack([(limb.columns, limb.rows) for limb in limbs])
    x, y, width, height = cv2.boundingRect(np.ascontiguousarray(cells.T, np.int32))
    return Box(x * across, y * down, width * across, height * down)


def _is_level(places: np.ndarray, drops: np.ndarray) -> np.ndarray:
    """A floor, a table's top or a ceiling, which would join all that stands on it."""
    runs, rises = (part[:-_REACH] - part[_REACH:] for part in (places.real, drops))
    flat = np.abs(runs) > np.abs(rises)
    # It is flat above a sample and below it. A floor goes on below the picture.
    beyond = np.ones((_REACH, drops.shape[1]), bool)
    return np.vstack([~beyond, flat]) & np.vstack([flat, beyond])


def _connected(depths: np.ndarray, used: np.ndarray) -> np.ndarray:
    """A label for each sample, which is zero for those that are not used."""
    logs = np.log(np.where(used, depths, math.nan))
    # The samples, with a pixel between each two for whether they are joined.
    joints = np.zeros(2 * np.array(depths.shape) - 1, np.uint8)
    joints[::2, ::2] = used
    joints[1::2, ::2] = np.abs(np.diff(logs, axis=0)) < _JUMP
    joints[::2, 1::2] = np.abs(np.diff(logs, axis=1)) < _JUMP
    return cv2.connectedComponents(joints, connectivity=4)[1][::2, ::2]


def _stands_out(piece: _Piece, depths: np.ndarray) -> bool:
    """On its left and on its right. A wall goes on, or out of the picture's side."""
    own = np.zeros(depths.shape, bool)
    own[piece.rows, piece.columns] = True
    rows, last = np.unique(piece.rows), own.shape[1] - 1
    steps = np.arange(1, _REACH + 1)[:, None]
    for way, ends in (-1, own[rows].argmax(1)), (1, last - own[rows, ::-1].argmax(1)):
        beside = depths[rows, (ends + way * steps).clip(0, last)].max(0)
        if (beside > (1 + _JUMP) * depths[rows, ends]).mean() < 0.5:
            return False
    return True


def _is_table(piece: _Piece, depths: np.ndarray, drops: np.ndarray, level: np.ndarray) -> bool:
    """Whether a level surface goes far back from its top. What stands on that is meant."""
    columns, first = np.unique(piece.columns, return_index=True)
    top = piece.rows[first], columns
    as_high = level[:, columns] & np.isclose(drops[:, columns], drops[top], rtol=2 * _JUMP)
    behind = depths[:, columns] > depths[top] + _TABLE
    goes_back = (as_high & ~behind).any(0) & (as_high & behind).any(0)
    return bool(goes_back.mean() > 0.5)


def _with_limbs(first: _Piece, pieces: Iterable[_Piece]) -> list[_Piece]:
    whole, rest = [first], [piece for piece in pieces if piece is not first]
    for part in whole:  # It grows as it is read.
        whole += [piece for piece in rest if _are_joined(part, piece)]
        rest = [piece for piece in rest if not _are_joined(part, piece)]
    return whole


def _are_joined(one: _Piece, other: _Piece) -> bool:
    """A leading leg is in front of the rest, and two legs may join above the picture."""
    are_cut = max(one.rows.min(), other.rows.min()) < _REACH
    overlap = np.isin(one.columns, other.columns).any()
    return bool(abs(one.place - other.place) < _LIMBS_APART and (overlap or are_cut))
