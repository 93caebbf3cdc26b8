"""Frames that are stored small, and still read in the camera's pixels."""

from __future__ import annotations

import cv2
import numpy as np

from ..core.frame import Frame
from .images import ConvertingFrame, whole


class ShrunkFrame:
    """A `LazyFrame` that enlarges the part asked for."""

    def __init__(self, pixels: np.ndarray, shape: tuple[int, ...], factor: int) -> None:
        self.pixels, self.shape, self.factor = pixels, shape[:2], factor

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        factor, (height, width) = self.factor, self.pixels.shape[:2]
        x, y = (
            min(max(left // factor - 1, 0), width - 1),
            min(max(top // factor - 1, 0), height - 1),
        )
        part = self.pixels[y : bottom // factor + 2, x : right // factor + 2]
        large = cv2.resize(part, None, fx=factor, fy=factor, interpolation=cv2.INTER_LINEAR)
        return large[top - y * factor : bottom - y * factor, left - x * factor : right - x * factor]

    def thinned(self, width: int, height: int) -> np.ndarray:
        return self.pixels


def halved(frame: Frame) -> ShrunkFrame:
    pixels, factor = (frame.pixels, frame.factor) if isinstance(frame, ShrunkFrame) else (frame, 1)
    pixels = whole(pixels)
    if pixels.ndim == 3 and pixels.strides[2] < 0:
        # OpenCV would first copy a view of RGB data, and slowly.
        small = cv2.cvtColor(_halved_pixels(pixels[:, :, ::-1]), cv2.COLOR_RGB2BGR)
    else:
        small = _halved_pixels(pixels)
    return ShrunkFrame(small, frame.shape, 2 * factor)


def stored_bytes(frame: Frame) -> int:
    if isinstance(frame, ConvertingFrame):
        return frame.stored_bytes
    pixels = frame.pixels if isinstance(frame, ShrunkFrame) else whole(frame)
    return len(pixels) * abs(pixels.strides[0])


def _halved_pixels(pixels: np.ndarray) -> np.ndarray:
    height, width = pixels.shape[:2]
    if height % 2 or width % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
