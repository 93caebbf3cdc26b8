"""What the box itself looks like. The filter also answers to the background in its window.

A descriptor holds a grid of edges, brightness and chroma, each standardised so that a change of
light leaves them alone, and the colours of four horizontal bands. A template is a mean of them.
"""

from __future__ import annotations

import numpy as np

from .. import _native
from ..box import Box
from ..frame import Frame, cut_out
from .features import HOG_CHANNELS
from .locator import Location

# The box takes CELLS x CELLS of a grid that has one more cell on every side.
CELLS = 6
GRID = CELLS + 2
# The parts of a descriptor, as in native/loops.h.
_GRID_END = GRID * GRID * (HOG_CHANNELS + 3)
BAND_COLOURS = slice(_GRID_END, _GRID_END + 600)
NORMS = slice(BAND_COLOURS.stop + GRID * GRID, BAND_COLOURS.stop + GRID * GRID + 3)
LENGTH = NORMS.start + 8
_COLOUR_PLACES = (
    np.arange(_GRID_END).reshape(GRID, GRID, -1)[1:-1, 1:-1, HOG_CHANNELS:].copy(),
    NORMS.start + np.tile((1, 2, 2), (CELLS, CELLS, 1)),
)

# The rows of a target's templates, and the columns of a likeness.
RECENT, USUAL, FIRST = range(3)
EDGES, BRIGHTNESS, CHROMA, BANDS, IMBALANCE = range(5)


def describe(frame: Frame, boxes: list[Box]) -> np.ndarray:
    """A descriptor for each box."""
    descriptors, view = np.empty((len(boxes), LENGTH), np.float32), Box(0, 0, *frame.shape[1::-1])
    if isinstance(frame, np.ndarray):
        _native.describe(frame, boxes, view, descriptors)
        return descriptors
    for index, box in enumerate(boxes):
        pixels, x, y = cut_out(frame, box.scaled(GRID / CELLS, GRID / CELLS))
        rows = descriptors[index : index + 1]
        _native.describe(pixels, [box.moved(-x, -y)], view.moved(-x, -y), rows)
    return descriptors


def describe_location(location: Location, box: Box, view: Box) -> np.ndarray:
    """From the window's patch, so that the cost does not depend on the frame, which is `view`."""
    descriptors, points = np.empty((1, LENGTH), np.float32), len(location.patch)
    boxes = [location.on_grid(box, points)]
    _native.describe(location.patch, boxes, location.on_grid(view, points), descriptors)
    return descriptors


def compare(descriptors: np.ndarray, templates: np.ndarray) -> np.ndarray:
    """The likeness of each descriptor to each template."""
    likeness = np.empty((len(descriptors), len(templates), 5), np.float32)
    _native.compare(templates, descriptors, likeness)
    return likeness


def colour_patterns(templates: np.ndarray) -> np.ndarray:
    """The brightness and chroma of each template's cells, with the standardising undone."""
    cells, norms = _COLOUR_PLACES
    return templates.take(cells, axis=1) * templates.take(norms, axis=1)
