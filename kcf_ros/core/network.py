"""What the tracker asks of a Siamese network. The core loads none; it is handed one."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from .box import Box
from .frame import Frame


class Guesses(NamedTuple):
    """A network's answer at each point of a square grid round the place that it was shown."""

    # Rows of x, y, width and height, in the frame's pixels.
    boxes: np.ndarray
    # That each box is the target.
    log_odds: np.ndarray


class Network(Protocol):
    """It keeps nothing of a target, so that any number of trackers can share it."""

    def template(self, frame: Frame, box: Box) -> np.ndarray:
        """The target in this box, as `guess` wants it."""

    def guess(self, template: np.ndarray, frame: Frame, around: Box) -> Guesses:
        """Where the target may be, if it is near this box and of about its size."""
