"""Looks for the target elsewhere in the frame, one tile at a time."""

from __future__ import annotations

import functools
import itertools
import math
from collections import deque
from collections.abc import Iterable

import numpy as np

from .. import _native
from ..filter.alignment import resized
from ..filter.descriptor import (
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
from ..frame import Frame, Size, frame_size, sample
from ..pose import Pose
from .appearance import Model
from .types import A_WHILE, Status, TrackState

_COLOURS = Features("color")
_TILE = 64  # cells a side
_ROW = 4
_SHORTLIST = 4
_LIKELIHOOD_WEIGHT = 1.3
# The sum of squares that noise alone would reach.
_COLOUR_FLOOR = 3e-3
# Seconds between tiles: while the track is sure, while it is seen but in doubt, and once it has
# been away for a while. Until then there is one on every frame, and so for a while after a cut.
_WATCH_EVERY, _DOUBT_EVERY, _AWAY_EVERY = 0.4, 0.1, 0.05
# A target that has been away may be nearer or farther by now. One that has never been seen may be
# of any size.
_ZOOMS, _ANY_ZOOMS = (
    (1.35, 1 / 1.35, 1.8, 1 / 1.8, 1 / 2.4),
    (1.4, 1 / 1.4, 2, 1 / 2, 2.8, 1 / 2.8, 1 / 4),
)
_TILTED, _OWN_EVERY, _ZOOMS_A_LAP = 0.2, 8, 2


class Redetector:
    """It goes round all tiles, nearest first, and comes back to the target's own in between.
    Once the target has been away for a while, each lap ends with tiles at other sizes.
    """

    def __init__(self) -> None:
        self._turn = self._watch_turn = 0
        self._looked_at = self._cut_at = -math.inf
        self._matched = True
        self._tried: deque[Pose] = deque(maxlen=4)

    def find(self, frame: Frame, state: TrackState, model: Model) -> Pose | None:
        unseen, best = state.time_unseen, state.best
        if state.is_sure:
            self._turn, every = 0, _WATCH_EVERY
            self._tried.clear()
        elif state.status is Status.TRACKING:
            every = _DOUBT_EVERY if best.score < 0.9 else _WATCH_EVERY / 2
        else:
            if self._matched and not state.camera.match:
                self._turn, self._cut_at = 0, state.seconds
                self._tried.clear()
            every = _AWAY_EVERY * (min(unseen, (state.seconds - self._cut_at) / 2) > A_WHILE)
        self._matched = state.camera.match > 0
        if state.seconds - self._looked_at < every or any(h.hits for h in state.hypotheses[1:]):
            return None
        self._looked_at = state.seconds
        if state.is_sure:
            turn, self._watch_turn = self._watch_turn, self._watch_turn + 1
        else:
            turn, self._turn = self._turn, self._turn + 1

        size, last = frame_size(frame), state.last_seen.pose
        # A camera that rolled may be level again.
        if unseen > A_WHILE and abs(last.angle) > _TILTED and turn % 3 == 2:
            last = last._replace(angle=0.0)
        zooms = () if unseen <= A_WHILE else _ZOOMS if math.isfinite(unseen) else _ANY_ZOOMS
        tiles = Tiles(last, size)
        sweep = [
            rank
            for start in range(1, len(tiles) + 1, _OWN_EVERY)
            for rank in (0, *range(start, min(start + _OWN_EVERY, len(tiles))))
        ]
        lap, turn = divmod(turn, len(sweep) + min(len(zooms), _ZOOMS_A_LAP))
        if turn < len(sweep):
            tile = tiles.at(sweep[turn])
        else:
            rank, rung = divmod(lap * _ZOOMS_A_LAP + turn - len(sweep), len(zooms))
            tile = Tiles(resized(last, zooms[rung], zooms[rung], size), size).at(rank)
        found = best_in_tile(frame, tile, (best.pose, *self._tried), model)
        self._tried.append(found or last)
        return found


def likest_near(frame: Frame, pose: Pose, model: Model) -> list[Pose]:
    """Other places in the tile round this one. Where there is one distractor there may be a row."""
    known = [pose]
    while len(known) <= _ROW and (found := best_in_tile(frame, pose, known, model)):
        known.append(found)
    return known[1:]


def best_in_tile(frame: Frame, around: Pose, avoid: Iterable[Pose], model: Model) -> Pose | None:
    """Colours rank all places, and edges the best few."""
    cell_width, cell_height, axis = around.width / CELLS, around.height / CELLS, around.axis
    # Along the pose's own axes, from the frame's middle.
    middle = complex(*frame_size(frame)) / 2
    _, _, across, down = Pose(0j, *frame_size(frame), around.angle).bounds
    at = (around.centre - middle) / axis
    left, columns = _fit(at.real, cell_width, across)
    top, rows = _fit(at.imag, cell_height, down)

    def place(row: float, column: float) -> complex:
        return middle + axis * complex(left + column * cell_width, top + row * cell_height)

    region = Pose(
        place(rows / 2, columns / 2), columns * cell_width, rows * cell_height, around.angle
    )
    tile = sample(frame, [region], columns, rows)
    assert model.locator.colours
    bonus = model.locator.colours.paint(tile[0]) * (_LIKELIHOOD_WEIGHT * (1 - model.relit))
    # The first view has a map of its own, which nothing that was learned since can spoil.
    maps = np.empty((2, rows - CELLS + 1, columns - CELLS + 1), np.float32)
    patterns = colour_patterns(model.gallery.templates[USUAL : FIRST + 1])
    _native.match(_COLOURS(tile)[0], bonus, patterns, _COLOUR_FLOOR, maps)

    for pose in avoid:
        if abs(math.log(pose.side / around.side)) < 0.4:
            at = (pose.centre - middle) / axis
            row, column = (at.imag - top) / cell_height, (at.real - left) / cell_width
            _rule_out(maps, round(row - CELLS / 2), round(column - CELLS / 2))
    poses, by_colour = [], []
    for ranks in (maps[0],) * (_SHORTLIST - 1) + (maps[1],):
        row, column = divmod(int(ranks.argmax()), ranks.shape[1])
        if ranks.item(row, column) == -math.inf:
            break
        poses.append(around._replace(centre=place(row + CELLS / 2, column + CELLS / 2)))
        by_colour.append(max(maps.item(0, row, column), maps.item(1, row, column)))
        _rule_out(maps, row, column)
    if not poses:
        return None
    compared = compare(describe(frame, poses), model.gallery.own[USUAL:])
    alike = (compared[:, :, EDGES] + compared[:, :, BANDS]).max(axis=1)
    return poses[int((alike + by_colour).argmax())].kept_in(*frame_size(frame))


class Tiles:
    """A pose moved to the middle of each tile, nearest first. They lie these steps apart."""

    def __init__(self, pose: Pose, size: Size, steps: complex | None = None) -> None:
        self._pose = pose = pose.kept_in(*size)
        steps = steps or complex(pose.width, pose.height) * (_TILE - CELLS) / CELLS
        self._across, self._down = across, down = steps.real, steps.imag
        _, _, width, height = Pose(0j, *size, pose.angle).bounds
        at = (pose.centre - complex(*size) / 2) / pose.axis + complex(width, height) / 2
        spans = (
            at.real / across,
            (width - at.real) / across,
            at.imag / down,
            (height - at.imag) / down,
        )
        self._order = _by_distance(*map(round, spans), round(math.log2(down / across)))

    def __len__(self) -> int:
        return len(self._order)

    def at(self, rank: int) -> Pose:
        """After the last, it starts again."""
        column, row = self._order[rank % len(self._order)]
        return self._pose.moved(complex(column * self._across, row * self._down) * self._pose.axis)


@functools.lru_cache(maxsize=64)
def _by_distance(left: int, right: int, up: int, down: int, tallness: int) -> list[tuple[int, int]]:
    tiles = itertools.product(range(-left, right + 1), range(-up, down + 1))
    return sorted(tiles, key=lambda tile: math.hypot(tile[0], tile[1] * 2.0**tallness))


def _fit(centre: float, cell: float, size: float) -> tuple[float, int]:
    """Start and cell count of a tile that overhangs the frame by no more than a cell."""
    count = max(min(_TILE, math.ceil(size / cell) + 2), CELLS + 1)
    return min(
        max(centre - count * cell / 2, -size / 2 - cell), size / 2 + cell - count * cell
    ), count


def _rule_out(maps: np.ndarray, row: int, column: int) -> None:
    reach = CELLS // 2
    rows = slice(max(row - reach, 0), max(row + reach + 1, 0))
    maps[:, rows, max(column - reach, 0) : max(column + reach + 1, 0)] = -np.inf
