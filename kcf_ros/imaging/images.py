"""Image messages as frames for the core: views that convert only the part asked for."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import cv2
import numpy as np

from ..core.frame import Frame
from .levels import Levels

# Just above 8K.
MAX_PIXELS = 36_000_000

# Encoding: the type of a sample, the samples a pixel, and which of them are gray or B, G and R.
_GRAY, _BGR, _RGB = 0, slice(0, 3), slice(2, None, -1)
_PLAIN: dict[str, tuple[str, int, int | slice]] = {
    **dict.fromkeys(("mono8", "8uc1"), ("u1", 1, _GRAY)),
    **dict.fromkeys(("mono16", "16uc1"), ("u2", 1, _GRAY)),
    "32fc1": ("f4", 1, _GRAY),
    "8uc3": ("u1", 3, _BGR),
    "8uc4": ("u1", 4, _BGR),
    **{
        f"{order}{alpha}{8 * size}": (f"u{size}", 3 + len(alpha), colours)
        for order, colours in (("bgr", _BGR), ("rgb", _RGB))
        for alpha in ("", "a")
        for size in (1, 2)
    },
}
# OpenCV names a mosaic by its second row, ROS by its first.
_BAYER = {
    f"bayer_{pattern}{8 * size}": (f"u{size}", code)
    for pattern, code in (
        ("rggb", cv2.COLOR_BayerBG2BGR),
        ("bggr", cv2.COLOR_BayerRG2BGR),
        ("gbrg", cv2.COLOR_BayerGR2BGR),
        ("grbg", cv2.COLOR_BayerGB2BGR),
    )
    for size in (1, 2)
}
_PACKED_YUV = {
    **dict.fromkeys(("uyvy", "yuv422"), cv2.COLOR_YUV2BGR_UYVY),
    **dict.fromkeys(("yuyv", "yuv422_yuy2"), cv2.COLOR_YUV2BGR_YUY2),
}
_HALF_CHROMA = {"nv12": cv2.COLOR_YUV2BGR_NV12, "nv21": cv2.COLOR_YUV2BGR_NV21}
ENCODINGS = (*_PLAIN, *_BAYER, *_PACKED_YUV, *_HALF_CHROMA, "nv24")

# BT.601 in video range, as OpenCV uses for the other YUV encodings. The last column is the offset.
_YUV_TO_BGR = np.array(
    [[1.164, 2.018, 0, -276.928], [1.164, -0.391, -0.813, 135.488], [1.164, 0, 1.596, -222.912]]
)


class ConvertingFrame:
    """A `LazyFrame` over an encoding that the core cannot read directly.

    `convert` takes the same part of each plane. A `cell` is the rows and columns that share colour.
    """

    # Demosaicing reads neighbours, and chroma comes in pairs of pixels.
    _MARGIN = 2
    # A conversion may take many times its result's memory, so a large part goes in strips.
    _STRIP_PIXELS = 2_100_000

    def __init__(
        self,
        convert: Callable[..., np.ndarray],
        *planes: np.ndarray,
        cell: tuple[int, int] = (1, 1),
    ) -> None:
        self.shape = planes[0].shape[:2]
        self.stored_bytes = sum(len(plane) * plane.strides[0] for plane in planes)
        self._convert, self._cell = convert, cell
        # With each plane, the picture's rows to one of its own.
        self._planes = [(plane, self.shape[0] // len(plane)) for plane in planes]

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        rows = max(self._STRIP_PIXELS // (right - left), 1)
        strips = [
            self._strip(left, y, right, min(y + rows, bottom)) for y in range(top, bottom, rows)
        ]
        return strips[0] if len(strips) == 1 else np.concatenate(strips)

    def thinned(self, width: int, height: int) -> np.ndarray:
        down, across = self._cell
        rows, columns = _spread(height, down, self.shape[0]), _spread(width, across, self.shape[1])
        parts = (plane[rows[::step] // step].take(columns, 1) for plane, step in self._planes)
        return self._convert(*parts)[::down, ::across]

    def _strip(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        x, y = max(left - self._MARGIN, 0) & ~1, max(top - self._MARGIN, 0) & ~1
        x_end, y_end = (right + self._MARGIN + 1) & ~1, (bottom + self._MARGIN + 1) & ~1
        parts = (plane[y // step : y_end // step, x:x_end] for plane, step in self._planes)
        return self._convert(*parts)[top - y : bottom - y, left - x : right - x]


@lru_cache(maxsize=8)
def _spread(count: int, cell: int, length: int) -> np.ndarray:
    """The indices of so many whole cells, evenly spaced along a side."""
    middles = (2 * np.arange(count) + 1) * (length // cell) // (2 * count)
    return (cell * middles[:, None] + np.arange(cell)).ravel()


def whole(frame: Frame) -> np.ndarray:
    """All of a frame's pixels."""
    if isinstance(frame, np.ndarray):
        return frame
    return frame.crop(0, 0, frame.shape[1], frame.shape[0])


def check_size(width: int, height: int) -> None:
    if min(width, height) < 1:
        raise ValueError(f"the image is empty ({width} x {height})")
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width} x {height} is over the limit of {MAX_PIXELS:,} pixels")


def samples(message: Any, kind: str, channels: int) -> np.ndarray:
    """A view of an Image's data as (height, width, channels); ValueError if it is broken."""
    check_size(message.width, message.height)
    dtype = np.dtype((">" if message.is_bigendian else "<") + kind)
    return _view(message.data, 0, (message.height, message.width, channels), message.step, dtype)


def read_image(message: Any, levels: Levels) -> Frame:
    """The frame in a sensor_msgs/Image; ValueError with the cause if it has none."""
    encoding = message.encoding.lower()
    if encoding in _PLAIN:
        kind, channels, colours = _PLAIN[encoding]
        return plain_frame(samples(message, kind, channels)[:, :, colours], levels)
    if encoding in _BAYER:
        return mosaic_frame(samples(message, _BAYER[encoding][0], 1)[:, :, 0], encoding, levels)
    if encoding in _PACKED_YUV:
        pairs, code = samples(message, "u1", 2), _PACKED_YUV[encoding]
        _require_even(encoding, message.width)
        return ConvertingFrame(lambda part: cv2.cvtColor(part, code), pairs, cell=(1, 2))
    if encoding in _HALF_CHROMA or encoding == "nv24":
        return _semi_planar_frame(message, encoding)
    raise ValueError(f"the encoding {message.encoding[:60]!r} is not supported")


def plain_frame(pixels: np.ndarray, levels: Levels) -> Frame:
    if pixels.dtype == np.uint8:
        return pixels
    return ConvertingFrame(levels.fit(pixels), pixels)


def mosaic_frame(mosaic: np.ndarray, encoding: str, levels: Levels) -> Frame:
    if encoding not in _BAYER or min(mosaic.shape) < 4:
        raise ValueError(f"this is no Bayer image: {encoding!r}, {mosaic.shape[::-1]} pixels")
    to_bytes = np.asarray if mosaic.dtype == np.uint8 else levels.fit(mosaic)
    code = _BAYER[encoding][1]
    return ConvertingFrame(lambda part: cv2.cvtColor(to_bytes(part), code), mosaic, cell=(2, 2))


def _semi_planar_frame(message: Any, encoding: str) -> Frame:
    luma = samples(message, "u1", 1)
    height, width, step = message.height, message.width, message.step
    plane = partial(_view, message.data, step * height, dtype=np.dtype("u1"))
    if encoding == "nv24":
        full = plane((height, width, 2), 2 * step)
        return ConvertingFrame(
            lambda *parts: cv2.transform(np.dstack(parts), _YUV_TO_BGR), luma, full
        )
    _require_even(encoding, width, height)
    half, code = plane((height // 2, width, 1), step), _HALF_CHROMA[encoding]
    return ConvertingFrame(
        lambda *parts: cv2.cvtColor(np.vstack(parts), code), luma, half, cell=(2, 2)
    )


def _view(
    data: Any, start: int, shape: tuple[int, int, int], step: int, dtype: np.dtype
) -> np.ndarray:
    pixel = shape[2] * dtype.itemsize
    if step < shape[1] * pixel:
        raise ValueError(f"step is {step}, but a row needs {shape[1] * pixel} bytes")
    needed = start + step * (shape[0] - 1) + shape[1] * pixel
    if len(data) < needed:
        raise ValueError(f"the data has {len(data)} bytes, but the image needs {needed}")
    return np.ndarray(shape, dtype, data, start, (step, pixel, dtype.itemsize))


def _require_even(encoding: str, *sides: int) -> None:
    if any(side % 2 for side in sides):
        raise ValueError(f"{encoding} shares colour between pixels, so its size must be even")
