"""Proposals from elsewhere in the frame, one tile at a time."""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from .. import _native
from ..box import Box, kept_in
from ..filter.appearance import (
    BANDS,
    CELLS,
    EDGES,
    FIRST,
    USUAL,
    colour_patterns,
    compare,
    describe,
)
from ..filter.features import Features
from ..frame import Frame, frame_size, sample
from .model import Model
from .state import Hypothesis, State

_COLOURS = Features("color")
_TILE = 64  # cells a side
_SHORTLIST = 4
_LIKELIHOOD_WEIGHT = 1.3
# The sum of squares that noise alone would reach.
_COLOUR_FLOOR = 3e-3
# Frames between tiles while the target is seen; under this score there is one on every frame.
_WATCH_EVERY, _DOUBTFUL = 12, 0.85
# A target that has been away for long may be nearer or farther by now.
_LONG_AWAY = 10
# A part of the target matches a smaller box poorly, but better than one of its own size. So another
# size needs this sum of the cosines of edges and bands.
_WHOLE = 1.25
_ZOOMS = (1.3, 1 / 1.3), (1.6, 1 / 1.6)


class Search:
    """Every third turn takes the target's own tile; the others go round all, nearest first."""

    def __init__(self) -> None:
        self._turn = self._watch_turn = self._wait = 0
        self._tried: deque[Box] = deque(maxlen=4)

    def propose(self, frame: Frame, state: State, model: Model) -> list[Hypothesis]:
        self._wait -= 1
        if state.unseen or state.score < _DOUBTFUL:
            confirming = state.challenger and state.challenger.streak
            if confirming or ((state.unseen > _LONG_AWAY or state.challenger) and state.age % 2):
                return []
            turn = self._turn
            self._turn += 1
        elif self._wait > 0:
            self._turn = 0
            self._tried.clear()
            return []
        else:
            turn, self._wait = self._watch_turn, _WATCH_EVERY
            self._watch_turn += 1
        last = kept_in(state.last_in_scene, *frame_size(frame))
        steps = [side * (_TILE - CELLS) / CELLS for side in last[2:]]
        tile, tiles = nearest_tile(last, frame, turn - turn // 3 if turn % 3 else 0, steps)
        sweep = turn // (2 * tiles if turn % 3 else 3)
        zooms = _ZOOMS[sweep % 2] if state.unseen > _LONG_AWAY else ()
        found = best_in_tile(frame, tile, (state.followed.box, *self._tried), model, zooms)
        self._tried.append(found or last)
        return [Hypothesis(found, support=state.support_elsewhere)] if found else []


def best_in_tile(
    frame: Frame, around: Box, avoid: Iterable[Box], model: Model, zooms: tuple[float, ...] = ()
) -> Box | None:
    """Colours rank all places, and edges the best few. The best is tried at these zooms too."""
    cell_width, cell_height = around.width / CELLS, around.height / CELLS
    left, columns = _fit(around.centre[0], cell_width, frame.shape[1])
    top, rows = _fit(around.centre[1], cell_height, frame.shape[0])
    region = Box(left, top, columns * cell_width, rows * cell_height)
    tile = sample(frame, [region], columns, rows)
    assert model.locator.colours
    bonus = model.locator.colours.paint(tile[0]) * (_LIKELIHOOD_WEIGHT * (1 - model.relit))
    colours = _COLOURS(tile)[0]
    # The first view has a map of its own, which nothing that was learned since can spoil.
    maps = np.empty((2, rows - CELLS + 1, columns - CELLS + 1), np.float32)
    templates = model.templates[USUAL : FIRST + 1]
    _native.match(colours, bonus, colour_patterns(templates), _COLOUR_FLOOR, maps)

    for box in avoid:
        x, y = box.centre
        row, column = (y - top) / cell_height, (x - left) / cell_width
        _rule_out(maps, round(row - CELLS / 2), round(column - CELLS / 2))
    boxes, by_colour = [], []
    for ranks in (maps[0],) * (_SHORTLIST - 1) + (maps[1],):
        row, column = divmod(int(ranks.argmax()), ranks.shape[1])
        if ranks.item(row, column) == -math.inf:
            break
        boxes.append(Box(left + column * cell_width, top + row * cell_height, *around[2:]))
        by_colour.append(max(maps.item(0, row, column), maps.item(1, row, column)))
        _rule_out(maps, row, column)
    if not boxes:
        return None

    def likeness(boxes: list[Box]) -> list[float]:
        alike = compare(describe(frame, boxes), templates).tolist()
        return [max(a[EDGES] + a[BANDS], b[EDGES] + b[BANDS]) for a, b in alike]

    alike = likeness(boxes)
    best = max(range(len(boxes)), key=lambda index: alike[index] + by_colour[index])
    if zooms:
        sizes = [boxes[best].scaled(zoom, zoom) for zoom in zooms]
        other = likeness(sizes)
        if max(other) > max(alike[best], _WHOLE):
            return sizes[other.index(max(other))]
    return boxes[best]


def nearest_tile(box: Box, frame: Frame, rank: int, steps: list[float]) -> tuple[Box, int]:
    """The box moved to the middle of the tile of this rank in distance, and how many there are."""
    (x, y), (width, height), (across, down) = box.centre, frame_size(frame), steps
    spans = (
        round(x / across),
        round((width - x) / across),
        round(y / down),
        round((height - y) / down),
    )
    tiles = _by_distance(*spans, round(math.log2(down / across)))
    column, row = tiles[rank % len(tiles)]
    return box.moved(column * across, row * down), len(tiles)


@functools.lru_cache(maxsize=64)
def _by_distance(left: int, right: int, up: int, down: int, tallness: int) -> list[tuple[int, int]]:
    tiles = itertools.product(range(-left, right + 1), range(-up, down + 1))
    return sorted(tiles, key=lambda tile: math.hypot(tile[0], tile[1] * 2.0**tallness))


def _fit(centre: float, cell: float, size: int) -> tuple[float, int]:
    """Start and cell count of a tile that overhangs the frame by no more than a cell."""
    count = max(min(_TILE, math.ceil(size / cell) + 2), CELLS + 1)
    return min(max(centre - count * cell / 2, -cell), size + cell - count * cell), count


def _rule_out(maps: np.ndarray, row: int, column: int) -> None:
    reach = CELLS // 2
    rows = slice(max(row - reach, 0), max(row + reach + 1, 0))
    maps[:, rows, max(column - reach, 0) : max(column + reach + 1, 0)] = -np.inf
