"""Real FFTs and their products. Signals are (rows, columns, channels), in float32."""

from __future__ import annotations

from functools import lru_cache

import numpy as np

from .. import _native


def rfft2(signal: np.ndarray, window: np.ndarray | None = None) -> np.ndarray:
    """The half spectrum of each channel, after multiplying by the window."""
    rows, columns, channels = signal.shape
    spectrum = np.empty((rows, columns // 2 + 1, channels), np.complex64)
    _native.rfft2(signal, window, spectrum)
    return spectrum


def irfft2(spectrum: np.ndarray) -> np.ndarray:
    """The inverse of `rfft2`, for an even number of columns."""
    rows, half, channels = spectrum.shape
    signal = np.empty((rows, 2 * (half - 1), channels), np.float32)
    _native.irfft2(spectrum, signal)
    return signal


def correlate(a: np.ndarray, b: np.ndarray, gain: float = 1.0) -> np.ndarray:
    """The sum over channels of conj(a) * b: the spectrum of the cross-correlation."""
    rows, half, _ = a.shape
    product = np.empty((rows, half, 1), np.complex64)
    _native.correlate(a, b, gain, product)
    return product


@lru_cache(maxsize=32)
def hann(rows: int, columns: int) -> np.ndarray:
    """A cosine window with no zero at its ends."""
    return np.outer(np.hanning(rows + 2)[1:-1], np.hanning(columns + 2)[1:-1]).astype(np.float32)


def gaussian_label(rows: int, columns: int, sigma_x: float, sigma_y: float) -> np.ndarray:
    """The spectrum of a Gaussian that peaks at index (0, 0) and wraps round."""
    down = np.fft.fftfreq(rows, 1 / rows)[:, None, None] / sigma_y
    across = np.fft.fftfreq(columns, 1 / columns)[:, None] / sigma_x
    return rfft2(np.exp(-0.5 * (down**2 + across**2)).astype(np.float32))
