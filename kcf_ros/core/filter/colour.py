"""Which colours belong to the target rather than its surroundings, whatever its shape."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .. import _native
from ..box import Box
from .learning import Learning

BINS = 4096
_RING = 1.35
# The corners of a box are mostly background.
_MIDDLE = 0.93
_RATE, _SLOW_RATE = 0.04, 0.005
# A colour with less than this share of the window says little either way.
_RARE = 1.5e-4
# The native bins' axes are brightness, redness and blueness. A few points stand for a whole bin.
_BIN_TO_BGR = np.linalg.inv(np.array(((1, 0, 2), (2, -1, -1), (1, 1, -1))) / (64, 16, 32))
_GRAY_BIN = (0, 8.5, 8.5)
_WITHIN_BIN = np.array(((1, 3, 5), (3, 5, 3), (5, 5, 5), (7, 3, 3))) / 8


def colour_shares(bins: np.ndarray, box: Box) -> np.ndarray:
    """The histograms of the box, which is in the bins' coordinates, and of its surroundings."""
    shares = np.empty((2, BINS), np.float32)
    _native.colour_shares(bins, _edges(box.scaled(_MIDDLE, _MIDDLE)), _edges(box), shares)
    return shares


class ColourModel:
    """For a window of `cells` x `cells`, of which the box takes these shares across and down."""

    def __init__(self, cells: int, box_share: tuple[float, float]) -> None:
        self._likelihood = np.zeros(BINS, np.float32)
        # The target, its surroundings, and the target over a long time.
        self._shares = self._kept = np.zeros((3, BINS), np.float32)
        centres = np.fft.fftfreq(cells) + 0.5
        across, self._down = (
            np.stack((_means(centres, share), _means(centres, _RING * share)))
            for share in box_share
        )
        self._across = np.ascontiguousarray(across.transpose(0, 2, 1))

    def paint(self, patch: np.ndarray, stride: int, span: int) -> tuple[np.ndarray, np.ndarray]:
        """The bin of every `stride`th pixel, and the mean likelihood in cells of `span` bins."""
        rows, columns = patch.shape[0] // stride, patch.shape[1] // stride
        bins = np.empty((rows, columns), np.uint16)
        likelihood = np.empty((rows // span, columns // span), np.float32)
        _native.paint(patch, self._likelihood, bins, likelihood)
        return bins, likelihood

    def box_means(self, likelihood: np.ndarray) -> np.ndarray:
        """The mean likelihood in the box at each cyclic shift, and in a larger box there."""
        return self._down @ likelihood @ self._across

    def compare(self, shares: np.ndarray) -> tuple[float, ...]:
        """How like the box is to the target, the old target and the surroundings; and they."""
        box, shared = shares[0], _native.shared_colour
        target, around, old = self._shares
        return shared(box, target), shared(box, old), shared(box, around), shared(shares[1], around)

    def learn(self, shares: np.ndarray, learning: Learning, at_least: float = 0.0) -> None:
        rate, slow = (max(learning.rate(usual), at_least) for usual in (_RATE, _SLOW_RATE))
        known = self._shares
        known[:2] += rate * (shares - known[:2])
        known[2] += slow * (shares[0] - known[2])
        # Processors are slow on the subnormal numbers that decay would reach.
        np.maximum(known, np.float32(1e-12), out=known)
        self._use(known)
        self.keep()

    def recolour(self, change: Callable[[np.ndarray], np.ndarray] | None) -> None:
        """Use the kept histograms as they would be after this change of rows of B, G and R."""
        if change is None:
            return self._use(self._kept)
        used = np.flatnonzero(self._kept.max(axis=0) > 1e-5)
        places = np.stack((used >> 8, used >> 4 & 15, used & 15), axis=1)[:, None] + _WITHIN_BIN
        changed = change((places.reshape(-1, 3) - _GRAY_BIN) @ _BIN_TO_BGR).clip(0, 255)
        patch = np.rint(changed).astype(np.uint32) @ np.array((1, 1 << 8, 1 << 16), np.uint32)
        bins = self.paint(patch[None], 1, 1)[0].ravel()
        weights = self._kept[:, used].repeat(len(_WITHIN_BIN), axis=1) / len(_WITHIN_BIN)
        self._use(np.array([np.bincount(bins, row, BINS) for row in weights], np.float32))

    def keep(self) -> None:
        """Later changes of light start from the present histograms."""
        self._kept = self._shares

    def _use(self, shares: np.ndarray) -> None:
        self._shares, self._likelihood = shares, shares[0] / (shares[0] + shares[1] + _RARE)


def _edges(box: Box) -> tuple[int, int, int, int]:
    x, y, width, height = box
    return round(x), round(y), round(x + width), round(y + height)


def _means(centres: np.ndarray, span: float) -> np.ndarray:
    """Row i averages the cells within `span` round `centres[i]`, all as shares of the window."""
    edges = np.linspace(0, 1, len(centres) + 1)
    covered = np.diff(edges.clip(centres[:, None] - span / 2, centres[:, None] + span / 2))
    return (covered / span).astype(np.float32)
