"""Whether a video's pictures are all of one form, as OpenCV takes for granted.

OpenCV converts every frame by the first one's size and pixel format. After a change it returns
stale or torn pictures, or crashes, and tells nothing. So its undecoded packets are asked instead.
"""

from __future__ import annotations

import re
import struct
import tempfile
from collections.abc import Iterator

import cv2

# The part of a key frame that states its form. A named one needs an IVF file to name its codec.
_HEADERS = (
    rb"\0\0\0\x01[\x27\x47\x67\x42].*?\0\0\x01",  # H.264 and H.265
    rb"\0\0\x01(?:\xb3|\0\0\0\x01\x20).*?\0\0\x01",  # MPEG-2 and MPEG-4
    rb"\A\xff\xd8.*?(\xff\xc0\0.{16})",  # JPEG
    rb"\A\x89PNG.{22}",
    rb"\A(?P<VP80>...\x9d\x01\x2a.{4})",
    rb"\A(?P<VP90>.\x49\x83\x42.{6})",
    rb"\A(?P<AV01>(?:\x12\0)?\x0a.{12})",
)
_HEADER = re.compile(b"|".join(_HEADERS), re.DOTALL)
_HEADER_BYTES = 4096
_FORM = cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_CODEC_PIXEL_FORMAT


def change_of_form(path: str) -> str:
    """The first one, in words; or nothing."""
    forms = map(_form, _unlike_key_frames(path))
    # If the first says nothing, the container states the form, and so once and for all.
    if first := next(forms, None):
        for form in filter(None, forms):
            if form[:2] != first[:2]:
                return "changes its size from {} x {} to {} x {}".format(*first[:2], *form[:2])
            if form != first:
                return "changes its pixel format"
    return ""


def _unlike_key_frames(path: str) -> Iterator[bytes]:
    """One for each header, as the bytes of a file that holds it alone."""
    capture, known = cv2.VideoCapture(path, cv2.CAP_FFMPEG), set()
    capture.set(cv2.CAP_PROP_FORMAT, -1)
    while (data := capture.read()[1]) is not None:
        packet = data.tobytes()
        header = _HEADER.search(packet, 0, _HEADER_BYTES)
        if header and (stated := header[header.lastindex or 0]) not in known:
            known.add(stated)
            yield _in_ivf(packet, header.lastgroup) if header.lastgroup else packet


def _in_ivf(packet: bytes, codec: str) -> bytes:
    file_header = struct.pack("<4s2H4s4x3I4x", b"DKIF", 0, 32, codec.encode(), 30, 1, 1)
    return file_header + struct.pack("<I8x", len(packet)) + packet


def _form(video: bytes) -> tuple[int, ...] | None:
    with tempfile.NamedTemporaryFile(prefix="kcf-") as file:
        file.write(video)
        file.flush()
        capture = cv2.VideoCapture(file.name, cv2.CAP_FFMPEG)
        form = tuple(int(capture.get(each)) for each in _FORM)
    return form if form[0] > 0 else None
