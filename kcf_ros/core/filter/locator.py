"""Find the target inside one window, and learn from what was found."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box, as_box, clip, kept_in
from ..config import TrackerConfig
from ..frame import Frame, frame_size, sample
from .colour import ColourModel
from .features import Features
from .filters import Filter, KernelFilter, PrimalFilter
from .fourier import gaussian_label, hann
from .kernels import ADDITIVE_KERNELS, make_kernel

_SHARPEST_LABEL = 0.6  # cells
# Steeper than the plain cosine, a taper keeps more of the background out of the filter.
_TAPER = 1.5
_CHROMA_RMS = 0.22
_BACKGROUND_FADE = 0.85
# The target's colours count against a place where they go on outside the box.
_RING_COST = 0.63
# Shares of the first frame's own peak between which colour loses its say.
_ROUGH_MATCH, _EXACT_MATCH = 0.8, 0.95


class Location(NamedTuple):
    """Where the target seems to be in a window: a region of a frame, as the filter sees it."""

    box: Box
    window: Box
    patch: np.ndarray
    spectrum: np.ndarray
    colour_bins: np.ndarray
    response: np.ndarray
    peak: float
    response_rms: float
    # The mean likelihood of the target's colours in the box, and in a larger one.
    likelihood: float
    likelihood_around: float

    def on_grid(self, box: Box, points: int) -> Box:
        """The box in the coordinates of a grid over the window."""
        (left, top, wide, high), (x, y, width, height) = self.window, box
        across, down = points / wide, points / high
        return as_box(((x - left) * across, (y - top) * down, width * across, height * down))


class Locator:
    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self._colour_weight, self._frame_size = config.color_weight, frame_size(frame)
        features = Features(config.features)
        self._pixels = config.patch_size if features.hog else config.patch_size // 2
        self._cells = cells = self._pixels // features.cell
        self._channels, self._bins = features.channels, config.patch_size // 2
        # The grid is square whatever the box's shape, so its cells may be oblong.
        self._stretch = across, down = tuple(
            1 + (config.window - 1) * (box.side / side if config.even_margins else 1)
            for side in box[2:]
        )
        sigmas = (
            max(config.label_sigma * box.side * cells / (side * stretch), _SHARPEST_LABEL)
            for side, stretch in zip(box[2:], self._stretch, strict=True)
        )
        # Other kernels multiply two tapered patches; additive ones take the taper only once.
        power = (_TAPER if config.trust else 1) * (2 if config.kernel in ADDITIVE_KERNELS else 1)
        self._taper = hann(cells, cells) ** power

        self.colours: ColourModel | None = None
        if config.color_weight or config.trust:
            self.colours = ColourModel(cells, (1 / across, 1 / down))
            inner = Box.around(0.5, 0.5, 1 / across, 1 / down)
            self.colours.learn(
                self._observe(frame, [box], 0)[3][0], Box(*(self._bins * v for v in inner)), 1
            )
        spectrum = self._observe(frame, [box], 1)[2][0]
        self._filter = _make_filter(config, features, gaussian_label(cells, cells, *sigmas))
        self._filter.learn(spectrum, (0, 0), 1)
        self.perfect_peak = max(float(self._filter.respond(spectrum).max()), 1e-6)

    def locate(self, frame: Frame, boxes: list[Box], colour_say: float = 1.0) -> list[Location]:
        """Near each box, the best place for one of its size. It changes no state."""
        windows, patches, spectra, bins, likelihoods = self._observe(frame, boxes, colour_say)
        found = []
        for index, window in enumerate(windows):
            spectrum = spectra[index]
            response = self._filter.respond(spectrum)
            if self.colours:
                # Colour is coarse, so it gives way where the filter matches almost exactly.
                shortfall = _EXACT_MATCH - response.item(response.argmax()) / self.perfect_peak
                doubt = clip(shortfall / (_EXACT_MATCH - _ROUGH_MATCH), 0.0, 1.0)
                weight = doubt * colour_say * self._colour_weight
                dx, dy, *peak = _native.find_peak(
                    response, likelihoods[index], self.colours.means, weight, -_RING_COST * weight
                )
            else:
                dx, dy, *peak = _native.find_peak(response)
            box = boxes[index].moved(dx * window[2] / self._cells, dy * window[3] / self._cells)
            box = kept_in(box, *self._frame_size)
            found.append(
                Location(box, window, patches[index], spectrum, bins[index], response, *peak)
            )
        return found

    def learn(self, location: Location, box: Box, rate: float, colour_rate: float) -> None:
        # Shifting the spectrum centres the target without sampling the frame again.
        on_bins, cells = location.on_grid(box, self._bins), self._cells
        x, y = on_bins.centre
        shift = cells * (x / self._bins - 0.5), cells * (y / self._bins - 0.5)
        self._filter.learn(location.spectrum, shift, rate)
        if self.colours:
            self.colours.learn(location.colour_bins, on_bins, colour_rate)

    def _observe(
        self, frame: Frame, boxes: list[Box], colour_say: float
    ) -> tuple[list[Box], np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        count, cells = len(boxes), self._cells
        windows = [box.scaled(*self._stretch) for box in boxes]
        patches = sample(frame, windows, self._pixels, self._pixels)
        spectra = np.empty((count, cells, cells // 2 + 1, self._channels), np.complex64)
        bins = np.empty((count, self._bins, self._bins), np.uint16)
        likelihoods = np.empty((count, cells, cells), np.float32)
        # Fading the cells of background colour keeps the filter from following them.
        fade = _BACKGROUND_FADE * colour_say if self._colour_weight else 0
        table = self.colours.likelihood if self.colours else None
        _native.transform_windows(
            patches, self._taper, table, _CHROMA_RMS, fade, bins, likelihoods, spectra
        )
        return windows, patches, spectra, bins, likelihoods


def _make_filter(config: TrackerConfig, features: Features, label: np.ndarray) -> Filter:
    if config.filter == "primal":
        # The dual form's kernels are divided by the number of elements; this keeps lambda alike.
        ridge = config.regularization * len(label) ** 2 * features.channels
        return PrimalFilter(label, features.channels, ridge)
    # The published values for HOG and for pixels.
    sigma, degree = (0.5, 9) if features.hog else (0.2, 7)
    kernel = make_kernel(config.kernel, max(config.kernel_sigma or sigma, 0.01), degree)
    return KernelFilter(label, features.channels, kernel, config.regularization, config.trust)
