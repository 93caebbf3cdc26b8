"""A kernel between one patch and every cyclic shift of another, all in the Fourier domain."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .. import _native
from .fourier import correlate, irfft2, rfft2

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]

ADDITIVE_KERNELS = ("hellinger", "intersection", "chi2")
KERNELS = ("gaussian", "polynomial", "linear", *ADDITIVE_KERNELS)


def make_kernel(name: str, sigma: float, degree: int) -> Kernel:
    kernels: dict[str, Kernel] = {
        "gaussian": lambda x, z: gaussian(x, z, sigma),
        "polynomial": lambda x, z: polynomial(x, z, degree),
        "linear": linear,
        "hellinger": hellinger,
        "intersection": lambda x, z: _at_each_shift(x, z, chi2=False),
        "chi2": lambda x, z: _at_each_shift(x, z, chi2=True),
    }
    return kernels[name]


def linear(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    return correlate(x, z, _per_element(x))


def polynomial(x: np.ndarray, z: np.ndarray, degree: int) -> np.ndarray:
    products = irfft2(linear(x, z))
    return _spectrum_of_one_plus(np.expm1(degree * np.log1p(products)))


def gaussian(x: np.ndarray, z: np.ndarray, sigma: float) -> np.ndarray:
    spectrum = np.empty((*x.shape[:2], 1), np.complex64)
    _native.gaussian_kernel(x, z, sigma, spectrum)
    return spectrum


def hellinger(x: np.ndarray, z: np.ndarray) -> np.ndarray:
    roots = rfft2(np.sqrt(_histograms(x)))
    return linear(roots, roots if z is x else rfft2(np.sqrt(_histograms(z))))


def _at_each_shift(x: np.ndarray, z: np.ndarray, chi2: bool) -> np.ndarray:
    model = _histograms(x)
    sums = np.empty((*model.shape[:2], 1), np.float32)
    _native.additive_kernel(model, model if z is x else _histograms(z), sums, chi2)
    return rfft2(sums) * _per_element(x)


def _histograms(spectrum: np.ndarray) -> np.ndarray:
    """A sub-cell shift rings slightly below zero."""
    return np.maximum(irfft2(spectrum), 0)


def _per_element(spectrum: np.ndarray) -> float:
    rows, half, channels = spectrum.shape
    return 1 / (rows * 2 * (half - 1) * channels)


def _spectrum_of_one_plus(values: np.ndarray) -> np.ndarray:
    """These kernels stay close to 1; adding the 1 last keeps float32's digits for the rest."""
    spectrum = rfft2(values)
    spectrum[0, 0, 0] = spectrum.item(0) + values.size
    return spectrum
