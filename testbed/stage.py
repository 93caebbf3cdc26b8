"""Drawn frames in which the target's place is known exactly."""

from __future__ import annotations

from collections.abc import Iterable

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.core.config import PRESETS
from kcf_ros.scene import clutter

# Those that need no files.
PLAIN_PRESETS = [name for name, changes in PRESETS.items() if not changes.get("network")]


def texture(seed: int = 1) -> np.ndarray:
    """Bright patches of colour."""
    patches = np.random.RandomState(seed).randint(0, 256, (5, 5, 3)).astype(np.uint8)
    large = cv2.resize(patches, (100, 100), interpolation=cv2.INTER_NEAREST)
    return cv2.GaussianBlur(large, (0, 0), 2)


def paste(frame: np.ndarray, picture: np.ndarray, box: Box) -> np.ndarray:
    """Draw the picture over the box, in place and to a fraction of a pixel."""
    across, down = box.width / picture.shape[1], box.height / picture.shape[0]
    warp = np.array([[across, 0, box.x + across / 2 - 0.5], [0, down, box.y + down / 2 - 0.5]])
    size = frame.shape[1::-1]
    cover = cv2.warpAffine(np.ones(picture.shape[:2], np.float32), warp, size)
    layer = cv2.warpAffine(picture, warp, size, borderMode=cv2.BORDER_REPLICATE)
    frame[:] = cv2.blendLinear(layer, frame, cover, 1 - cover)
    return frame


class Stage:
    def __init__(self, width: int = 320, height: int = 240, seed: int = 0) -> None:
        self.background = clutter(width, height, seed)
        self.target = texture(seed + 1)

    def frame(self, *boxes: Box) -> np.ndarray:
        """The background, with the target in each of these boxes."""
        frame = self.background.copy()
        for box in boxes:
            paste(frame, self.target, box)
        return frame

    def frames(self, boxes: Iterable[Box]) -> list[np.ndarray]:
        return [self.frame(box) for box in boxes]


def walk(count: int, start: Box | None = None, dx: float = 2.0, dy: float = 0.7) -> list[Box]:
    """Steady motion."""
    return [(start or Box(60, 70, 48, 40)).moved(dx * i, dy * i) for i in range(count)]


def is_outlined(picture: np.ndarray, box: Box) -> bool:
    """Whether a green line runs just above this box, as over a target that is seen."""
    x, y, width, _ = map(round, box)
    blue, green, red = picture[y - 6 : y + 2, x + 4 : x + width - 4].astype(int).transpose(2, 0, 1)
    return bool(np.median(green - np.maximum(blue, red), axis=1).max() > 40)


def noisy(frame: np.ndarray, sigma: float, seed: int) -> np.ndarray:
    noise = np.random.default_rng(seed).standard_normal(frame.shape, np.float32)
    return (frame + sigma * noise).round().clip(0, 255).astype(np.uint8)
