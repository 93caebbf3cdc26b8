"""What a patch looks like, cell by cell."""

from __future__ import annotations

import numpy as np

from .. import _native

HOG_CELL = 4
HOG_CHANNELS = 31
FEATURES = ("hog", "gray", "color", "hog+gray", "hog+color", "gray+color", "hog+gray+color")


class Features:
    """Turns a stack of patches into (patches, rows, columns, channels)."""

    def __init__(self, names: str) -> None:
        self.hog = "hog" in names
        # Colour has brightness as its first channel, so it includes gray and serves gray video.
        self.colours = 3 if "color" in names else 1 if "gray" in names else 0
        self.cell = HOG_CELL if self.hog else 1
        self.channels = HOG_CHANNELS * self.hog + self.colours

    def __call__(self, patches: np.ndarray) -> np.ndarray:
        count, height, width = patches.shape
        cells = (count, height // self.cell, width // self.cell, self.channels)
        features = np.empty(cells, np.float32)
        if self.hog:
            _native.hog(patches, features)
        if self.colours:
            _native.cell_colours(patches, features, self.colours)
        return features
