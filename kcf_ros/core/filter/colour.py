"""Which colours belong to the target rather than its surroundings, whatever its shape."""

from __future__ import annotations

import numpy as np

from .. import _native
from ..box import Box
from .rates import Rates

BINS = 4096
_RING = 1.5
_MIDDLE = 0.86
_RATE = 0.04
# A colour with less than this share of the window says little either way.
_RARE = 2e-4


def colour_bins(patch: np.ndarray, stride: int = 1) -> np.ndarray:
    bins = np.empty((patch.shape[0] // stride, patch.shape[1] // stride), np.int64)
    _native.colour_bins(patch, bins)
    return bins


def histogram(bins: np.ndarray) -> np.ndarray:
    return np.bincount(bins.ravel(), minlength=BINS).astype(np.float32)


class ColourModel:
    """Works on `points` x `points` bins of a window that has `cells` x `cells` cells."""

    def __init__(self, points: int, cells: int, box_share: tuple[float, float]) -> None:
        self.likelihood = np.zeros(BINS, np.float32)
        self._counts = np.zeros((2, BINS), np.float32)
        shifts = np.fft.fftfreq(cells) + 0.5
        centres = (np.arange(cells) + 0.5) / cells
        across, down = (
            np.stack(
                (
                    _means(shifts, share, points),
                    _means(shifts, _RING * share, points),
                    _means(centres, 1 / cells, points),
                )
            )
            for share in box_share
        )
        self._down, self._across = down, np.ascontiguousarray(across.transpose(0, 2, 1))

    def maps(self, bins: np.ndarray) -> np.ndarray:
        """Mean likelihood: in the box at each shift, in a larger box there, and in each cell."""
        return self._down @ self.likelihood.take(bins) @ self._across

    def learn(self, bins: np.ndarray, box: Box, rates: Rates) -> None:
        """The box is in the bins' own coordinates."""
        # The corners of a box are mostly background.
        middle = _inside(bins, box.scaled(_MIDDLE, _MIDDLE))
        whole = _inside(bins, box)
        rate = rates.of(_RATE)
        counts = self._counts
        counts *= 1 - rate
        counts[0] += histogram(middle) * (rate / max(middle.size, 1))
        counts[1] += (histogram(bins) - histogram(whole)) * (rate / max(bins.size - whole.size, 1))
        counts += 1e-12  # Processors are slow on the subnormal numbers that decay would reach.
        self.likelihood = counts[0] / (counts[0] + counts[1] + _RARE)


def _inside(bins: np.ndarray, box: Box) -> np.ndarray:
    x, y, width, height = box
    return bins[
        max(round(y), 0) : max(round(y + height), 0), max(round(x), 0) : max(round(x + width), 0)
    ]


def _means(centres: np.ndarray, span: float, points: int) -> np.ndarray:
    """Row i averages the points within `span` round `centres[i]`, all as shares of the window."""
    edges = np.linspace(0, 1, points + 1)
    covered = np.diff(edges.clip(centres[:, None] - span / 2, centres[:, None] + span / 2))
    return (covered / span).astype(np.float32)
