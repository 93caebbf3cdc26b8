"""What changes the whole picture between two frames: the camera's shift and zoom, and the light."""

from __future__ import annotations

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .. import _native
from ..box import Box, as_box
from ..filter.fourier import correlate, irfft2, rfft2
from ..frame import Frame, thumbnail

_WIDTH, _HEIGHT, _BLOCK = 64, 48, 4
_ZOOMS = 1.12 ** np.arange(1, 11)
# Matches run from 0 to 1. Unrelated pictures reach the first; under the second, a zoom is tried.
_CHANCE, _POOR = 0.17, 0.35
# The best of twenty zooms is luckier.
_CHANCE_ZOOM = 0.23
# A step in the picture's tones, as a share of them, under which the light is left to learning.
_NOTABLE = 0.04
_RIDGE = np.eye(4)


class CameraChange(NamedTuple):
    """What was at (x, y) is now at (zoom x + dx, zoom y + dy)."""

    zoom: float = 1.0
    dx: float = 0.0
    dy: float = 0.0
    match: float = 0.0
    # The step in the picture's tones, if it is the light's and not that of what is in view.
    light: np.ndarray | None = None

    def carry(self, box: Box) -> Box:
        (zoom, dx, dy, _, _), (x, y, width, height) = self, box
        return as_box((zoom * x + dx, zoom * y + dy, zoom * width, zoom * height))


_STILL = CameraChange(match=1.0)


class Thumbnail:
    """What is kept of a whole frame. Trackers of the same camera may share it."""

    def __init__(self, frame: Frame) -> None:
        self.size = frame.shape[1], frame.shape[0]
        self._picture, self._colours, tones = thumbnail(frame, _WIDTH, _HEIGHT, _BLOCK)
        self._spectrum = _whitened(rfft2(self._picture[:, :, None], _taper()))
        self._tones = [math.log(tone + 10) for tone in tones]
        # The last answer of `change_since`, and the spectrum of the thumbnail that it was for.
        self._change, self._since = _STILL, self._spectrum

    def change_since(self, before: Thumbnail) -> CameraChange:
        """None at all if the two cannot be matched."""
        if self._since is not before._spectrum:
            self._change, self._since = self._measure(before), before._spectrum
        return self._change

    def _measure(self, before: Thumbnail) -> CameraChange:
        best = self._motion(irfft2(correlate(before._spectrum, self._spectrum))[:, :, 0], 1, 1)
        # Where frames never match, no zoom would explain it.
        if best.match < _POOR < before._change.match:
            # Whichever is the closer view is shrunk, to be found as a part of the other.
            closer = irfft2(before._spectrum.conj() * self._shrunk())
            wider = irfft2(before._shrunk().conj() * self._spectrum)
            for responses in closer, wider:
                rung = int(responses.argmax()) % len(_ZOOMS)
                zooms = (1, _ZOOMS.item(rung))[:: 1 if responses is closer else -1]
                zoomed = self._motion(responses[:, :, rung].copy(), *zooms)
                best = zoomed if zoomed.match > max(best.match, _CHANCE_ZOOM) else best
        if best.match <= _CHANCE:
            return CameraChange()
        notable = best.zoom == 1 and math.dist(self._tones, before._tones) > _NOTABLE
        if notable and self._is_relit(before, best):
            return best._replace(light=np.subtract(self._tones, before._tones))
        return best

    def _is_relit(self, before: Thumbnail, motion: CameraChange) -> bool:
        """Light changes most of the picture, and by a linear map of its colours."""
        rows, columns, _ = self._colours.shape
        x, y = round(motion.dx / self.size[0] * columns), round(motion.dy / self.size[1] * rows)
        old = before._colours[max(-y, 0) : rows - y, max(-x, 0) : columns - x].reshape(-1, 3)
        new = self._colours[max(y, 0) : rows + y, max(x, 0) : columns + x].reshape(-1, 3)
        steps, inputs = new - old, np.ones((len(old), 4))
        inputs[:, :3] = old
        normal = inputs.T.dot(inputs) + _RIDGE
        left = steps - inputs.dot(np.linalg.solve(normal, inputs.T.dot(steps)))
        return np.abs(left).sum() < 0.6 * np.abs(steps).sum()

    def _shrunk(self) -> np.ndarray:
        pictures = _shrinkers(_HEIGHT) @ self._picture @ _shrinkers(_WIDTH).transpose(0, 2, 1)
        return _whitened(rfft2(np.ascontiguousarray(pictures.transpose(1, 2, 0))))

    def _motion(self, response: np.ndarray, shrunk_before: float, shrunk: float) -> CameraChange:
        dx, dy, match, *_ = _native.find_peak(response)
        zoom, (width, height) = shrunk / shrunk_before, self.size
        dx, dy = shrunk * dx / _WIDTH + (1 - zoom) / 2, shrunk * dy / _HEIGHT + (1 - zoom) / 2
        return CameraChange(zoom, width * dx, height * dy, match)


def _whitened(spectrum: np.ndarray) -> np.ndarray:
    """Only the phase is kept, so a change of light counts for nothing."""
    _native.whiten(spectrum, _band())
    return spectrum


@cache
def _band() -> np.ndarray:
    """Fine detail is mostly aliasing. Scaled so that a picture matches itself by 1."""
    down, across = np.fft.fftfreq(_HEIGHT)[:, None], np.fft.fftfreq(_WIDTH)
    power = np.exp(-(down**2 + across**2) / (2 * 0.2**2))
    return np.sqrt(power / power.mean())[:, : _WIDTH // 2 + 1].astype(np.float32)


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
