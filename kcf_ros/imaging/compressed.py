"""sensor_msgs/CompressedImage as a frame."""

from __future__ import annotations

import re
import struct
from typing import Any

import cv2
import numpy as np

from ..core.frame import Frame
from .images import MAX_PIXELS, check_size, mosaic_frame, plain_frame
from .levels import Levels

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
# Like the decoder, this passes over fill bytes and the markers that have no length.
_JPEG_SEGMENT = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_JPEG_BASELINE, _JPEG_SCAN = (0xC0, 0xC1), 0xDA
# Decoding takes twice the result's memory for a moment.
_MAX_BYTES = 3 * MAX_PIXELS
_WITHOUT_ALPHA = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION


def read_compressed(message: Any, levels: Levels) -> Frame:
    """The decoded frame; ValueError with the cause if there is none."""
    data = bytes(message.data)
    original, _, sent_as = message.format.lower().partition(";")
    width, height, pixel_bytes = _declared_size(data)
    check_size(width, height)
    if width * height * pixel_bytes > _MAX_BYTES:
        raise ValueError(
            f"{width} x {height} is over the limit of {_MAX_BYTES // pixel_bytes:,} pixels "
            "for a 16-bit colour PNG or a progressive JPEG"
        )
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), _WITHOUT_ALPHA)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ValueError("the compressed image cannot be decoded")
    if pixels.ndim == 3:
        return plain_frame(pixels[:, :, ::-1] if " rgb" in sent_as else pixels, levels)
    # image_transport turns a mosaic into gray for JPEG, unless it is told not to.
    if original.startswith("bayer") and "mono" not in sent_as:
        return mosaic_frame(pixels, original.strip(), levels)
    return plain_frame(pixels, levels)


def _declared_size(data: bytes) -> tuple[int, int, int]:
    """Width, height and bytes a pixel, since a short message can ask the decoder for gigabytes."""
    try:
        if data.startswith(_PNG):
            width, height, bits, colour_type = struct.unpack_from(">IIBB", data, 16)
            return width, height, (3 if colour_type else 1) * (2 if bits == 16 else 1)
        if data.startswith(_JPEG):
            return _jpeg_size(data)
    except struct.error:
        raise ValueError("the compressed image is cut off") from None
    raise ValueError("the compressed image is neither JPEG nor PNG")


def _jpeg_size(data: bytes) -> tuple[int, int, int]:
    at = len(_JPEG)
    while found := _JPEG_SEGMENT.search(data, at):
        marker, length = struct.unpack_from(">BH", data, found.start() + 1)
        if marker == _JPEG_SCAN:
            raise ValueError("the JPEG's header is broken")
        at = found.end() + length
        # The decoder would fill a missing end with gray.
        if marker in _JPEG_FRAMES and data.rfind(b"\xff\xd9", at) >= 0:
            height, width, channels = struct.unpack_from(">HHB", data, found.end() + 3)
            return width, height, max(channels, 1) * (1 if marker in _JPEG_BASELINE else 2)
        if marker in _JPEG_FRAMES:
            break
    raise ValueError("the compressed image is cut off")
