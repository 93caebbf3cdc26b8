"""The target's size, from a 1-D filter over a ladder of scales (as in DSST)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..frame import as_pixels, sample_each
from .features import Features
from .filters import PrimalFilter
from .fourier import gaussian_label, hann, phase_ramp, rfft2
from .rates import Rates
from .response import find_peak
from .sighting import Sighting

_RUNGS = 8
_STEP = 1.06
_CONTEXT = 1.25
_LABEL_SIGMA = 1.2  # rungs
_DAMPING = 0.8
_RATE = 0.035
_PIXELS = 24
_FEATURES = Features("hog+color")


class Zoom(NamedTuple):
    spectrum: np.ndarray
    rungs: float

    @property
    def factor(self) -> float:
        return _STEP ** (self.rungs * _DAMPING)


class SizeFilter:
    def __init__(self, sighting: Sighting) -> None:
        sides = _CONTEXT * _STEP ** (np.arange(_RUNGS) - (_RUNGS - 1) / 2)
        self._ladder = np.outer(sides, (-0.5, -0.5, 1, 1))
        spectrum = self._sample(sighting)
        self._filter = PrimalFilter(
            gaussian_label(1, _RUNGS, _LABEL_SIGMA, 1), spectrum.shape[2], 1e-2
        )
        self._filter.learn(spectrum, phase_ramp(1, _RUNGS, 0, 0), 1)

    def measure(self, sighting: Sighting) -> Zoom:
        spectrum = self._sample(sighting)
        return Zoom(spectrum, find_peak(self._filter.respond(spectrum)).dx)

    def learn(self, zoom: Zoom, rates: Rates) -> None:
        rate = rates._replace(learned=None).of(_RATE)
        self._filter.learn(zoom.spectrum, phase_ramp(1, _RUNGS, zoom.rungs, 0), rate)

    def _sample(self, sighting: Sighting) -> np.ndarray:
        """From the window's patch, so that the cost does not depend on the frame."""
        box = sighting.box_in_patch
        regions = self._ladder * (box[2:] * 2) + (*box.centre, 0, 0)
        features = _FEATURES(sample_each(as_pixels(sighting.patch), regions, _PIXELS, _PIXELS))
        return rfft2(features.reshape(1, _RUNGS, -1), hann(1, _RUNGS))
