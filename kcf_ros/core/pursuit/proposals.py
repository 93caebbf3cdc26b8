"""Propose where else the target might be, in one tile of the frame."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box
from ..filter.appearance import CELLS, GRID, PIXELS, Memory, describe_each
from ..filter.colour import ColourModel
from ..filter.features import Features
from ..frame import Frame, cut_out, sample, sample_each

_COLOURS = Features("color")
_TILE = 64  # cells a side
# How far apart tiles lie, in boxes, so that every box is wholly in one.
TILE_STEP = (_TILE - CELLS) / CELLS
_MARGIN = GRID / CELLS
_SHORTLIST = 5
_LIKELIHOOD_WEIGHT = 1.3
# The sum of squares that noise alone would reach.
_COLOUR_FLOOR = 3e-3


class Proposal(NamedTuple):
    box: Box
    rank: float


def propose(
    frame: Frame,
    around: Box,
    avoid: Iterable[Box],
    memory: Memory,
    colours: ColourModel,
    zooms: tuple[float, ...] = (),
) -> Proposal | None:
    """The likeliest box in the tile round this one.

    Colours rank all places, and edges the best few. The best of those is tried at these zooms too.
    """
    cell_width, cell_height = around.width / CELLS, around.height / CELLS
    left, columns = _fit(around.centre[0], cell_width, frame.shape[1])
    top, rows = _fit(around.centre[1], cell_height, frame.shape[0])
    region = Box(left, top, columns * cell_width, rows * cell_height)
    pixels, *corner = cut_out(frame, region.scaled(1.1, 1.1))
    tile = sample(pixels, region.moved(-corner[0], -corner[1]), columns, rows)
    bonus = colours.paint(tile[0], 1, 1)[1] * _LIKELIHOOD_WEIGHT
    ranks = np.empty((rows - CELLS + 1, columns - CELLS + 1), np.float32)
    _native.match(_COLOURS(tile)[0], bonus, memory.colour_pattern(), _COLOUR_FLOOR, ranks)

    for box in avoid:
        x, y = box.centre
        row, column = (y - top) / cell_height, (x - left) / cell_width
        _rule_out(ranks, round(row - CELLS / 2), round(column - CELLS / 2))
    boxes, by_colour = [], []
    for _ in range(_SHORTLIST):
        row, column = divmod(int(ranks.argmax()), ranks.shape[1])
        if ranks.item(row, column) == -math.inf:
            break
        boxes.append(Box(left + column * cell_width, top + row * cell_height, *around[2:]))
        by_colour.append(ranks.item(row, column))
        _rule_out(ranks, row, column)
    if not boxes:
        return None

    def by_edges(boxes: list[Box]) -> np.ndarray:
        regions = [box.scaled(_MARGIN, _MARGIN).moved(-corner[0], -corner[1])[:] for box in boxes]
        grids, _ = describe_each(sample_each(pixels, np.array(regions), PIXELS, PIXELS))
        return memory.edge_likeness(grids)

    edges = by_edges(boxes)
    best = int((edges + by_colour).argmax())
    if zooms:
        sizes = [boxes[best].scaled(zoom, zoom) for zoom in zooms]
        other = by_edges(sizes)
        if other.max() > edges[best]:
            return Proposal(sizes[int(other.argmax())], float(other.max()) + by_colour[best])
    return Proposal(boxes[best], edges.item(best) + by_colour[best])


def _fit(centre: float, cell: float, size: int) -> tuple[float, int]:
    """Start and cell count of a tile that overhangs the frame by no more than a cell."""
    count = max(min(_TILE, math.ceil(size / cell) + 2), CELLS + 1)
    return min(max(centre - count * cell / 2, -cell), size + cell - count * cell), count


def _rule_out(ranks: np.ndarray, row: int, column: int) -> None:
    reach = CELLS // 2
    rows = slice(max(row - reach, 0), max(row + reach + 1, 0))
    ranks[rows, max(column - reach, 0) : max(column + reach + 1, 0)] = -np.inf
