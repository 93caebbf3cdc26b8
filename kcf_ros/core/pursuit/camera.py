"""The camera's own shift and zoom between two frames, by phase correlation of thumbnails."""

from __future__ import annotations

import math
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from ..box import Box
from ..filter.fourier import irfft2, rfft2
from ..filter.response import find_peak
from ..frame import Frame, frame_size, thumbnail

_WIDTH, _HEIGHT, _BLOCK = 64, 48, 4
_ZOOMS = 1.12 ** np.arange(1, 11)
_AXES = np.array(((1, 0, 0, 0, 1), (0, 1, 0, -1, -0.5), (0, 0, 1, 1, -0.5)), np.float32)
_MEAN = np.full(_WIDTH * _HEIGHT // _BLOCK**2, _BLOCK**2 / (_WIDTH * _HEIGHT), np.float32)
# Matches run from 0 to 1. Unrelated pictures reach the first; under the second, a zoom is tried.
_CHANCE, _POOR = 0.17, 0.35
# The best of twenty zooms is luckier.
_CHANCE_ZOOM = 0.23


class Motion(NamedTuple):
    """What was at (x, y) is now at (zoom x + dx, zoom y + dy)."""

    zoom: float
    dx: float
    dy: float
    match: float

    def apply(self, box: Box) -> Box:
        zoom = self.zoom
        return Box(
            zoom * box.x + self.dx, zoom * box.y + self.dy, zoom * box.width, zoom * box.height
        )


STILL = Motion(1.0, 0.0, 0.0, 0.0)


class View:
    """What is kept of a whole frame."""

    def __init__(self, frame: Frame) -> None:
        self._size = frame_size(frame)
        self._picture, self._colours = thumbnail(frame, _WIDTH, _HEIGHT, _BLOCK)
        axes = self._colours.reshape(-1, 3).dot(_AXES)
        means, squares = _MEAN.dot(axes).tolist(), _MEAN.dot(axes * axes).tolist()
        spreads = [max(square - mean**2, 0) for mean, square in zip(means, squares, strict=True)]
        # Mean blue, green and red; the spread of brightness, and of colour.
        self.tones = *means[:3], math.sqrt(spreads[1]), math.sqrt(spreads[3] + spreads[4])

    def aligned_colours(self, later: View) -> tuple[np.ndarray, np.ndarray]:
        """The colours of the blocks that both show, in the same order."""
        _, dx, dy, _ = later.motion_since(self, may_zoom=False)
        rows, columns, _ = self._colours.shape
        x, y = round(dx / self._size[0] * columns), round(dy / self._size[1] * rows)
        old = self._colours[max(-y, 0) : rows - y, max(-x, 0) : columns - x]
        new = later._colours[max(y, 0) : rows + y, max(x, 0) : columns + x]
        return old.reshape(-1, 3), new.reshape(-1, 3)

    def motion_since(self, before: View, may_zoom: bool) -> Motion:
        """`STILL` if the two cannot be matched."""
        best = self._motion(irfft2(before._spectrum.conj() * self._spectrum)[:, :, 0], 1, 1)
        if may_zoom and best.match < _POOR:
            # Whichever is the closer view is shrunk, to be found as a part of the other.
            closer = irfft2(before._spectrum.conj() * self._shrunk())
            wider = irfft2(before._shrunk().conj() * self._spectrum)
            for responses in closer, wider:
                rung = int(responses.argmax()) % len(_ZOOMS)
                zooms = (1, _ZOOMS.item(rung))[:: 1 if responses is closer else -1]
                zoomed = self._motion(responses[:, :, rung], *zooms)
                best = zoomed if zoomed.match > max(best.match, _CHANCE_ZOOM) else best
        return best if best.match > _CHANCE else STILL

    @cached_property
    def _spectrum(self) -> np.ndarray:
        return _whitened(rfft2(self._centred()[:, :, None], _taper()))

    def _shrunk(self) -> np.ndarray:
        pictures = _shrinkers(_HEIGHT) @ self._centred() @ _shrinkers(_WIDTH).transpose(0, 2, 1)
        return _whitened(rfft2(np.ascontiguousarray(pictures.transpose(1, 2, 0))))

    def _centred(self) -> np.ndarray:
        return self._picture - self._picture.sum() / np.float32(self._picture.size)

    def _motion(self, response: np.ndarray, shrunk_before: float, shrunk_now: float) -> Motion:
        dx, dy, match = find_peak(response)
        zoom, (width, height) = shrunk_now / shrunk_before, self._size
        dx, dy = shrunk_now * dx / _WIDTH, shrunk_now * dy / _HEIGHT
        return Motion(zoom, width * (dx + (1 - zoom) / 2), height * (dy + (1 - zoom) / 2), match)


class Camera:
    """Takes each frame's view once, and only if it is asked for."""

    def __init__(self, frame: Frame) -> None:
        self._before = View(frame)
        self._now: View | None = None
        self._match = 1.0
        self._measured = False

    def view(self, frame: Frame) -> View:
        self._now = self._now or View(frame)
        return self._now

    def motion(self, frame: Frame) -> Motion:
        """Since the last `advance`. Where frames never match, no zoom would explain it."""
        motion = self.view(frame).motion_since(self._before, may_zoom=self._match > _POOR)
        self._match, self._measured = motion.match, True
        return motion

    def advance(self, frame: Frame) -> View:
        """Be done with this frame."""
        self._before, self._now = self.view(frame), None
        self._match, self._measured = self._match if self._measured else 1.0, False
        return self._before


def _whitened(spectrum: np.ndarray) -> np.ndarray:
    """Only the phase is kept, so a change of light counts for nothing."""
    return spectrum * (_band() / (np.abs(spectrum) + np.float32(1)))


@cache
def _band() -> np.ndarray:
    """Fine detail is mostly aliasing. Scaled so that a picture matches itself by 1."""
    down, across = np.fft.fftfreq(_HEIGHT)[:, None], np.fft.fftfreq(_WIDTH)
    power = np.exp(-(down**2 + across**2) / (2 * 0.2**2))
    return np.sqrt(power / power.mean())[:, : _WIDTH // 2 + 1, None].astype(np.float32)


def _fade(length: int) -> np.ndarray:
    """Flat but near the ends, since a zoom may go to any part of the picture."""
    from_end = np.minimum(np.arange(length) + 0.5, np.arange(length)[::-1] + 0.5) / length
    return np.sin(np.pi / 2 * np.minimum(from_end / 0.15, 1)) ** 2


@cache
def _taper() -> np.ndarray:
    return np.outer(_fade(_HEIGHT), _fade(_WIDTH)).astype(np.float32)


@cache
def _shrinkers(length: int) -> np.ndarray:
    """For each zoom, the matrix that fades one axis and shrinks it about its middle."""
    places = np.arange(length) - (length - 1) / 2
    distances = np.abs(places[:, None] - places / _ZOOMS[:, None, None])
    return (np.maximum(1 - distances, 0) * _fade(length)).astype(np.float32)
