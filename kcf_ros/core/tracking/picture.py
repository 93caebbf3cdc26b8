"""The frame as the tracker's models know it: not a negative, and with no overlay drawn on it."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from ..frame import Frame, crop, cut_out, frame_size
from ..pose import Pose
from .camera_motion import CameraMotion

# An overlay's strokes differ by so many levels from the pixels this far to both sides, and hold
# their level within the third number while the scene travels by the fourth, in pixels.
_CONTRAST, _REACH, _STEADY, _TRAVEL = 45, 3, 10, 4
_FEWEST_PIXELS, _LARGEST_TILE = 16, 160
# Seconds between two looks at the same strokes, and between two choices of new ones.
_CHECK_EVERY, _CHOOSE_EVERY = 0.06, 1.0
_AROUND = np.array(sorted(itertools.product(range(-4, 5), repeat=2), key=lambda at: math.hypot(*at)))


class Pixels(NamedTuple):
    rows: np.ndarray
    columns: np.ndarray

    def read(self, frame: Frame) -> np.ndarray:
        if isinstance(frame, np.ndarray):
            return frame[self]
        left, top = self.columns.min(), self.rows.min()
        part = frame.crop(left, top, self.columns.max() + 1, self.rows.max() + 1)
        return part[self.rows - top, self.columns - left]

    def only(self, which: np.ndarray) -> Pixels:
        return Pixels(self.rows[which], self.columns[which])


class Overlay(NamedTuple):
    """Pixels that are drawn over the scene, and the nearest ones that show it."""

    drawn: Pixels
    beside: Pixels


class RestoredFrame:
    """A `LazyFrame`."""

    def __init__(self, frame: Frame, inverted: bool, overlay: Overlay | None) -> None:
        self.shape, self.raw, self._inverted = frame.shape, frame, inverted
        self._patch = overlay and (overlay.drawn, overlay.beside.read(frame))

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        pixels = crop(self.raw, left, top, right, bottom)
        if self._patch:
            (rows, columns), levels = self._patch
            inside = (rows >= top) & (rows < bottom) & (columns >= left) & (columns < right)
            if inside.any():
                pixels = pixels.copy()
                pixels[rows[inside] - top, columns[inside] - left] = levels[inside]
        return ~pixels if self._inverted else pixels


def unrestored(frame: Frame) -> Frame:
    return frame.raw if isinstance(frame, RestoredFrame) else frame


class Restorer:
    """Finds thin strokes near the target that stay fixed in the picture while the scene moves.

    A target that the camera holds still is safe: it jitters, and its edges are steps, not strokes.
    """

    def __init__(self) -> None:
        self._inverted = False
        self._overlay: Overlay | None = None
        # The strokes that have held their levels so far; and the scene's point that was among them.
        self._strokes: Pixels | None = None
        self._levels = np.zeros(0)
        self._anchor = self._drifted = 0j
        self._chosen_at = self._checked_at = -math.inf

    def follow(self, camera: CameraMotion) -> None:
        self._inverted ^= camera.inverted
        self._drifted = camera.gain * self._drifted + camera.shift

    def restored(self, frame: Frame) -> Frame:
        if self._inverted or self._overlay:
            return RestoredFrame(frame, self._inverted, self._overlay)
        return frame

    def watch(self, frame: Frame, target: Pose, seconds: float) -> bool:
        """With the camera's own frame. Returns whether an overlay has just been found."""
        has_travelled = abs(self._drifted - self._anchor) > _TRAVEL
        is_near = abs(target.centre - self._anchor) < 1.5 * target.side
        if self._strokes is None or not (is_near or self._overlay):
            if seconds - self._chosen_at >= _CHOOSE_EVERY:
                self._choose(frame, target)
                self._chosen_at = seconds
            return False
        if not has_travelled or seconds - self._checked_at < _CHECK_EVERY:
            return False
        self._checked_at, had_one = seconds, self._overlay is not None
        steady = np.abs(_green(self._strokes.read(frame), 1) - self._levels) <= _STEADY
        if not steady.all() or not had_one:
            self._strokes, self._levels = self._strokes.only(steady), self._levels[steady]
            # Strokes of the scene that happen to match go a few at a time, for as long as it moves.
            if steady.sum() < _FEWEST_PIXELS:
                self._strokes = self._overlay = None
            elif steady.mean() > 0.9:
                self._overlay = _overlay(self._strokes, frame)
        return self._overlay is not None and not had_one

    def _choose(self, frame: Frame, target: Pose) -> None:
        sides = (min(side + 2 * target.side, _LARGEST_TILE) for side in target.box[2:])
        pixels, corner = cut_out(frame, Pose(target.centre, *sides).box)
        green, near = _green(pixels, 2), slice(_REACH, -_REACH)
        middle, is_stroke = green[near, near], False
        for one, other in (
            (green[: -2 * _REACH, near], green[2 * _REACH :, near]),
            (green[near, : -2 * _REACH], green[near, 2 * _REACH :]),
        ):
            excess = np.maximum(middle - np.maximum(one, other), np.minimum(one, other) - middle)
            is_stroke |= excess > _CONTRAST
        rows, columns = np.nonzero(is_stroke)
        self._anchor = self._drifted = target.centre
        self._levels = middle[rows, columns]
        strokes = Pixels(rows + _REACH + int(corner.imag), columns + _REACH + int(corner.real))
        self._strokes = strokes if len(rows) >= _FEWEST_PIXELS else None


def _green(pixels: np.ndarray, axes: int) -> np.ndarray:
    """Of pixels along so many axes, with or without one more for their colours."""
    return (pixels[..., pixels.shape[-1] // 2] if pixels.ndim > axes else pixels).astype(np.int16)


def _overlay(strokes: Pixels, frame: Frame) -> Overlay:
    """The strokes with their outlines, which are one pixel wide."""
    last = np.subtract(frame_size(frame)[::-1], 1)
    outlined = (np.column_stack(strokes)[:, None] + _AROUND[:9]).reshape(-1, 2)
    drawn = np.unique(outlined.clip(0, last), axis=0)
    around = (drawn[:, None] + _AROUND).clip(0, last)
    is_drawn = np.isin(around @ (1 << 20, 1), drawn @ (1 << 20, 1))
    beside = around[np.arange(len(drawn)), is_drawn.argmin(axis=1)]
    return Overlay(Pixels(*drawn.T), Pixels(*beside.T))
