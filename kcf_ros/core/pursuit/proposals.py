"""Propose where else the target might be, one tile of the frame at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from .. import _native
from ..box import Box
from ..filter.colour import ColourModel, colour_bins
from ..filter.features import Features
from ..frame import Frame, sample
from .appearance import CELLS, COLOUR_FLOOR, PIXELS, Memory

_COLOURS = Features("color")
_TILE = 64  # cells a side
_SHORTLIST = 6
_LIKELIHOOD_WEIGHT = 1.3


class Sweep:
    """Tiles in order of distance from a box. Every other turn is the nearest tile's."""

    def __init__(self, box: Box, frame_width: int, frame_height: int) -> None:
        self._box = box
        reach = (_TILE - CELLS) / CELLS
        x, y = box.centre
        across = _steps(x, box.width * reach, frame_width)
        down = _steps(y, box.height * reach, frame_height)
        moves = (across[:, None] + 1j * down).ravel()
        self._moves = moves[np.abs(moves).argsort(kind="stable")]

    def __len__(self) -> int:
        return len(self._moves)

    def box_at(self, turn: int) -> Box:
        """The box moved to the middle of this turn's tile."""
        move = complex(self._moves[turn % 2 * (turn // 2 + 1) % len(self)])
        return self._box.moved(move.real, move.imag)


def propose(
    frame: Frame, around: Box, avoid: Iterable[Box], memory: Memory, colours: ColourModel | None
) -> Box | None:
    """The likeliest box of this size in the tile: colours rank all places, edges the best few."""
    cell_width, cell_height = around.width / CELLS, around.height / CELLS
    left, columns = _fit(around.centre[0], cell_width, frame.shape[1])
    top, rows = _fit(around.centre[1], cell_height, frame.shape[0])
    tile = sample(frame, Box(left, top, columns * cell_width, rows * cell_height), columns, rows)
    bonus = np.zeros((rows, columns), np.float32)
    if colours:
        bonus = colours.likelihood.take(colour_bins(tile[0])) * _LIKELIHOOD_WEIGHT
    ranks = np.empty((rows - CELLS + 1, columns - CELLS + 1), np.float32)
    _native.match(_COLOURS(tile)[0], bonus, memory.colours, COLOUR_FLOOR, ranks)

    for box in avoid:
        x, y = box.centre
        row, column = (y - top) / cell_height, (x - left) / cell_width
        _rule_out(ranks, round(row - CELLS / 2), round(column - CELLS / 2))
    regions, firsts = [], []
    for _ in range(_SHORTLIST):
        row, column = divmod(int(ranks.argmax()), ranks.shape[1])
        if ranks[row, column] == -np.inf:
            break
        x, y = left + column * cell_width, top + row * cell_height
        regions.append(Box(x, y, CELLS * cell_width, CELLS * cell_height))
        firsts.append(ranks.item(row, column))
        _rule_out(ranks, row, column)
    if not regions:
        return None
    patches = np.concatenate([sample(frame, region, PIXELS, PIXELS) for region in regions])
    best = regions[int((memory.edge_likeness(patches) + firsts).argmax())]
    return Box.around(*best.centre, around.width, around.height)


def _steps(start: float, step: float, size: int) -> np.ndarray:
    """The moves after which a tile still shows new parts of the frame."""
    return step * np.arange(-round(start / step), round((size - start) / step) + 1)


def _fit(centre: float, cell: float, size: int) -> tuple[float, int]:
    """Start and cell count of a tile that overhangs the frame by no more than a cell."""
    count = max(min(_TILE, math.ceil(size / cell) + 2), CELLS + 1)
    return min(max(centre - count * cell / 2, -cell), size + cell - count * cell), count


def _rule_out(ranks: np.ndarray, row: int, column: int) -> None:
    reach = CELLS // 2
    rows = slice(max(row - reach, 0), max(row + reach + 1, 0))
    ranks[rows, max(column - reach, 0) : max(column + reach + 1, 0)] = -np.inf
