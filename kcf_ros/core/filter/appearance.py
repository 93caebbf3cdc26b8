"""What the box itself looks like. The filter also answers to the background in its window.

Edges, brightness and colour are each standardised, so that a change of light leaves them alone.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box
from ..frame import as_pixels, sample
from .features import HOG_CELL, HOG_CHANNELS, Features
from .learning import Learning
from .locator import Window

# The box takes CELLS x CELLS of a grid that has one more cell on every side.
CELLS = 6
GRID = CELLS + 2
PIXELS = GRID * HOG_CELL
_FEATURES = Features("hog+color")
# The sums of squares of edges, brightness and colour that noise alone would reach.
_FLOORS = (1e-2, 1e-3, 1.5e-3)
_RECENT_RATE, _USUAL_RATE = 0.1, 0.03


class Appearance(NamedTuple):
    grid: np.ndarray
    # The norms of edges, brightness and colour before they were scaled.
    norms: np.ndarray


def describe(window: Window, box: Box) -> Appearance:
    """From the window's patch, so that the cost does not depend on the frame."""
    region = window.map(box, len(window.patch)).scaled(GRID / CELLS, GRID / CELLS)
    grids, norms = describe_each(sample(as_pixels(window.patch), region, PIXELS, PIXELS))
    return Appearance(grids[0], norms[0])


def describe_each(patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    grids, norms = _FEATURES(patches), np.empty((len(patches), 3), np.float32)
    _native.standardise(grids, _FLOORS, norms)
    return grids, norms


class Comparison(NamedTuple):
    """An appearance against the recent, the usual and the first one: a row for each."""

    # The correlations of edges, brightness and colour; then of edges in each half of the box.
    likeness: np.ndarray
    # What `alignment.refine` needs.
    moments: np.ndarray

    @property
    def imbalance(self) -> float:
        """How much more one half of the box is like the usual look than the opposite half."""
        left, right, top, bottom = self.likeness[1, 3:].tolist()
        return 2 * max(abs(left - right), abs(top - bottom))


class Memory:
    """The target as it looks now, as it usually looks, and as it looked when it was chosen."""

    def __init__(self, first: Appearance) -> None:
        self.norms = first.norms.copy()
        self._means = np.stack([first.grid] * 3)
        self._standardise()

    def compare(self, appearance: Appearance) -> Comparison:
        products = np.empty((3, len(_SUMS)), np.float32)
        _native.cell_products(self._templates, appearance.grid, products)
        sums = products.dot(_SUMS)
        return Comparison(sums[:, :7], sums[:, 7:])

    def colour_pattern(self) -> np.ndarray:
        """The usual brightness and colour of the box's cells, together of unit norm."""
        weights = self.norms[[1, 2, 2]] / (np.hypot(*self.norms[1:]) + np.float32(1e-6))
        return self._templates[1, 1:-1, 1:-1, HOG_CHANNELS:] * weights

    def edge_likeness(self, grids: np.ndarray) -> np.ndarray:
        """Of many grids at once, to the usual one."""
        edges = np.zeros_like(grids[0])
        edges[1:-1, 1:-1, :HOG_CHANNELS] = self._templates[1, 1:-1, 1:-1, :HOG_CHANNELS]
        return grids.reshape(len(grids), -1).dot(edges.ravel())

    def learn(self, appearance: Appearance, learning: Learning) -> None:
        slow = learning.rate(_USUAL_RATE)
        for mean, rate in zip(self._means, (learning.rate(_RECENT_RATE), slow), strict=False):
            mean += rate * (appearance.grid - mean)
        self.norms += slow * (appearance.norms - self.norms)
        self._standardise()

    def _standardise(self) -> None:
        self._templates = self._means.copy()
        _native.standardise(self._templates, _FLOORS, np.empty((3, 3), np.float32))


def _sums() -> np.ndarray:
    """The matrix that sums the native `cell_products` into a `Comparison`."""
    columns = []
    half = GRID // 2
    inner, before, after = slice(1, -1), slice(1, half), slice(half, -1)
    halves = (inner, before), (inner, after), (before, inner), (after, inner)
    for cells in [(inner, inner, group) for group in range(3)] + [(*h, 0) for h in halves]:
        columns.append(np.zeros((GRID, GRID, 7)))
        columns[-1][cells] = 1
    # Between two neighbouring cells, the two crossed products differ in step with a shift
    # (`pull`), and fall short of the straight ones by the sharpness there (`stiffness`).
    places = np.arange(GRID - 1) - (GRID - 2) / 2
    for onward, back, order in (3, 4, (0, 1, 2)), (5, 6, (1, 0, 2)):
        for power, stiffness in (0, False), (1, False), (0, True), (1, True), (2, True):
            column, weights = np.zeros((GRID, GRID, 7)), places**power
            column[:, :-1, onward] = -weights if stiffness else weights
            column[:, :-1, back] = -weights
            if stiffness:
                column[:, :-1, 0] += weights
                column[:, 1:, 0] += weights
            columns.append(column.transpose(order))
    return np.stack([column.ravel() for column in columns], axis=1).astype(np.float32)


_SUMS = _sums()
