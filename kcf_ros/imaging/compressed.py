"""Compressed images, from a message or a file, as frames."""

from __future__ import annotations

import contextlib
import io
from collections.abc import Iterable
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image, JpegImagePlugin, PngImagePlugin

from ..core.frame import Frame
from .images import MAX_PIXELS, check_size, mosaic_frame, plain_frame
from .levels import Levels

JPEG_AND_PNG = JpegImagePlugin.JpegImageFile, PngImagePlugin.PngImageFile
# Decoding takes twice the result's memory for a moment.
_MAX_BYTES = 3 * MAX_PIXELS
_WITHOUT_ALPHA = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH
_END_OF_JPEG = b"\xff\xd9"
# The standard allows this marker in a header, and Pillow does not know it.
JpegImagePlugin.MARKER.setdefault(0xFF01, ("TEM", "Temporary", None))


def read_compressed(message: Any, levels: Levels) -> Frame:
    """The frame in a sensor_msgs/CompressedImage; ValueError with the cause if there is none."""
    original, _, sent_as = message.format.lower().partition(";")
    try:
        pixels = decode(io.BytesIO(message.data), JPEG_AND_PNG, cv2.IMREAD_IGNORE_ORIENTATION)
    except ValueError as error:
        raise ValueError(f"the compressed image, format {message.format[:60]!r}: {error}") from None
    if pixels.ndim == 3:
        return plain_frame(pixels[:, :, ::-1] if " rgb" in sent_as else pixels, levels)
    # image_transport turns a mosaic into gray for JPEG, unless it is told not to.
    if original.startswith("bayer") and "mono" not in sent_as:
        return mosaic_frame(pixels, original.strip(), levels)
    return plain_frame(pixels, levels)


def decode(file: BinaryIO, formats: Iterable[Any], flags: int = 0) -> np.ndarray:
    """The header is checked first, since a short file can ask the decoder for gigabytes."""
    header = _header(file, formats)
    check_size(*header.size)
    doubled = header.info.get("progressive") or ";16" in str(header.tile[:1])
    most = _MAX_BYTES // (min(len(header.getbands()), 3) * (2 if doubled else 1))
    if header.width * header.height > most:
        raise ValueError(
            f"{header.width} x {header.height} is over the limit of {most:,} pixels "
            "for 16-bit colour or a progressive JPEG"
        )
    header_end = file.tell()
    file.seek(0)
    data, pixels = file.read(), None
    # The decoder would fill a JPEG's missing end with gray.
    if header.format != "JPEG" or data.rfind(_END_OF_JPEG, header_end) >= 0:
        with contextlib.suppress(cv2.error):
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), _WITHOUT_ALPHA | flags)
    if pixels is None:
        raise ValueError("the data is cut off or damaged")
    return pixels


def _header(file: BinaryIO, formats: Iterable[Any]) -> Any:
    """`formats` are Pillow's classes. Its own limit of size is above ours."""
    for image_file in formats:
        file.seek(0)
        try:
            return image_file(file)
        except Image.DecompressionBombError:
            raise ValueError(f"the image is over the limit of {MAX_PIXELS:,} pixels") from None
        except (SyntaxError, OSError, ValueError):
            continue
    raise ValueError(f"the data is no {' or '.join(each.format for each in formats)}")
