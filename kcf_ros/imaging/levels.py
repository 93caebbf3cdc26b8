"""Bring 16-bit and floating-point images to 8 bits without losing a narrow range."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

# A dead or hot pixel must not set the range.
_OUTLIERS = 0.001
_HEADROOM = 0.1
_SAMPLES_A_SIDE = 64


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
            skipped = int(values.size * _OUTLIERS)
            values.partition((skipped, -1 - skipped))
            self._cover(float(values[skipped]), float(values[-1 - skipped]), pixels.dtype.kind)
        return partial(_to_bytes, low=self._low, span=self._high - self._low or 1.0)

    def _cover(self, low: float, high: float, kind: str) -> None:
        span = high - low
        if self._low <= low and high <= self._high and 3 * span > self._high - self._low:
            return
        if kind == "u" and span > 2**15:
            self._low, self._high = 0.0, 2.0**16 - 1
        else:
            self._low, self._high = low - _HEADROOM * span, high + _HEADROOM * span


def _to_bytes(pixels: np.ndarray, low: float, span: float) -> np.ndarray:
    with np.errstate(all="ignore"):
        values = (pixels.astype(np.float32) - np.float32(low)) * np.float32(255 / span) + 0.5
    # Unlike clip, fmax turns NaN into 0.
    return np.minimum(np.fmax(values, 0), 255).astype(np.uint8)
