"""Correlation filters: ridge regression from all cyclic shifts of a patch onto a label."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .. import _native
from .fourier import correlate, irfft2
from .kernels import Kernel

Shift = tuple[float, float]


class Filter(Protocol):
    """Samples are spectra. `shift` is where the target is in one, in cells across and down."""

    def respond(self, sample: np.ndarray) -> np.ndarray:
        """The regression's value at each cyclic shift, as (rows, columns)."""

    def learn(self, sample: np.ndarray, shift: Shift, rate: float) -> None:
        """Move towards this sample. A rate of 1 forgets all earlier ones."""


class KernelFilter:
    """The dual form (KCF): any kernel, and one sample that is a running mean.

    The paper averages each frame's solution, which one frame with a weak frequency can spoil.
    `pooled` averages the solutions' denominators instead.
    """

    def __init__(
        self, label: np.ndarray, channels: int, kernel: Kernel, ridge: float, pooled: bool = False
    ) -> None:
        self._label, self._kernel, self._pooled = label.real.ravel(), kernel, pooled
        self._template = np.zeros((*label.shape[:2], channels), np.complex64)
        # Arrays of one type and shape spare NumPy a conversion in each operation.
        self._ridge, self._mean = np.full_like(self._label, ridge), np.zeros_like(self._label)
        self._alpha = np.zeros_like(label)

    def respond(self, sample: np.ndarray) -> np.ndarray:
        return irfft2(self._kernel(self._template, sample) * self._alpha)[:, :, 0]

    def learn(self, sample: np.ndarray, shift: Shift, rate: float) -> None:
        # A patch's kernel with its own shifts is the same wherever the patch starts.
        denominator = np.abs(self._kernel(sample, sample).ravel().real) + self._ridge
        _native.absorb(self._mean, denominator if self._pooled else self._label / denominator, rate)
        self._alpha.ravel().real = self._label / self._mean if self._pooled else self._mean
        _native.blend(self._template, sample, rate, shift)


class PrimalFilter:
    """The primal form (MOSSE): linear, and fitted to every sample so far.

    It is exact for one channel. With more, they share one denominator, as in DSST.
    """

    def __init__(self, label: np.ndarray, channels: int, ridge: float) -> None:
        self._label, self._ridge = label.real.copy(), ridge
        self._numerator = np.zeros((*label.shape[:2], channels), np.complex64)
        self._denominator = np.zeros(label.shape, np.float32)

    def respond(self, sample: np.ndarray) -> np.ndarray:
        spectrum = correlate(self._numerator, sample)
        spectrum *= self._label / self._denominator
        return irfft2(spectrum)[:, :, 0]

    def learn(self, sample: np.ndarray, shift: Shift, rate: float) -> None:
        _native.blend(self._numerator, sample, rate, shift)
        power = correlate(sample, sample).real + self._ridge
        self._denominator += rate * (power - self._denominator)
