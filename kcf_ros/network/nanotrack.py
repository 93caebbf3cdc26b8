"""NanoTrack v3 on ONNX Runtime, on one thread."""

from __future__ import annotations

import functools
import math
from pathlib import Path

import numpy as np

from ..core import _native
from ..core.frame import Frame, as_pixels, frame_size, sample
from ..core.network import Guesses
from ..core.pose import Pose
from .files import model_folder, read_files
from .runtime import session

_TEMPLATE_PIXELS, _SEARCH_PIXELS, _STRIDE, _POINTS = 127, 255, 16, 15
# The x and y of the head's points, from the crop's middle.
_GRID = _STRIDE * (np.indices((_POINTS, _POINTS))[::-1].reshape(2, -1) - _POINTS // 2)


class NanoTrack:
    """A `Network`."""

    def __init__(self, backbone: bytes, head: bytes) -> None:
        self._backbone, self._head = session(_of_any_size(backbone)), session(head)

    def template(self, frame: Frame, pose: Pose) -> np.ndarray:
        return self._backbone.run(None, {"input": _crop(frame, pose, _TEMPLATE_PIXELS)})[0]

    def guess(self, template: np.ndarray, frame: Frame, around: Pose) -> Guesses:
        (seen,) = self._backbone.run(None, {"input": _crop(frame, around, _SEARCH_PIXELS)})
        logits, distances = self._head.run(None, {"input1": template, "input2": seen})
        (before, after), pixel = distances.reshape(2, 2, -1), _pixel(around)

        def in_frame(places: np.ndarray) -> np.ndarray:
            return around.centre + (places[0] + 1j * places[1]) * pixel * around.axis

        # The backbone's cells start one before the head's points.
        features = seen[0, :, 1:, 1:].reshape(seen.shape[1], -1).T
        return Guesses(
            centres=in_frame(_GRID + (after - before) / 2),
            sizes=(before + after).T * pixel,
            logits=(logits[0, 1] - logits[0, 0]).ravel(),
            points=in_frame(_GRID),
            features=features,
        )


def load_network(model_dir: str = "") -> NanoTrack:
    """The one network of that folder; a ValueError of one line says what to do."""
    return _load(model_folder(model_dir))


@functools.lru_cache(maxsize=4)
def _load(folder: Path) -> NanoTrack:
    backbone, head = read_files(folder)
    return NanoTrack(backbone, head)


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
