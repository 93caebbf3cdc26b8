"""What the box itself looks like. The filter also answers to the background in its window.

A descriptor holds a grid of edges, brightness and chroma, each standardised so that a change of
light leaves them alone, and the colours of four horizontal bands. A template is a mean of them.
"""

from __future__ import annotations

import numpy as np

from .. import _native
from ..frame import Frame, Size, cut_out
from ..pose import Pose
from .features import HOG_CHANNELS
from .locator import Location

# The box takes CELLS x CELLS of a grid that has one more cell on every side.
CELLS = 6
GRID = CELLS + 2
# The parts of a descriptor, as in native/loops.h.
_GRID_END = GRID * GRID * (HOG_CHANNELS + 3)
BAND_COLOURS = slice(_GRID_END, _GRID_END + 600)
NORMS = slice(BAND_COLOURS.stop + GRID * GRID, BAND_COLOURS.stop + GRID * GRID + 3)
LIGHTNESS, LENGTH = NORMS.stop, NORMS.start + 8
_COLOUR_PLACES = (
    np.arange(_GRID_END).reshape(GRID, GRID, -1)[1:-1, 1:-1, HOG_CHANNELS:].copy(),
    NORMS.start + np.tile((1, 2, 2), (CELLS, CELLS, 1)),
)

# The rows of a target's templates.
RECENT, USUAL, FIRST = range(3)
# The columns of a comparison: three cosines, the closeness of the bands' colours, how unevenly the
# halves of the box match, and the similarity, which is the first four in one, from about 0 to 1.
EDGES, BRIGHTNESS, CHROMA, BANDS, IMBALANCE, SIMILARITY = range(6)


def describe(frame: Frame, poses: list[Pose]) -> np.ndarray:
    """A descriptor for each pose."""
    descriptors, size = np.empty((len(poses), LENGTH), np.float32), (frame.shape[1], frame.shape[0])
    if isinstance(frame, np.ndarray):
        _native.describe(frame, poses, poses, size, descriptors)
        return descriptors
    for index, pose in enumerate(poses):
        pixels, corner = cut_out(frame, pose.scaled(GRID / CELLS, GRID / CELLS).bounds)
        _native.describe(
            pixels, [pose.moved(-corner)], [pose], size, descriptors[index : index + 1]
        )
    return descriptors


def describe_location(location: Location, pose: Pose, size: Size) -> np.ndarray:
    """From the window's patch, so that the cost does not depend on the frame, of this size."""
    descriptors = np.empty((1, LENGTH), np.float32)
    in_patch = location.on_grid(pose, len(location.patch))
    _native.describe(location.patch, [in_patch], [pose], size, descriptors)
    return descriptors


def compare(descriptors: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """Each descriptor with each template."""
    comparisons = np.empty((len(descriptors), len(templates), 6), np.float32)
    _native.compare(templates, descriptors, comparisons)
    return comparisons


def colour_patterns(templates: np.ndarray) -> np.ndarray:
    """The brightness and chroma of each template's cells, with the standardising undone."""
    cells, norms = _COLOUR_PLACES
    return templates.take(cells, axis=1) * templates.take(norms, axis=1)
