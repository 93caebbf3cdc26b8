"""What the box itself looks like. The filter also answers to the background in its window."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..filter.colour import colour_bins, histogram
from ..filter.features import HOG_CELL, HOG_CHANNELS, Features
from ..filter.rates import Rates

CELLS = 6
PIXELS = CELLS * HOG_CELL
# Sums of squares that noise alone would reach.
COLOUR_FLOOR = 3e-3
_HOG_FLOOR = 1e-2
_FEATURES = Features("hog+color")
# Each correlation's part in the likeness.
_EDGE_WEIGHT, _COLOUR_WEIGHT, _HISTOGRAM_WEIGHT = 0.21, 0.17, 0.4
_RECENT_RATE, _USUAL_RATE = 0.1, 0.026
_RECENT_SHARE, _OLD_SHARE = 0.15, 0.28
# The old look is between one and two such spans of lessons behind.
_OLD_LESSONS = 32


class Look(NamedTuple):
    """Edges and colours on a small grid, each of unit norm, and the share of each colour bin."""

    layout: np.ndarray
    shares: np.ndarray
    # The norm of the colours before they were scaled.
    strength: float


def describe(patches: np.ndarray) -> Look:
    """Of a stack of one patch that shows a box and its context."""
    layout = _FEATURES(patches)[0]
    strength = _normalise(layout, 1, 1)
    bins = colour_bins(patches[0])[2:-2, 2:-2]
    return Look(layout, histogram(bins) * (1 / bins.size), strength)


class Memory:
    """The target as it looks now, as it usually looks, and as it looked before any trouble."""

    def __init__(self, first: Look) -> None:
        self.strength = first.strength
        self._recent, self._usual = first.layout.copy(), first.layout.copy()
        self._shares = first.shares.copy()
        self._old = self._next_old = first.layout, first.shares
        self._learned = 0
        self._mix()

    @property
    def colours(self) -> np.ndarray:
        """The colours of the grid, of unit norm."""
        return self._layout[:, :, HOG_CHANNELS:] * np.float32(1 / _COLOUR_WEIGHT)

    def likeness(self, look: Look) -> float:
        """A weighted sum of three correlations: of edges, of colours, and of histograms."""
        layout = np.dot(look.layout.ravel(), self._layout.ravel())
        return float(layout + _HISTOGRAM_WEIGHT * np.dot(np.sqrt(look.shares), self._roots))

    def edge_likeness(self, patches: np.ndarray) -> np.ndarray:
        """A rough rank for many patches at once."""
        layouts = _FEATURES(patches)
        for layout in layouts:
            _native.normalise(layout, 0, HOG_CHANNELS, 1 / _EDGE_WEIGHT, _HOG_FLOOR)
        edges = slice(0, HOG_CHANNELS)
        return np.einsum("nijc,ijc->n", layouts[..., edges], self._layout[..., edges])

    def learn(self, look: Look, rates: Rates) -> None:
        slow = rates.of(_USUAL_RATE)
        self._recent += rates.of(_RECENT_RATE) * (look.layout - self._recent)
        self._usual += slow * (look.layout - self._usual)
        self._shares += slow * (look.shares - self._shares)
        self.strength += slow * (look.strength - self.strength)
        self._learned += 1
        if self._learned % _OLD_LESSONS == 0:
            # The floor keeps decay from reaching subnormal numbers, which are slow.
            np.maximum(self._shares, 1e-12, out=self._shares)
            self._old, self._next_old = self._next_old, (self._usual.copy(), self._shares.copy())
        self._mix()

    def _mix(self) -> None:
        old_layout, old_shares = self._old
        layout = (
            _RECENT_SHARE * self._recent
            + _OLD_SHARE * old_layout
            + (1 - _RECENT_SHARE - _OLD_SHARE) * self._usual
        )
        _normalise(layout, _EDGE_WEIGHT, _COLOUR_WEIGHT)
        self._layout = layout
        self._roots = np.sqrt(self._shares + _OLD_SHARE * (old_shares - self._shares))


def _normalise(layout: np.ndarray, edges: float, colours: float) -> float:
    _native.normalise(layout, 0, HOG_CHANNELS, edges, _HOG_FLOOR)
    return _native.normalise(layout, HOG_CHANNELS, layout.shape[2], colours, COLOUR_FLOOR)
