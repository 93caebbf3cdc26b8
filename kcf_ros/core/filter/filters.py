"""Correlation filters: ridge regression from all cyclic shifts of a patch onto a label."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from .fourier import blend, correlate, irfft2
from .kernels import Kernel


class Filter(Protocol):
    """Samples are spectra. `ramp` is the phase ramp that moves the target to the origin."""

    def respond(self, sample: np.ndarray) -> np.ndarray:
        """The regression's value at each cyclic shift, as (rows, columns)."""

    def learn(self, sample: np.ndarray, ramp: np.ndarray, rate: float) -> None:
        """Move towards this sample. A rate of 1 forgets all earlier ones."""


class KernelFilter:
    """The dual form (KCF): any kernel, and one sample that is a running mean.

    The paper averages each frame's solution, which one frame with a weak frequency can spoil.
    `pooled` averages the solutions' denominators instead.
    """

    def __init__(
        self, label: np.ndarray, channels: int, kernel: Kernel, ridge: float, pooled: bool = False
    ) -> None:
        self._label, self._kernel, self._ridge = label.real.copy(), kernel, ridge
        self._template = np.zeros((*label.shape[:2], channels), np.complex64)
        self._alpha = np.zeros(label.shape, np.float32)
        self._denominator = np.zeros_like(self._alpha) if pooled else None

    def respond(self, sample: np.ndarray) -> np.ndarray:
        return irfft2(self._kernel(self._template, sample) * self._alpha)[:, :, 0]

    def learn(self, sample: np.ndarray, ramp: np.ndarray, rate: float) -> None:
        # A patch's kernel with its own shifts is the same wherever the patch starts.
        denominator = np.abs(self._kernel(sample, sample).real) + self._ridge
        if self._denominator is None:
            self._alpha += rate * (self._label / denominator - self._alpha)
        else:
            self._denominator += rate * (denominator - self._denominator)
            self._alpha = self._label / self._denominator
        blend(self._template, 1 - rate, sample, rate * ramp)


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

    def learn(self, sample: np.ndarray, ramp: np.ndarray, rate: float) -> None:
        blend(self._numerator, 1 - rate, sample, rate * ramp)
        power = correlate(sample, sample).real + self._ridge
        self._denominator += rate * (power - self._denominator)
