"""Changes of light that the whole picture shares: exposure, white balance or a night mode."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ..filter.colour import ColourModel
from .camera import View

# The change in a picture's mean colour or contrast, as a share of them, that is looked into.
_NOTABLE = 0.06
# A change of light leaves less than this share of the difference between two pictures.
_UNEXPLAINED = 0.6
# The spread between a gray pixel's channels.
_NOISE = 6
_QUANTILES = np.linspace(0.02, 0.98, 9)
_LUMA = np.array((0.114, 0.587, 0.299), np.float32)
# Slower changes are left to learning.
_KEY_FRAMES = 12
_FADING = 0.9
# The upheaval from which a changed look is put down to the light.
RELIT = 0.3


class Light:
    """Keeps the colour model in step with the light."""

    def __init__(self, view: View, colours: ColourModel) -> None:
        # The picture in whose light the colours were learned, and the last that was looked into.
        self._key = self._checked = view
        self._colours, self._age = colours, 0
        # From 1 at a large change, fading as the models learn the new light.
        self.upheaval = 0.0

    def follow(self, view: View) -> bool:
        """Whether the light has changed since the last call; the colours then change with it."""
        if _difference(self._checked, view) < _NOTABLE:
            return False
        self._checked, size = view, _difference(self._key, view)
        if size < _NOTABLE:
            self._colours.recolour(None)
            return True
        change = _change(self._key, view)
        if change is None:
            self._colours.keep()
            self._key, self._age = view, 0
            return False
        self._colours.recolour(change)
        self.upheaval = max(self.upheaval, min(2 * size, 1))
        return True

    def note_learned(self, view: View, frames: int) -> None:
        self._age += frames
        self.upheaval *= _FADING**frames
        if self._age >= _KEY_FRAMES or self._checked is not self._key:
            self._key, self._checked, self._age = view, view, 0


def _difference(a: View, b: View) -> float:
    (*means_a, contrast_a, chroma_a), (*means_b, contrast_b, chroma_b) = a.tones, b.tones
    return max(
        math.dist(means_a, means_b) / (math.hypot(*means_a) + 20),
        abs(contrast_a - contrast_b) / (contrast_a + 10) / 2,
        abs(chroma_a - chroma_b) / (chroma_a + 5) / 2,
    )


def _change(before: View, after: View) -> Callable[[np.ndarray], np.ndarray] | None:
    """The map from old colours to new; None if it is the picture's content that has changed."""
    old, new = before.aligned_colours(after)
    # Saturation first, then each channel by its quantiles: gain, contrast, gamma and tint.
    (*_, old_contrast, old_chroma), (*_, new_contrast, new_chroma) = before.tones, after.tones
    saturation = (new_chroma + 0.1) / (old_chroma + 0.1) * (old_contrast + 1) / (new_contrast + 1)

    def saturated(colours: np.ndarray) -> np.ndarray:
        gray = colours.dot(_LUMA)[:, None]
        return colours if 0.7 < saturation < 1.5 else gray + min(saturation, 2) * (colours - gray)

    ranks = (_QUANTILES * len(old)).astype(int)
    sources, targets = (np.sort(colours, axis=0)[ranks].T for colours in (saturated(old), new))

    def change(colours: np.ndarray) -> np.ndarray:
        channels = zip(saturated(colours).T, sources, targets, strict=True)
        return np.stack([_curve(*channel) for channel in channels], axis=1)

    left, whole = (np.median(np.abs(colours - new).sum(axis=1)) for colours in (change(old), old))
    if left < _UNEXPLAINED * whole:
        return change
    # No map brings colour back after a night mode, but all of the same picture then has some.
    regained = saturation > 4 and np.median(np.ptp(new, axis=1)) > _NOISE
    return change if regained and after.motion_since(before, False).match > 0.5 else None


def _curve(levels: np.ndarray, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Through these points, and on past their ends at the mean slope."""
    slope = (targets[-1] - targets[0] + 5) / (sources[-1] - sources[0] + 5)
    return slope * levels + np.interp(levels, sources, targets - slope * sources)
