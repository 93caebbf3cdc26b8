"""NanoTrack v3 on ONNX Runtime, on one thread."""

from __future__ import annotations

import functools
import math
import struct
from pathlib import Path

import numpy as np

from ..core import _native
from ..core.frame import Frame, as_pixels, frame_size, sample
from ..core.network import Guesses
from ..core.pose import Pose
from .files import model_folder, read_files
from .runtime import session

_TEMPLATE_PIXELS, _STRIDE = 127, 16
# Cells a side of what it searches. It was made for the first, which is four targets wide. Where a
# filter has already found the place, the second gives the same answer in 0.6 of the time.
FULL_VIEW, NEAR_VIEW = 16, 12


class NanoTrack:
    """A `Network`."""

    def __init__(self, backbone: bytes, head: bytes, view: int = NEAR_VIEW) -> None:
        self._backbone, self._head = session(_of_any_size(backbone)), session(_of_size(head, view))
        self._pixels, points = view * _STRIDE - 1, view - 1
        self._grid = _STRIDE * (np.indices((points, points))[::-1].reshape(2, -1) - points // 2)

    def template(self, frame: Frame, pose: Pose) -> np.ndarray:
        return self._backbone.run(None, {"input": _crop(frame, pose, _TEMPLATE_PIXELS)})[0]

    def guess(self, template: np.ndarray, frame: Frame, around: Pose) -> Guesses:
        (seen,) = self._backbone.run(None, {"input": _crop(frame, around, self._pixels)})
        logits, distances = self._head.run(None, {"input1": template, "input2": seen})
        (before, after), pixel = distances.reshape(2, 2, -1), _pixel(around)
        x, y = self._grid + (after - before) / 2
        centres = around.centre + (x + 1j * y) * pixel * around.axis
        return Guesses(centres, (before + after).T * pixel, (logits[0, 1] - logits[0, 0]).ravel())


def load_network(model_dir: str = "", view: int = NEAR_VIEW) -> NanoTrack:
    """The one network of that folder; a ValueError of one line says what to do."""
    return _load(model_folder(model_dir), view)


@functools.lru_cache(maxsize=4)
def _load(folder: Path, view: int) -> NanoTrack:
    backbone, head = read_files(folder)
    return NanoTrack(backbone, head, view)


def _pixel(pose: Pose) -> float:
    """The side of a crop's pixel, in the frame's."""
    margin = (pose.width + pose.height) / 2
    return math.sqrt((pose.width + margin) * (pose.height + margin)) / _TEMPLATE_PIXELS


def _crop(frame: Frame, pose: Pose, pixels: int) -> np.ndarray:
    region = pose._replace(width=_pixel(pose) * pixels, height=_pixel(pose) * pixels)
    patch = as_pixels(sample(frame, [region], pixels, pixels)[0])
    crop = patch.transpose(2, 0, 1).astype(np.float32, order="C")
    # It was trained on crops that are of one mean colour outside the frame.
    in_view = np.empty((pixels, pixels), np.float32)
    _native.shares_in_view(region, frame_size(frame), in_view)
    if (outside := in_view < 0.5).any():
        np.copyto(crop, crop[:, ::8, ::8].mean(axis=(1, 2), keepdims=True), where=outside)
    return crop[None]


def _of_any_size(backbone: bytes) -> bytes:
    """The file fixes the input at 255 px and the output at 16 cells; a template is smaller.

    Each of those axes becomes a named one of the same length in bytes, which spares users the
    `onnx` package and its demands on NumPy.
    """
    for fixed, named in (
        (b"\n\x03\x08\xff\x01", b"\n\x03\x12\x01n"),
        (b"\n\x02\x08\x10", b"\n\x02\x12\0"),
    ):
        backbone = backbone.replace(2 * fixed, 2 * named)
    return backbone


def _of_size(head: bytes, view: int) -> bytes:
    """For this many cells, in the file's shapes and in its axes."""
    for old, new in (FULL_VIEW, view), (FULL_VIEW - 1, view - 1):
        head = head.replace(struct.pack("<2q", old, old), struct.pack("<2q", new, new))
        head = head.replace(2 * (b"\n\x02\x08%c" % old), 2 * (b"\n\x02\x08%c" % new))
    return head
