"""What changes the whole picture between two frames: the camera's motion, the light, the link."""

from __future__ import annotations

import cmath
import math
from functools import cache
from typing import NamedTuple

import numpy as np

from .. import _native
from ..filter.fourier import correlate, irfft2, rfft2
from ..frame import Frame, thumbnail
from ..pose import Pose, as_pose

_WIDTH, _HEIGHT, _BLOCK = 64, 48, 4
# What a camera may do at a stroke, as gains: zoom in or out, roll, or turn its picture over.
_ZOOMS = [1.12**rung for rung in range(-9, 10) if rung]
_ROLLS = [math.radians(side * by) for by in (6, 12, 18, 24, 30, 90) for side in (1, -1)]
_JUMPS = [*_ZOOMS, *(cmath.rect(1, roll) for roll in _ROLLS), -1]
# Matches run from 0 to 1. Unrelated pictures reach the first; under the second the jumps are
# tried, and under the third a slight zoom or roll.
_CHANCE, _POOR, _IMPERFECT = 0.17, 0.35, 0.8
# Under this match the peak may have split, as blur splits it.
_BLURRED = 0.55
# The best of all jumps is luckier.
_CHANCE_JUMP, _JUMP_LEAD = 0.24, 0.1
# Zoom and roll count if they explain this share of what a shift leaves, and are at least so large.
_EXPLAINED, _SLIGHT = 0.05, 0.004
# Steps in the picture's tones and in its grain, as shares of them, that are left to learning.
_SAME_LIGHT, _SAME_GRAIN = 0.04, 0.15
_RIDGE = np.eye(4)


class CameraMotion(NamedTuple):
    """What was at z is now at gain z + shift: the gain's length is a zoom, and its angle a roll."""

    gain: complex = 1
    shift: complex = 0j
    # From 0, if the two pictures cannot be matched, to 1.
    match: float = 0.0
    # Whether the picture has become its own negative.
    inverted: bool = False
    # Steps in the logarithms of the picture's tones, and of its grain, that the scene did not make.
    light: np.ndarray | None = None
    grain: complex = 0j

    @property
    def is_jump(self) -> bool:
        """A zoom or roll that is too large to be repeated, or to be taken on trust."""
        return abs(self.gain - 1) > 0.1

    def carry(self, pose: Pose) -> Pose:
        gain, (centre, width, height, angle) = self.gain, pose
        if gain == 1:
            return as_pose((centre + self.shift, width, height, angle))
        zoom, roll = cmath.polar(gain)
        return Pose(gain * centre + self.shift, zoom * width, zoom * height, angle).turned(roll)


class _Warp(NamedTuple):
    """A motion in a thumbnail's pixels, about its middle."""

    match: float
    gain: complex
    shift: complex


_STILL = CameraMotion(match=1.0)


class Thumbnail:
    """What is kept of a whole frame. Trackers of the same camera may share it."""

    def __init__(self, frame: Frame) -> None:
        self._size = complex(frame.shape[1], frame.shape[0])
        self._aspect = self._size.imag * _WIDTH / (self._size.real * _HEIGHT)
        self._picture, self._colours, tones = thumbnail(frame, _WIDTH, _HEIGHT, _BLOCK)
        self._spectrum = _whitened(rfft2(self._picture[:, :, None], _taper()))
        *self._tones, across, down = tones
        self._grain = complex(math.log(across + 0.5), math.log(down + 0.5))
        # The last answer of `motion_since`, and the spectrum of the thumbnail that it was for.
        self._motion, self._since = _STILL, self._spectrum

    def motion_since(self, before: Thumbnail) -> CameraMotion:
        """None at all if the two cannot be matched."""
        if self._since is not before._spectrum:
            self._motion, self._since = self._measure(before), before._spectrum
        return self._motion

    def _measure(self, before: Thumbnail) -> CameraMotion:
        response = irfft2(correlate(before._spectrum, self._spectrum))[:, :, 0]
        warp = _Warp(*self._peak(response, 1))
        if warp.match < _POOR < -response.min():
            return self._in_frame(_Warp(*self._peak(-response, 1)))._replace(inverted=True)
        # Where frames never match, no jump would explain it.
        if warp.match < _POOR < before._motion.match:
            jump = max((self._jump(before, gain) for gain in _JUMPS), key=lambda jump: jump.match)
            warp = jump if jump.match > max(warp.match + _JUMP_LEAD, _CHANCE_JUMP) else warp
        if warp.match <= _CHANCE:
            return CameraMotion()
        if warp.match < _IMPERFECT:
            warp = self._aligned(before, warp)
        motion, grain = self._in_frame(warp), self._grain - before._grain
        if abs(grain) > _SAME_GRAIN:
            motion = motion._replace(grain=grain)
        light = [
            math.log((a + 10) / (b + 10)) for a, b in zip(self._tones, before._tones, strict=True)
        ]
        notable = math.hypot(*light) > _SAME_LIGHT and not motion.is_jump
        if notable and self._is_relit(before, warp):
            motion = motion._replace(light=np.array(light))
        return motion

    def _peak(self, response: np.ndarray, gain: complex) -> tuple[float, complex, complex]:
        dx, dy, match, *_ = _native.find_peak(response)
        return match, gain, complex(dx, dy * self._aspect)

    def _jump(self, before: Thumbnail, gain: complex) -> _Warp:
        """Whichever is the closer view is shrunk, to be found as a part of the other."""
        closer = abs(gain) > 1
        if closer:
            product = correlate(before._spectrum, self._warped_spectrum(gain))
        else:
            product = correlate(before._warped_spectrum(1 / gain), self._spectrum)
        match, _, shift = self._peak(irfft2(product)[:, :, 0], gain)
        return _Warp(match, gain, gain * shift if closer else shift)

    def _warped_spectrum(self, gain: complex) -> np.ndarray:
        warped = np.empty_like(self._picture)
        _native.warp(self._picture * _taper(), gain, 0j, self._aspect, warped)
        warped[np.isnan(warped)] = 0
        return _whitened(rfft2(warped[:, :, None]))

    def _aligned(self, before: Thumbnail, warp: _Warp) -> _Warp:
        """Gauss-Newton steps on zoom, roll and shift, for as long as they matter."""
        sums, outlier = np.empty((7, 7)), 20 + 0.8 * self._tones[3]
        for turn in range(3):
            match, gain, shift = warp
            planes = before._picture, self._picture
            _native.alignment_sums(*planes, gain, shift, self._aspect, outlier, sums)
            # The inverse of all seven columns' sums holds both the step and what it explains.
            inverse = np.linalg.inv(sums + _ALIGNMENT_RIDGE)
            zoom, roll, dx, dy = (inverse[6, :4] / -inverse[6, 6]).tolist()
            (a, b), (_, d) = inverse[:2, :2].tolist()
            explained = (d * zoom**2 - 2 * b * zoom * roll + a * roll**2) / (a * d - b * b)
            step = complex(zoom, roll)
            if not turn:
                is_turned = explained * inverse[6, 6] > _EXPLAINED and abs(step) > _SLIGHT
            if is_turned or match < _BLURRED:
                warp = _Warp(match, gain * (1 + is_turned * step), shift + gain * complex(dx, dy))
            if not (
                (is_turned and abs(step) > _SLIGHT)
                or (match < _BLURRED and math.hypot(dx, dy) > 0.2)
            ):
                break
        return warp

    def _in_frame(self, warp: _Warp) -> CameraMotion:
        shift = warp.shift * self._size.real / _WIDTH + (1 - warp.gain) * self._size / 2
        return CameraMotion(warp.gain, shift, warp.match)

    def _is_relit(self, before: Thumbnail, warp: _Warp) -> bool:
        """Light changes most of the picture, and by a linear map of its colours."""
        rows, columns, _ = self._colours.shape
        x, y = round(warp.shift.real / _BLOCK), round(warp.shift.imag / self._aspect / _BLOCK)
        old = before._colours[max(-y, 0) : rows - y, max(-x, 0) : columns - x].reshape(-1, 3)
        new = self._colours[max(y, 0) : rows + y, max(x, 0) : columns + x].reshape(-1, 3)
        if old.shape != new.shape:
            return False
        steps, inputs = new - old, np.ones((len(old), 4))
        inputs[:, :3] = old
        normal = inputs.T.dot(inputs) + _RIDGE
        left = steps - inputs.dot(np.linalg.solve(normal, inputs.T.dot(steps)))
        return np.abs(left).sum() < 0.6 * np.abs(steps).sum()


class LazyThumbnail:
    """Made when a tracker first calls for it, and then shared."""

    def __init__(self, frame: Frame) -> None:
        self._frame = frame
        self._thumbnail: Thumbnail | None = None

    def __call__(self) -> Thumbnail:
        self._thumbnail = self._thumbnail or Thumbnail(self._frame)
        return self._thumbnail


_ALIGNMENT_RIDGE = np.diag((1e6, 1e6, 1e3, 1e3, 1e3, 1, 1e3))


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
