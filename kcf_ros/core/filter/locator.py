"""Find the target inside one window, and learn from what was found."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box, kept_in
from ..config import TrackerConfig
from ..frame import Frame, frame_size, sample
from .colour import ColourModel, colour_shares
from .features import HOG_CHANNELS, Features
from .filters import Filter, KernelFilter, PrimalFilter
from .fourier import gaussian_label, hann, phase_ramp, rfft2
from .kernels import ADDITIVE_KERNELS, make_kernel
from .learning import Learning
from .response import find_peak

_SHARPEST_LABEL = 0.6  # cells
_CHROMA_RMS = 0.22
_BACKGROUND_FADE = 0.62
# The target's colours count against a place where they go on outside the box.
_RING_COST = 0.63
# Shares of the first frame's own peak between which colour loses its say.
_ROUGH_MATCH, _EXACT_MATCH = 0.8, 0.95


class Window(NamedTuple):
    """A region of a frame, as the filter sees it."""

    region: Box
    patch: np.ndarray
    spectrum: np.ndarray
    # With a colour model: the bins of the patch, and the target's likelihood in each cell.
    colours: tuple[np.ndarray, np.ndarray] | None

    def map(self, box: Box, points: int) -> Box:
        """The box in the coordinates of a grid over the window."""
        x, y, width, height = self.region
        across, down = points / width, points / height
        return Box((box.x - x) * across, (box.y - y) * down, box.width * across, box.height * down)

    def colour_shares(self, box: Box) -> np.ndarray:
        assert self.colours
        bins = self.colours[0]
        return colour_shares(bins, self.map(box, len(bins)))


class Location(NamedTuple):
    """Where in a window the target seems to be."""

    box: Box
    window: Window
    response: np.ndarray
    peak: float
    # How far the box's colours stand out from those round it.
    colour_contrast: float


class Locator:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._config, self._frame_size = config, frame_size(frame)
        self._features = Features(config.features)
        self._pixels = config.patch_size if self._features.hog else config.patch_size // 2
        self._cells = cells = self._pixels // self._features.cell
        # The grid is square whatever the box's shape, so its cells may be oblong.
        self._stretch = tuple(
            1 + (config.window - 1) * (box.side / side if config.even_margins else 1)
            for side in box[2:]
        )
        sigmas = (
            max(config.label_sigma * box.side * cells / (side * stretch), _SHARPEST_LABEL)
            for side, stretch in zip(box[2:], self._stretch, strict=True)
        )
        self._label = gaussian_label(cells, cells, *sigmas)
        # Other kernels multiply two tapered patches; additive ones take the taper only once.
        self._taper = hann(cells, cells) ** (2 if config.kernel in ADDITIVE_KERNELS else 1)

        self.colours: ColourModel | None = None
        if config.color_weight or config.trust:
            self.colours = ColourModel(cells, (1 / self._stretch[0], 1 / self._stretch[1]))
            self.colours.learn(
                self._observe(frame, box).colour_shares(box), Learning(0), at_least=1
            )
        spectrum = self._observe(frame, box).spectrum
        self._filter = _make_filter(self._config, self._features, self._label)
        self._filter.learn(spectrum, phase_ramp(self._cells, self._cells, 0, 0), 1)
        self.perfect_peak = max(float(self._filter.respond(spectrum).max()), 1e-6)

    def locate(self, frame: Frame, box: Box) -> Location:
        """The best place for a box of this size, near this one. It changes no state."""
        window = self._observe(frame, box)
        response = self._filter.respond(window.spectrum)
        contrast = 0.0
        if self.colours and window.colours:
            means = self.colours.box_means(window.colours[1])
            # Colour is coarse, so it gives way where the filter matches almost exactly.
            shortfall = _EXACT_MATCH - response.item(response.argmax()) / self.perfect_peak
            doubt = min(max(shortfall / (_EXACT_MATCH - _ROUGH_MATCH), 0.0), 1.0)
            weight = doubt * self._config.color_weight
            dx, dy, _ = find_peak(response + weight * (means[0] - _RING_COST * means[1]))
            at = round(dy) % self._cells, round(dx) % self._cells
            peak, contrast = response.item(at), means.item(0, *at) - means.item(1, *at)
        else:
            dx, dy, peak = find_peak(response)
        _, _, width, height = window.region
        moved = box.moved(dx * width / self._cells, dy * height / self._cells)
        return Location(kept_in(moved, *self._frame_size), window, response, peak, contrast)

    def learn(self, window: Window, box: Box, learning: Learning) -> None:
        # Shifting the spectrum centres the target without sampling the frame again.
        cells = self._cells
        x, y = window.map(box, cells).centre
        ramp = phase_ramp(cells, cells, x - cells / 2, y - cells / 2)
        self._filter.learn(window.spectrum, ramp, learning.filter_rate)

    def _observe(self, frame: Frame, box: Box) -> Window:
        region = box.scaled(*self._stretch)
        patches = sample(frame, region, self._pixels, self._pixels)
        features, patch, taper = self._features(patches)[0], patches[0], self._taper
        if self._features.hog and self._features.colours == 3:
            # Beside HOG, which is normalised, faint colour would count for nothing.
            length, floor = _CHROMA_RMS * self._cells, 2e-3 * self._cells**2
            _native.normalise(features, HOG_CHANNELS + 1, self._features.channels, length, floor)
        colours = None
        if self.colours:
            step = 2 if self._features.hog else 1
            colours = self.colours.paint(patch, step, step)
            if self._config.color_weight:
                # Fading the cells of background colour keeps the filter from following them.
                likelihood = colours[1]
                best = likelihood.item(likelihood.argmax())
                gain = _BACKGROUND_FADE / max(best, 0.3)
                taper = taper * (likelihood * gain + (1 - best * gain))
        return Window(region, patch, rfft2(features, taper), colours)


def _make_filter(config: TrackerConfig, features: Features, label: np.ndarray) -> Filter:
    if config.filter == "primal":
        # The dual form's kernels are divided by the number of elements; this keeps lambda alike.
        ridge = config.regularization * len(label) ** 2 * features.channels
        return PrimalFilter(label, features.channels, ridge)
    # The published values for HOG and for pixels.
    sigma, degree = (0.5, 9) if features.hog else (0.2, 7)
    kernel = make_kernel(config.kernel, max(config.kernel_sigma or sigma, 0.01), degree)
    return KernelFilter(label, features.channels, kernel, config.regularization, config.trust)
