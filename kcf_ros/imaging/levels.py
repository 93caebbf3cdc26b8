"""Bring 16-bit and floating-point images to 8 bits without losing a narrow range."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

# A dead or hot pixel must not set the range.
_OUTLIERS = 0.001
_HEADROOM = 0.1
_SAMPLES_A_SIDE = 64
# Shares of the image outside the range. Up to the first, a hot spot is left to saturate; past the
# second the whole scene has changed, and a new range restores its look.
_SPOT, _NEW_SCENE = 0.05, 0.4
# Between the two, each end moves by this share of the range a frame, which a track can learn.
_GLIDE = 0.01
# How many times wider than the image's values the range may be before it glides, and jumps.
_LOOSE, _USELESS = 3, 16


class Levels:
    """Holds one range for as long as it suits the images, so that the target's look is steady."""

    def __init__(self) -> None:
        self._low, self._high = 0.0, 0.0

    def fit(self, pixels: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """The conversion for any part of this image."""
        # An odd stride meets every colour of a mosaic.
        stride = max(pixels.shape[:2]) // _SAMPLES_A_SIDE | 1
        values = pixels[::stride, ::stride].astype(np.float32)
        values = values[np.isfinite(values)]
        if values.size:
            self._adjust(values, pixels.dtype.kind == "u")
        return partial(_to_bytes, low=self._low, span=self._high - self._low or 1.0)

    def _adjust(self, values: np.ndarray, whole_numbers: bool) -> None:
        skipped = int(values.size * _OUTLIERS)
        values.partition((skipped, -1 - skipped))
        low, high = float(values[skipped]), float(values[-1 - skipped])
        used, held = high - low, self._high - self._low
        if whole_numbers and used > 2**15:
            low, high = 0.0, 2.0**16 - 1
        else:
            low, high = low - _HEADROOM * used, high + _HEADROOM * used
        outside = np.mean((values < self._low) | (values > self._high))
        if not held or outside > _NEW_SCENE or held > _USELESS * used:
            self._low, self._high = low, high
        elif outside > _SPOT or held > _LOOSE * used:
            step = _GLIDE * held
            self._low += min(max(low - self._low, -step), step)
            self._high += min(max(high - self._high, -step), step)


def _to_bytes(pixels: np.ndarray, low: float, span: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = (pixels.astype(np.float32) - np.float32(low)) * np.float32(255 / span) + 0.5
    # Unlike clip, fmax turns NaN into 0.
    return np.minimum(np.fmax(values, 0), 255).astype(np.uint8)
