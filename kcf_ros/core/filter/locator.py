"""Find the target inside one window, and learn from what was found."""

from __future__ import annotations

import math

import numpy as np

from .. import _native
from ..box import Box, kept_in
from ..config import TrackerConfig
from ..frame import Frame, frame_size, sample
from .colour import ColourModel, colour_bins
from .features import HOG_CHANNELS, Features
from .filters import Filter, KernelFilter, PrimalFilter
from .fourier import gaussian_label, hann, phase_ramp, rfft2
from .kernels import ADDITIVE_KERNELS, make_kernel
from .rates import FIRST_FRAME, Rates
from .response import find_peak
from .sighting import Sighting
from .size import SizeFilter, Zoom

_SMALLEST_SIDE = 8.0
_SHARPEST_LABEL = 0.6  # cells
_FAR_MOVE = 0.27  # of the window
_CHROMA_RMS = 0.27
_BACKGROUND_FADE = 0.62
# The target's colours count against a place where they go on outside the box.
_RING_COST = 0.63
# Shares of the first frame's own peak between which colour loses its say.
_ROUGH_MATCH, _EXACT_MATCH = 0.8, 0.95


class Locator:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._config, self._frame_size = config, frame_size(frame)
        self._features = Features(config.features)
        self._pixels = config.patch_size if self._features.hog else config.patch_size // 2
        self._cells = cells = self._pixels // self._features.cell
        self._smallest_width = box.width * min(_SMALLEST_SIDE / min(box[2:]), 1)
        # The grid is square whatever the box's shape, so its cells may be oblong.
        self._stretch = tuple(
            1 + (config.window - 1) * (box.side / side if config.even_margins else 1)
            for side in box[2:]
        )
        sigmas = (
            max(config.label_sigma * box.side * cells / (side * stretch), _SHARPEST_LABEL)
            for side, stretch in zip(box[2:], self._stretch, strict=True)
        )
        self._filter = _make_filter(config, self._features, gaussian_label(cells, cells, *sigmas))
        # Other kernels multiply two tapered patches; additive ones take the taper only once.
        self._taper = hann(cells, cells) ** (2 if config.kernel in ADDITIVE_KERNELS else 1)

        self.colours: ColourModel | None = None
        if config.color_weight:
            shares = 1 / self._stretch[0], 1 / self._stretch[1]
            self.colours = ColourModel(config.patch_size // 2, cells, shares)
            self.learn_colours(self._observe(frame, box)[0], FIRST_FRAME)
        first = self._observe(frame, box)[0]
        self._filter.learn(first.spectrum, phase_ramp(cells, cells, 0, 0), 1)
        self._perfect_peak = max(float(self._filter.respond(first.spectrum).max()), 1e-6)
        self._size = SizeFilter(first) if config.scale else None

    def look(self, frame: Frame, box: Box) -> Sighting:
        """The best place for a box of this size, near this one. It changes no state."""
        sighting, colours = self._observe(frame, box)
        response = merged = sighting.response = self._filter.respond(sighting.spectrum)
        if colours is not None:
            # Colour is coarse, so it gives way where the filter matches almost exactly.
            shortfall = _EXACT_MATCH - float(response.max()) / self._perfect_peak
            doubt = min(max(shortfall / (_EXACT_MATCH - _ROUGH_MATCH), 0.0), 1.0)
            weight = doubt * self._config.color_weight
            merged = response + weight * (colours[0] - _RING_COST * colours[1])
        sighting.dx, sighting.dy, sighting.peak = find_peak(merged)
        if colours is not None:
            at = round(sighting.dy) % self._cells, round(sighting.dx) % self._cells
            sighting.peak = response.item(at)
            sighting.contrast = colours.item(0, *at) - colours.item(1, *at)
        _, _, width, height = sighting.window
        moved = box.moved(sighting.dx * width / self._cells, sighting.dy * height / self._cells)
        sighting.box = kept_in(moved, *self._frame_size)
        return sighting

    def locate(self, frame: Frame, box: Box) -> Sighting:
        """Like `look`, and once more if the target has moved far."""
        sighting = self.look(frame, box)
        # The taper hides part of a target that has moved far, and pulls the peak short.
        if self._config.trust and math.hypot(sighting.dx, sighting.dy) > _FAR_MOVE * self._cells:
            sighting = self.look(frame, sighting.box)
        return sighting

    def fit_size(self, sighting: Sighting) -> Zoom | None:
        """Resize the sighting's box, if there is a scale filter."""
        if self._size is None:
            return None
        zoom = self._size.measure(sighting)
        sighting.box = self._resized(sighting.box, zoom.factor)
        return zoom

    def learn(self, sighting: Sighting, zoom: Zoom | None, rates: Rates) -> None:
        # Shifting the spectrum centres the target without sampling the frame again.
        ramp = phase_ramp(self._cells, self._cells, sighting.dx, sighting.dy)
        self._filter.learn(sighting.spectrum, ramp, rates.filter)
        if self._size and zoom:
            self._size.learn(zoom, rates)

    def _observe(self, frame: Frame, box: Box) -> tuple[Sighting, np.ndarray | None]:
        """The window's features, and the colour model's maps of it."""
        window = box.scaled(*self._stretch)
        patches = sample(frame, window, self._pixels, self._pixels)
        features, taper = self._features(patches)[0], self._taper
        channels = self._features.channels
        if self._features.hog and self._features.colours == 3:
            # Beside HOG, which is normalised, faint colour would count for nothing.
            length, floor = _CHROMA_RMS * self._cells, 2e-3 * self._cells**2
            _native.normalise(features, HOG_CHANNELS + 1, channels, length, floor)
        bins = maps = None
        if self.colours:
            bins = colour_bins(patches[0], 2 if self._features.hog else 1)
            maps = self.colours.maps(bins)
            # Fading the cells of background colour keeps the filter from following them.
            gain = _BACKGROUND_FADE / max(maps[2].max(), 0.1)
            taper = taper * (maps[2] * gain + (1 - _BACKGROUND_FADE))
        spectrum = rfft2(features, taper)
        return Sighting(box, window, patches[0], spectrum, taper, bins=bins), maps

    def learn_colours(self, sighting: Sighting, rates: Rates) -> None:
        if self.colours and sighting.bins is not None:
            ratio = len(sighting.bins) / self._pixels
            box = Box(*(value * ratio for value in sighting.box_in_patch))
            self.colours.learn(sighting.bins, box, rates)

    def _resized(self, box: Box, factor: float) -> Box:
        width, height = self._frame_size
        largest = max(1.5 * min(width / box.width, height / box.height), 1)
        factor = min(max(factor, self._smallest_width / box.width), largest)
        return box.scaled(factor, factor)


def _make_filter(config: TrackerConfig, features: Features, label: np.ndarray) -> Filter:
    if config.filter == "primal":
        # The dual form's kernels are divided by the number of elements; this keeps lambda alike.
        ridge = config.regularization * len(label) ** 2 * features.channels
        return PrimalFilter(label, features.channels, ridge)
    # The published values for HOG and for pixels.
    sigma, degree = (0.5, 9) if features.hog else (0.2, 7)
    kernel = make_kernel(config.kernel, max(config.kernel_sigma or sigma, 0.01), degree)
    return KernelFilter(label, features.channels, kernel, config.regularization)
