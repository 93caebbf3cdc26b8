"""One look through a window."""

from __future__ import annotations

import dataclasses

import numpy as np

from ..box import Box


@dataclasses.dataclass(slots=True)
class Sighting:
    """Where the target seems to be, and what was measured on the way there."""

    box: Box
    window: Box
    patch: np.ndarray
    spectrum: np.ndarray
    response: np.ndarray
    # From the window's centre to the box's, in cells.
    dx: float = 0.0
    dy: float = 0.0
    peak: float = 1.0
    # The colour bin of each point of the window, and how far the box's colours stand out.
    bins: np.ndarray | None = None
    contrast: float = 0.0

    @property
    def box_in_patch(self) -> Box:
        box, window = self.box, self.window
        across, down = len(self.patch) / window.width, len(self.patch) / window.height
        x, y = (box.x - window.x) * across, (box.y - window.y) * down
        return Box(x, y, box.width * across, box.height * down)
