"""sensor_msgs/CompressedImage as a frame."""

from __future__ import annotations

import struct
from typing import Any

import cv2
import numpy as np

from ..core.frame import Frame
from .images import check_size, mosaic_frame, plain_frame
from .levels import Levels

_PNG, _JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8"
_JPEG_FRAME_MARKERS = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


def read_compressed(message: Any, levels: Levels) -> Frame:
    """The decoded frame; ValueError with the cause if there is none."""
    data = bytes(message.data)
    original, _, codec = message.format.lower().partition(";")
    check_size(*_declared_size(data))
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise ValueError("the compressed image cannot be decoded")
    if pixels.ndim == 3:
        return plain_frame(pixels[:, :, 2::-1] if " rgb" in codec else pixels[:, :, :3], levels)
    if original.startswith("bayer"):
        return mosaic_frame(pixels, original.strip(), levels)
    return plain_frame(pixels, levels)


def _declared_size(data: bytes) -> tuple[int, int]:
    """Read from the header, since a few bytes can ask the decoder for gigabytes."""
    try:
        if data.startswith(_PNG):
            return struct.unpack_from(">II", data, 16)
        if data.startswith(_JPEG):
            return _jpeg_size(data)
    except struct.error:
        raise ValueError("the compressed image is cut off") from None
    raise ValueError("the compressed image is neither JPEG nor PNG")


def _jpeg_size(data: bytes) -> tuple[int, int]:
    at = len(_JPEG)
    while True:
        lead, marker, length = struct.unpack_from(">BBH", data, at)
        if lead != 0xFF or marker < 0xC0 or 0xD0 <= marker <= 0xDA:
            raise ValueError("the JPEG's header is broken")
        if marker in _JPEG_FRAME_MARKERS:
            # The decoder would fill a missing end with gray.
            if data.rfind(b"\xff\xd9", at) < 0:
                raise ValueError("the compressed image is cut off")
            height, width = struct.unpack_from(">HH", data, at + 5)
            return width, height
        at += 1 if marker == 0xFF else 2 + length
