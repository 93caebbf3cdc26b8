"""The frame as the tracker's models know it: not a negative, and with no overlay drawn on it."""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from ..frame import Frame, crop, cut_out
from ..pose import Pose
from .camera_motion import CameraMotion

# An overlay's strokes differ by so many levels from the pixels this far to both sides, and may have
# an outline of this width.
_CONTRAST, _REACH, _OUTLINE = 50, 3, 2
# They hold their level this well while the scene travels so many pixels.
_STEADY, _TRAVEL = 8, 3
# As a share of the width. Smaller steps are mostly the pull of what moves before a still camera.
_SLOWEST = 0.002
_FEWEST_PIXELS, _LARGEST_TILE, _FARTHEST = 16, 96, 5
# Seconds between two checks, without an overlay and with one; and between two choices of suspects.
_CHECK_EVERY, _CHOOSE_EVERY = (0.03, 0.3), 1.0
_AROUND = np.array(
    sorted(
        itertools.product(range(-_FARTHEST, _FARTHEST + 1), repeat=2),
        key=lambda at: math.hypot(*at),
    )
)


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


class _Suspects(NamedTuple):
    """Strokes and what lies within an outline's width of them, with the levels that they had."""

    pixels: Pixels
    levels: np.ndarray
    is_stroke: np.ndarray

    def steady_in(self, frame: Frame) -> _Suspects:
        steady = np.abs(_green(self.pixels.read(frame), 1) - self.levels) <= _STEADY
        return _Suspects(self.pixels.only(steady), self.levels[steady], self.is_stroke[steady])


class Restorer:
    """Finds thin strokes near the target that stay fixed in the picture while the scene moves.

    A target that the camera holds still is safe: it jitters, and its edges are steps, not strokes.
    """

    def __init__(self, width: int) -> None:
        self._inverted, self._slowest = False, _SLOWEST * width
        self._overlay: Overlay | None = None
        self._suspects: _Suspects | None = None
        # Where they were chosen, and how far the scene has gone past there since.
        self._anchor = self._travel = 0j
        self._chosen_at = self._checked_at = -math.inf

    def follow(self, camera: CameraMotion) -> None:
        self._inverted ^= camera.inverted
        step = camera.gain * self._anchor + camera.shift - self._anchor
        if abs(step) > self._slowest:
            self._travel += step

    def restored(self, frame: Frame) -> Frame:
        if self._inverted or self._overlay:
            return RestoredFrame(frame, self._inverted, self._overlay)
        return frame

    def watch(self, frame: Frame, target: Pose, seconds: float) -> float:
        """With the camera's own frame. Returns a newly found overlay's share of the target."""
        had_one, suspects = self._overlay is not None, self._suspects
        if not had_one and (not suspects or abs(target.centre - self._anchor) > 1.5 * target.side):
            if seconds - self._chosen_at >= _CHOOSE_EVERY:
                self._suspects, self._chosen_at = _suspects(frame, target), seconds
                self._anchor, self._travel = target.centre, 0j
        elif (
            suspects
            and abs(self._travel) > _TRAVEL
            and seconds - self._checked_at > _CHECK_EVERY[had_one]
        ):
            self._suspects, self._checked_at = (left := suspects.steady_in(frame)), seconds
            strokes, before = np.count_nonzero(left.is_stroke), np.count_nonzero(suspects.is_stroke)
            if strokes < _FEWEST_PIXELS:
                self._suspects = self._overlay = None
            # Strokes of the scene go a few at a time, for as long as it moves.
            elif strokes > 0.95 * before and (
                not had_one or len(left.levels) < len(suspects.levels)
            ):
                self._overlay = _overlay(left, frame)
        if had_one or not self._overlay:
            return 0.0
        (rows, columns), (x, y, width, height) = self._overlay.drawn, target.box
        inside = (columns > x) & (columns < x + width) & (rows > y) & (rows < y + height)
        return np.count_nonzero(inside) / (width * height)


def _green(pixels: np.ndarray, axes: int) -> np.ndarray:
    """Of pixels along so many axes, with or without one more for their colours."""
    return (pixels[..., pixels.shape[-1] // 2] if pixels.ndim > axes else pixels).astype(np.int16)


def _suspects(frame: Frame, target: Pose) -> _Suspects | None:
    sides = (min(side + 2 * target.side, _LARGEST_TILE) for side in target.box[2:])
    pixels, corner = cut_out(frame, Pose(target.centre, *sides).box)
    green, inner, apart = _green(pixels, 2), slice(_REACH, -_REACH), 2 * _REACH
    middle, is_stroke = green[inner, inner], np.zeros(green.shape, bool)
    for one, other in (
        (green[:-apart, inner], green[apart:, inner]),
        (green[inner, :-apart], green[inner, apart:]),
    ):
        excess = np.maximum(middle - np.maximum(one, other), np.minimum(one, other) - middle)
        is_stroke[inner, inner] |= excess > _CONTRAST
    if np.count_nonzero(is_stroke) < _FEWEST_PIXELS:
        return None
    rows, columns = at = np.nonzero(_widened(is_stroke))
    pixels_in_frame = Pixels(rows + int(corner.imag), columns + int(corner.real))
    return _Suspects(pixels_in_frame, green[at], is_stroke[at])


def _widened(mask: np.ndarray) -> np.ndarray:
    mask = mask.copy()
    for view in (mask, mask.T) * _OUTLINE:
        view[1:] |= view[:-1].copy()
        view[:-1] |= view[1:].copy()
    return mask


def _overlay(suspects: _Suspects, frame: Frame) -> Overlay:
    """Of those that are left, the strokes with their outlines."""
    points = np.column_stack(suspects.pixels)
    corner = points.min(axis=0) - _FARTHEST
    at = tuple((points - corner).T)
    is_stroke, is_drawn = np.zeros((2, *(points.max(axis=0) - corner + _FARTHEST + 1)), bool)
    is_stroke[at], is_drawn[at] = suspects.is_stroke, True
    is_drawn &= _widened(is_stroke)
    drawn = np.argwhere(is_drawn)
    around = drawn[:, None] + _AROUND
    nearest = around[np.arange(len(drawn)), is_drawn[around[..., 0], around[..., 1]].argmin(axis=1)]
    beside = (nearest + corner).clip(0, np.subtract(frame.shape[:2], 1))
    return Overlay(Pixels(*(drawn + corner).T), Pixels(*beside.T))
