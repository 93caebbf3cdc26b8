"""The boxes that a click may mean, and the cues by which each is judged."""

from __future__ import annotations

import itertools
from collections.abc import Generator

import numpy as np

from ..box import Box
from ..frame import Frame
from .maps import VIEW, edge_maps, object_maps, palette_shares, views

_SIDE = 16  # of a typical candidate, in a view's pixels
_SMALLEST_SIDE, _MOST_SCALES = 7.0, 13
_SHAPES = ((8, 32), (10, 26), (12, 22), (14, 18), (16, 16), (18, 14), (22, 12), (26, 10), (32, 8))
_SHIFTS = (-0.26, -0.12, 0.0, 0.12, 0.26)
_STRIP = 3
# Left, top, right and bottom in a view. Every view has the same candidates.
_LEFT, _TOP, _RIGHT, _BOTTOM = _EDGES = (
    VIEW // 2
    + np.array(
        [
            np.array([-width, -height, width, height]) // 2
            + [round(x * width), round(y * height)] * 2
            for (width, height), x, y in itertools.product(_SHAPES, _SHIFTS, _SHIFTS)
        ]
    ).T
)


def candidates_in_steps(
    frame: Frame, x: float, y: float, views_a_step: int = _MOST_SCALES
) -> Generator[None, None, tuple[np.ndarray, np.ndarray]]:
    """Rows of left, top, right and bottom, cut to the frame, and a row of cues for each."""
    height, width = frame.shape[:2]
    frame_side = Box(0, 0, width, height).side
    sides = 0.72 * frame_side * 2 ** (-np.arange(_MOST_SCALES) / 2)
    pitches = sides[sides >= min(_SMALLEST_SIDE, sides[0])] / _SIDE
    colours = yield from views(frame, x, y, pitches)
    looks = []
    for start in range(0, len(colours), views_a_step):
        looks.append(np.array(_look_cues(colours[start : start + views_a_step]), np.float32))
        yield
    whole = (_EDGES.T[:, None] - VIEW / 2) * pitches[:, None] + (x, y, x, y)
    boxes = whole.clip(0, (width, height, width, height))
    shapes = np.array(_shape_cues(whole, boxes, x, y, frame_side), np.float32)
    cues = np.concatenate([np.concatenate(looks, axis=2), shapes])
    return boxes.reshape(-1, 4), cues.reshape(len(cues), -1).T


def _shape_cues(
    whole: np.ndarray, boxes: np.ndarray, x: float, y: float, frame_side: float
) -> list[np.ndarray]:
    left, top, right, bottom = np.moveaxis(whole, 2, 0)
    width, height = right - left, bottom - top
    size, aspect = np.log(np.sqrt(width * height) / frame_side), np.log(width / height)
    off_centre = ((left + right - 2 * x) / width) ** 2 + ((top + bottom - 2 * y) / height) ** 2
    in_frame = (boxes[..., 2:] - boxes[..., :2]).prod(axis=2) / (width * height)
    few_pixels = np.minimum(np.log(np.sqrt(width * height) / 24), 0)
    return [size, (size + 2.2) ** 2, aspect, aspect**2, off_centre, in_frame, few_pixels]


def _look_cues(colours: np.ndarray) -> list[np.ndarray]:
    """Each cue is an array of candidates by views."""
    shares = palette_shares(colours)
    maps = np.stack([*object_maps(colours, shares), *edge_maps(colours)], axis=1)
    means = _Means(np.concatenate([maps, np.moveaxis(colours, 3, 1) + 2, shares], axis=1))
    likely, edges, colour, palette = slice(0, 4), slice(4, 6), slice(6, 9), slice(9, None)

    box = means.over(_LEFT, _TOP, _RIGHT, _BOTTOM)
    across, down = (_RIGHT - _LEFT) // 4, (_BOTTOM - _TOP) // 4
    core = means.over(_LEFT + across, _TOP + down, _RIGHT - across, _BOTTOM - down)
    wide = means.over(_LEFT - 7, _TOP - 7, _RIGHT + 7, _BOTTOM + 7)
    busy = box[edges].mean(axis=0) + 0.01
    inner, outer, line = means.strips(-_STRIP, 0), means.strips(0, _STRIP), means.strips(-1, 1)
    beyond = means.strips(_STRIP, 8)

    # A side's own edges run along it; those that cross it belong to something larger.
    sides, along, crossing = np.arange(4), np.array([4, 5, 4, 5]), np.array([5, 4, 5, 4])
    by_side = [
        *inner[:, likely].swapaxes(0, 1),
        *outer[:, likely].swapaxes(0, 1),
        *(
            np.log(part / busy + 0.1)
            for part in (
                line[sides, along],
                line[sides, crossing],
                inner[sides, along],
                outer[sides, along],
                outer[sides, crossing],
                beyond[:, edges].mean(axis=1),
            )
        ),
        np.log(np.abs(inner[:, colour] - outer[:, colour]).sum(axis=1) / busy + 0.3),
        _likeness(box[palette], outer[:, palette]),
        _likeness(inner[:, palette], outer[:, palette]),
        _likeness(core[palette], inner[:, palette]),
        _likeness(outer[:, palette], beyond[:, palette]),
    ]
    cues = [
        *box[likely],
        *core[likely],
        *wide[likely],
        np.log(busy),
        np.log(core[edges].mean(axis=0) / busy + 0.1),
        np.log(wide[edges].mean(axis=0) / busy + 0.1),
        np.log((box[4] + 0.01) / (box[5] + 0.01)),
        _likeness(box[palette], beyond[:, palette].mean(axis=0)),
        _likeness(core[palette], outer[:, palette].mean(axis=0)),
        _likeness(outer[0, palette], outer[2, palette]),
        _likeness(outer[1, palette], outer[3, palette]),
        _likeness(inner[0, palette], inner[2, palette]),
        _likeness(inner[1, palette], inner[3, palette]),
        (box[palette] ** 2).sum(axis=0),
        *np.tanh(8 * (box[colour] - outer[:, colour].mean(axis=0))),
        *(outer[3, likely] - outer[1, likely]),
    ]
    for values in by_side:
        cues += [values.mean(axis=0), values.min(axis=0), values.max(axis=0)]
        cues.append(values[0] + values[2] - values[1] - values[3])
    return cues


def _likeness(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The Bhattacharyya coefficient of two colour histograms."""
    return np.sqrt(first * second).sum(axis=-3)


class _Means:
    """Means of maps over rectangles, from an integral image: maps by candidates by views."""

    def __init__(self, maps: np.ndarray) -> None:
        self._sums = np.zeros((VIEW + 1, VIEW + 1, maps.shape[1], len(maps)), np.float32)
        self._sums[1:, 1:] = maps.transpose(2, 3, 1, 0)
        for lines in (self._sums, self._sums.swapaxes(0, 1)):
            for before, line in itertools.pairwise(lines):  # Several times faster than cumsum.
                line += before

    def over(self, *edges: np.ndarray) -> np.ndarray:
        left, top = (edge.clip(0, VIEW - 1) for edge in edges[:2])
        right, bottom = (edge.clip(1, VIEW) for edge in edges[2:])
        sums = self._sums
        total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
        area = ((right - left) * (bottom - top)).astype(np.float32)
        return np.maximum(total.swapaxes(0, 1) / area[:, None], 0, order="C")

    def strips(self, start: int, end: int) -> np.ndarray:
        """Along the left, top, right and bottom sides, from `start` to `end` pixels outside."""
        return np.array(
            [
                self.over(_LEFT - end, _TOP, _LEFT - start, _BOTTOM),
                self.over(_LEFT, _TOP - end, _RIGHT, _TOP - start),
                self.over(_RIGHT + start, _TOP, _RIGHT + end, _BOTTOM),
                self.over(_LEFT, _BOTTOM + start, _RIGHT, _BOTTOM + end),
            ]
        )
