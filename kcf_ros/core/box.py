"""A rectangle in an image."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

SMALLEST_SIDE, _ROUNDING = 4.0, 1e-6


class Box(NamedTuple):
    """Pixels, with the origin at the top-left corner of the first pixel."""

    x: float
    y: float
    width: float
    height: float

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> Box:
        """The box of this size with its centre at (x, y)."""
        return cls(x - width / 2, y - height / 2, width, height)

    @property
    def centre(self) -> tuple[float, float]:
        x, y, width, height = self
        return x + width / 2, y + height / 2

    @property
    def side(self) -> float:
        """The side of a square with the same area."""
        return math.sqrt(self.width * self.height)

    def moved(self, dx: float, dy: float) -> Box:
        x, y, width, height = self
        return as_box((x + dx, y + dy, width, height))

    def scaled(self, across: float, down: float) -> Box:
        """The box with the same centre and its sides multiplied."""
        x, y, width, height = self
        x, y = x + width * (1 - across) / 2, y + height * (1 - down) / 2
        return as_box((x, y, width * across, height * down))

    def intersection(self, other: Box) -> Box:
        """The shared part; a side is zero where there is none."""
        left, top = max(self.x, other.x), max(self.y, other.y)
        right = min(self.x + self.width, other.x + other.width)
        bottom = min(self.y + self.height, other.y + other.height)
        return Box(left, top, max(right - left, 0.0), max(bottom - top, 0.0))

    def overlap(self, other: Box) -> float:
        """Intersection over union."""
        shared = _shared_area(self, other)
        return shared and shared / (self[2] * self[3] + other[2] * other[3] - shared)

    def contains(self, x: float, y: float) -> bool:
        return 0 <= x - self.x <= self.width and 0 <= y - self.y <= self.height

    def share_in(self, other: Box) -> float:
        """Of its own area."""
        shared = _shared_area(self, other)
        return shared and shared / (self[2] * self[3])

    def distance(self, other: Box) -> float:
        """Between the centres, in sides of the other."""
        (x, y, width, height), (left, top, across, down) = self, other
        apart = math.hypot(x - left + (width - across) / 2, y - top + (height - down) / 2)
        return apart / math.sqrt(across * down)

    def __str__(self) -> str:
        return "x {:.6g}, y {:.6g}, width {:.6g}, height {:.6g}".format(*self)


# From a tuple, without the constructor's call into Python.
as_box: Callable[[tuple[float, ...]], Box] = functools.partial(tuple.__new__, Box)


def clip(value: float, low: float, high: float) -> float:
    """One call in place of `min` and `max`."""
    return low if value < low else high if value > high else value


def _shared_area(a: Box, b: Box) -> float:
    (x, y, width, height), (left, top, across, down) = a, b
    right, bottom = left + across, top + down
    wide = (x + width if x + width < right else right) - (left if left > x else x)
    high = (y + height if y + height < bottom else bottom) - (top if top > y else y)
    return wide * high if wide > 0 and high > 0 else 0.0


def checked_box(values: Iterable[float], frame_width: int, frame_height: int) -> Box:
    """A user's box, cut to the frame; ValueError if it cannot be tracked."""
    try:
        if isinstance(values, (str, bytes)):
            raise TypeError
        box = Box(*map(float, values))
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"a box is four numbers (x, y, width, height), not {values!r}") from None
    if not all(map(math.isfinite, box)):
        raise ValueError(f"the box ({box}) is not finite")
    if min(box.width, box.height) < SMALLEST_SIDE - _ROUNDING:
        raise ValueError(f"the box ({box}) must be at least {SMALLEST_SIDE:g} px a side")
    frame = f"the {frame_width} x {frame_height} frame"
    if box.width > 2 * frame_width or box.height > 2 * frame_height:
        raise ValueError(f"the box ({box}) is more than twice the size of {frame}")
    inside = box.intersection(Box(0.0, 0.0, float(frame_width), float(frame_height)))
    if min(inside.width, inside.height) < SMALLEST_SIDE - _ROUNDING:
        raise ValueError(f"the box ({box}) lies outside {frame}")
    # A box that has passed must pass again, however it was rounded.
    return Box(*inside[:2], max(inside.width, SMALLEST_SIDE), max(inside.height, SMALLEST_SIDE))
