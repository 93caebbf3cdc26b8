"""Find the target inside one window, and learn from what was found."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import clip
from ..config import TrackerConfig
from ..frame import Frame, Size, sample
from ..pose import Pose, as_pose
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
_MOST_AT_ONCE = 64


class Location(NamedTuple):
    """Where the target seems to be in a window: a region of a frame, as the filter sees it."""

    pose: Pose
    window: Pose
    patch: np.ndarray
    spectrum: np.ndarray
    colour_bins: np.ndarray
    response: np.ndarray
    peak: float
    response_rms: float
    # The mean likelihood of the target's colours in the box, and in a larger one.
    likelihood: float
    likelihood_around: float

    def on_grid(self, pose: Pose, points: int) -> Pose:
        """The pose in the coordinates of a grid over the window, and at the window's angle."""
        window = self.window
        across, down = points / window.width, points / window.height
        step = (pose.centre - window.centre) / window.axis
        centre = complex(step.real * across + points / 2, step.imag * down + points / 2)
        return as_pose((centre, pose.width * across, pose.height * down, 0.0))


class Proposal(NamedTuple):
    """What one track asks of `localize`, in the frame as it sees that."""

    frame: Frame
    searches: list[tuple[Locator, Pose]]


def localize(frame: Frame, searches: Sequence[tuple[Locator, Pose]]) -> list[Location]:
    """Near each pose, the best place for its own locator's target. It changes no state."""
    size, found = (frame.shape[1], frame.shape[0]), []
    for pixels, group in itertools.groupby(searches, lambda search: search[0].pixels):
        while batch := list(itertools.islice(group, _MOST_AT_ONCE)):
            windows = [pose.scaled(*locator.stretch) for locator, pose in batch]
            patches = sample(frame, windows, pixels, pixels)
            for index, (locator, pose) in enumerate(batch):
                found.append(locator.find(patches[index], windows[index], pose, size))
    return found


class Locator:
    def __init__(self, frame: Frame, pose: Pose, config: TrackerConfig) -> None:
        self._colour_weight, self._heeds_edges = config.color_weight, config.trust
        # From 0 to 1: how far the colour model is believed in the present light.
        self.colour_say = 1.0
        features = Features(config.features)
        self.pixels = config.patch_size if features.hog else config.patch_size // 2
        self._cells = cells = self.pixels // features.cell
        self._channels, self._bins = features.channels, config.patch_size // 2
        # The grid is square whatever the box's shape, so its cells may be oblong.
        sides = pose.width, pose.height
        self.stretch = across, down = tuple(
            1 + (config.window - 1) * (pose.side / side if config.even_margins else 1)
            for side in sides
        )
        sigmas = (
            max(config.label_sigma * pose.side * cells / (side * stretch), _SHARPEST_LABEL)
            for side, stretch in zip(sides, self.stretch, strict=True)
        )
        # Other kernels multiply two tapered patches; additive ones take the taper only once.
        power = (_TAPER if config.trust else 1) * (2 if config.kernel in ADDITIVE_KERNELS else 1)
        self._taper = hann(cells, cells) ** power

        window, size = pose.scaled(across, down), (frame.shape[1], frame.shape[0])
        (patch,) = sample(frame, [window], self.pixels, self.pixels)
        self.colours: ColourModel | None = None
        if config.color_weight or config.trust:
            self.colours = ColourModel(cells, (1 / across, 1 / down))
            inner = Pose(self._bins * (0.5 + 0.5j), self._bins / across, self._bins / down)
            self.colours.learn(self._transform(patch, window, size)[1], inner, 1)
        spectrum, *_ = self._transform(patch, window, size)
        self._filter = _make_filter(config, features, gaussian_label(cells, cells, *sigmas))
        self._filter.learn(spectrum, (0, 0), 1)
        self.perfect_peak = max(float(self._filter.respond(spectrum).max()), 1e-6)

    def locate(self, frame: Frame, pose: Pose) -> Location:
        return localize(frame, [(self, pose)])[0]

    def follow(self, frames: Sequence[Frame], pose: Pose) -> Pose:
        for frame in frames:
            pose = self.locate(frame, pose).pose
        return pose

    def find(self, patch: np.ndarray, window: Pose, pose: Pose, size: Size) -> Location:
        """In the patch of the window round this pose, in a frame of this size."""
        spectrum, bins, likelihoods = self._transform(patch, window, size)
        response = self._filter.respond(spectrum)
        if self.colours:
            # Colour is coarse, so it gives way where the filter matches almost exactly.
            shortfall = _EXACT_MATCH - response.item(response.argmax()) / self.perfect_peak
            doubt = clip(shortfall / (_EXACT_MATCH - _ROUGH_MATCH), 0.0, 1.0)
            weight = doubt * self.colour_say * self._colour_weight
            dx, dy, *peak = _native.find_peak(
                response, likelihoods, self.colours.means, weight, -_RING_COST * weight
            )
        else:
            dx, dy, *peak = _native.find_peak(response)
        step = complex(dx * window.width, dy * window.height) * window.axis / self._cells
        found = pose.moved(step).kept_in(*size)
        return Location(found, window, patch, spectrum, bins, response, *peak)

    def learn(self, location: Location, pose: Pose, rate: float, colour_rate: float) -> None:
        # Shifting the spectrum centres the target without sampling the frame again.
        on_bins = location.on_grid(pose, self._bins)
        shift = self._cells * (on_bins.centre / self._bins - (0.5 + 0.5j))
        self._filter.learn(location.spectrum, (shift.real, shift.imag), rate)
        if self.colours:
            self.colours.learn(location.colour_bins, on_bins, colour_rate)

    def _transform(
        self, patch: np.ndarray, window: Pose, size: Size
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its spectrum, its pixels' colour bins, and its cells' likelihood by colour."""
        cells, taper = self._cells, self._taper
        if self._heeds_edges and not _is_within(window, size):
            # What lies past the picture's edge is only its border, repeated.
            taper = np.empty_like(taper)
            _native.shares_in_view(window, size, taper)
            taper *= self._taper
        spectrum = np.empty((cells, cells // 2 + 1, self._channels), np.complex64)
        bins = np.empty((self._bins, self._bins), np.uint16)
        likelihoods = np.empty((cells, cells), np.float32)
        # Fading the cells of background colour keeps the filter from following them.
        fade = _BACKGROUND_FADE * self.colour_say if self._colour_weight else 0
        table = self.colours.likelihood if self.colours else None
        _native.transform_window(
            patch, taper, table, _CHROMA_RMS, fade, bins, likelihoods, spectrum
        )
        return spectrum, bins, likelihoods


def _is_within(window: Pose, size: Size) -> bool:
    x, y, width, height = window.box
    return x >= 0 and y >= 0 and x + width <= size[0] and y + height <= size[1]


def _make_filter(config: TrackerConfig, features: Features, label: np.ndarray) -> Filter:
    if config.filter == "primal":
        # The dual form's kernels are divided by the number of elements; this keeps lambda alike.
        ridge = config.regularization * len(label) ** 2 * features.channels
        return PrimalFilter(label, features.channels, ridge)
    # The published values for HOG and for pixels.
    sigma, degree = (0.5, 9) if features.hog else (0.2, 7)
    kernel = make_kernel(config.kernel, max(config.kernel_sigma or sigma, 0.01), degree)
    return KernelFilter(label, features.channels, kernel, config.regularization, config.trust)
