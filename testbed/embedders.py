"""Stand-ins for a re-identification model, and people whom only a small badge tells apart."""

from __future__ import annotations

import numpy as np

from kcf_ros.core.frame import Frame, as_pixels, sample
from kcf_ros.core.pose import Pose

# No drawn scene has these.
_BADGES = np.array([(255, 0, 255), (0, 255, 255), (255, 255, 0)], np.uint8)


def badged(picture: np.ndarray, badge: int) -> np.ndarray:
    """Of a picture of 100 x 100."""
    picture = picture.clip(40, 215)
    picture[44:56, 44:56] = _BADGES[badge]
    return picture


class Badges:
    """Knows the badges, and counts the boxes that it is shown."""

    def __init__(self) -> None:
        self.boxes = 0

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        self.boxes += len(poses)
        rows = []
        for patch in sample(frame, poses, 48, 48):
            pixels = as_pixels(patch).reshape(-1, 1, 3).astype(int)
            seen = (np.abs(pixels - _BADGES).max(axis=2) < 25).sum(axis=0) > 3
            rows.append([*seen, 0.7, *(pixels.mean(axis=(0, 1)) / 1000)])
        return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


class Constant:
    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        return np.full((len(poses), 4), 0.5)


class Noise:
    def __init__(self) -> None:
        self._random = np.random.default_rng(0)

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        rows = self._random.normal(size=(len(poses), 128))
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)
