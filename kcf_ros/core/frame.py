"""Frames, and the patches of fixed size that are sampled from them."""

from __future__ import annotations

import math
from typing import Protocol

import numpy as np

from . import _native
from .box import Box
from .pose import Pose


class LazyFrame(Protocol):
    """A frame that converts only the pixels asked of it.

    It may also have `thinned(width, height)`: the whole picture, at about that size or more.
    Without that, each frame is cropped whole once, to follow the camera and the light.
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """Height and width come first."""

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        """That part, which lies inside the frame, as a uint8 BGR or gray array."""


Frame = np.ndarray | LazyFrame
# Width and height.
Size = tuple[int, int]


def frame_size(frame: Frame) -> Size:
    """ValueError if this is no frame."""
    if isinstance(frame, np.ndarray):
        if frame.dtype.char != "B":
            raise ValueError(f"a frame's type must be uint8, not {frame.dtype}")
        if frame.ndim < 2 or frame.shape[2:] not in ((), (1,), (3,)) or frame.size == 0:
            raise ValueError(
                f"a frame's shape must be (height, width) or (height, width, 3), not {frame.shape}"
            )
    elif not (hasattr(frame, "shape") and hasattr(frame, "crop")):
        raise ValueError(f"a frame must be a NumPy array, not {type(frame).__name__}")
    return frame.shape[1], frame.shape[0]


def sample(frame: Frame, regions: list[Pose], width: int, height: int) -> np.ndarray:
    """A stack of patches, one a region. A patch packs a pixel's B, G and R into a uint32."""
    patches = np.empty((len(regions), height, width), np.uint32)
    if isinstance(frame, np.ndarray):
        _native.sample(frame, regions, patches)
        return patches
    for index, region in enumerate(regions):
        pixels, corner = cut_out(frame, region.bounds)
        _native.sample(pixels, [region.moved(-corner)], patches[index : index + 1])
    return patches


def cut_out(frame: Frame, region: Box) -> tuple[np.ndarray, complex]:
    """The pixels that sampling this region needs, and their top left corner in the frame."""
    left, right = _span(region.x, region.width, frame.shape[1])
    top, bottom = _span(region.y, region.height, frame.shape[0])
    return crop(frame, left, top, right, bottom), complex(left, top)


def crop(frame: Frame, left: int, top: int, right: int, bottom: int) -> np.ndarray:
    if isinstance(frame, np.ndarray):
        return frame[top:bottom, left:right]
    return frame.crop(left, top, right, bottom)


def thumbnail(
    frame: Frame, width: int, height: int, block: int
) -> tuple[np.ndarray, np.ndarray, tuple[float, ...]]:
    """The whole frame, roughly: its brightness, its mean colours in blocks of that, and its tones.

    The tones are the mean of each colour, the contrast, the spread of chroma, and the grain across
    and down.
    """
    if isinstance(frame, np.ndarray):
        pixels = frame
    elif hasattr(frame, "thinned"):
        pixels = frame.thinned(2 * width, 2 * height)
    else:
        pixels = frame.crop(0, 0, frame.shape[1], frame.shape[0])
    brightness = np.empty((height, width), np.float32)
    colours = np.empty((height // block, width // block, 3), np.float32)
    return brightness, colours, _native.thumbnail(pixels, brightness, colours)


def as_pixels(patch: np.ndarray) -> np.ndarray:
    """A BGR view of one patch."""
    return patch.view(np.uint8).reshape(*patch.shape, 4)[:, :, :3]


def _span(start: float, length: float, size: int) -> tuple[int, int]:
    first = min(max(math.floor(start) - 1, 0), size - 1)
    return first, min(max(math.ceil(start + length) + 1, first + 1), size)
