"""Which colours belong to the target rather than its surroundings, whatever its shape."""

from __future__ import annotations

import numpy as np

from .. import _native
from ..pose import Pose

BINS = 4096
_RING = 1.35
# The corners of a box are mostly background.
_MIDDLE = 0.93
# A colour with less than this share of the window says little either way.
_RARE = 1.5e-4


class ColourModel:
    """For a window of `cells` x `cells`, of which the box takes these shares across and down."""

    def __init__(self, cells: int, box_share: tuple[float, float]) -> None:
        # For each bin, that a pixel of that colour is the target's.
        self.likelihood = np.zeros(BINS, np.float32)
        self._shares = np.zeros((2, BINS), np.float32)
        # On either side of a map, each pair gives its mean in the box at every cyclic shift, and
        # then that in a larger box.
        centres, (across, down) = np.fft.fftfreq(cells) + 0.5, box_share
        pairs = [(_means(centres, k * down), _means(centres, k * across).T) for k in (1, _RING)]
        self.means = np.array(pairs, np.float32).reshape(4, cells, cells)

    def paint(self, patch: np.ndarray) -> np.ndarray:
        """The likelihood of each pixel."""
        likelihood = np.empty(patch.shape, np.float32)
        _native.paint(patch, self.likelihood, np.empty(patch.shape, np.uint16), likelihood)
        return likelihood

    def learn(self, bins: np.ndarray, box: Pose, rate: float) -> None:
        """The box is in the coordinates of the window's bins."""
        inner, outer = _edges(box, _MIDDLE), _edges(box, 1)
        _native.learn_colours(bins, inner, outer, rate, _RARE, self._shares, self.likelihood)


def _edges(box: Pose, share: float) -> tuple[int, int, int, int]:
    half = complex(box.width, box.height) * (share / 2)
    first, last = box.centre - half, box.centre + half
    return round(first.real), round(first.imag), round(last.real), round(last.imag)


def _means(centres: np.ndarray, span: float) -> np.ndarray:
    """Row i averages the cells within `span` round `centres[i]`, all as shares of the window."""
    edges = np.linspace(0, 1, len(centres) + 1)
    return np.diff(edges.clip(centres[:, None] - span / 2, centres[:, None] + span / 2)) / span
