"""What the tracker asks of a Siamese network. The core loads none; it is handed one."""

from __future__ import annotations

from typing import NamedTuple, Protocol

import numpy as np

from .frame import Frame
from .pose import Pose


class Guesses(NamedTuple):
    """A network's answer at each point of a square grid round the pose that it was shown."""

    # In the frame's pixels: complex centres, and rows of width and height at that pose's angle.
    centres: np.ndarray
    sizes: np.ndarray
    # The log-odds that each is the target.
    logits: np.ndarray


class Network(Protocol):
    """It keeps nothing of a target, so that any number of trackers can share it."""

    def template(self, frame: Frame, pose: Pose) -> np.ndarray:
        """The target at this pose, as `guess` wants it."""

    def guess(self, template: np.ndarray, frame: Frame, around: Pose) -> Guesses:
        """Where the target may be, if it is near this pose and of about its size."""
