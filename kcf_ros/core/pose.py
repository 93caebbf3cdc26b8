"""A rectangle that may be turned. Points are complex numbers: x + iy, with y down."""

from __future__ import annotations

import cmath
import functools
import math
from collections.abc import Callable
from typing import NamedTuple

from .box import Box, as_box, clip


class Pose(NamedTuple):
    """The width and height lie along its own axes, which are turned clockwise by `angle`."""

    centre: complex
    width: float
    height: float
    angle: float = 0.0

    @classmethod
    def of(cls, box: Box) -> Pose:
        return cls(complex(*box.centre), box.width, box.height)

    @property
    def box(self) -> Box:
        """The upright box round the ellipse that fills it, since corners are mostly background."""
        centre, width, height, angle = self
        if angle:
            cos, sin = math.cos(angle), math.sin(angle)
            across, down = (width * cos, height * sin), (width * sin, height * cos)
            width, height = math.hypot(*across), math.hypot(*down)
        return as_box((centre.real - width / 2, centre.imag - height / 2, width, height))

    @property
    def bounds(self) -> Box:
        """The upright box round its corners."""
        centre, width, height, angle = self
        cos, sin = abs(math.cos(angle)), abs(math.sin(angle))
        width, height = width * cos + height * sin, width * sin + height * cos
        return as_box((centre.real - width / 2, centre.imag - height / 2, width, height))

    @property
    def side(self) -> float:
        """The side of a square with the same area."""
        return math.sqrt(self.width * self.height)

    @property
    def axis(self) -> complex:
        """Turns a step along its own axes into one in the frame."""
        return cmath.rect(1, self.angle)

    def moved(self, step: complex) -> Pose:
        centre, width, height, angle = self
        return as_pose((centre + step, width, height, angle))

    def scaled(self, across: float, down: float) -> Pose:
        centre, width, height, angle = self
        return as_pose((centre, width * across, height * down, angle))

    def turned(self, by: float) -> Pose:
        centre, width, height, angle = self
        return as_pose((centre, width, height, math.remainder(angle + by, math.tau)))

    def fitted_to(self, upright: Pose) -> Pose:
        """At its own angle, with the place and the size that an upright box round it shows."""
        return Offset.between(self, upright).apply(self) if self.angle else upright

    def overlap(self, other: Pose) -> float:
        """Intersection over union, of the upright boxes."""
        (centre, width, height, angle), (there, across, down, turn) = self, other
        if angle or turn:
            return self.box.overlap(other.box)
        apart = centre - there
        wide, high = (width + across) / 2 - abs(apart.real), (height + down) / 2 - abs(apart.imag)
        if wide <= 0 or high <= 0:
            return 0.0
        shared = min(wide, width, across) * min(high, height, down)
        return shared / (width * height + across * down - shared)

    def kept_in(self, width: int, height: int) -> Pose:
        """The nearest pose that has its centre in a frame of this size."""
        x, y = self.centre.real, self.centre.imag
        if 0 <= x <= width and 0 <= y <= height:
            return self
        return self._replace(centre=complex(clip(x, 0, width), clip(y, 0, height)))


class Offset(NamedTuple):
    """From one pose to another: a shift in the first one's sides, and logarithms of stretches."""

    shift: complex = 0j
    stretch: complex = 0j

    @classmethod
    def between(cls, pose: Pose, other: Pose) -> Offset:
        """Angles are left alone, so the stretches are those of the upright boxes."""
        box, goal = pose.box, other.box
        stretch = complex(math.log(goal.width / box.width), math.log(goal.height / box.height))
        # A pose that lies on its side has its width down the frame.
        swapped = math.sin(pose.angle) ** 2 * (stretch.imag - stretch.real)
        return cls((other.centre - pose.centre) / pose.side, stretch + swapped * (1 - 1j))

    def apply(self, pose: Pose) -> Pose:
        moved = pose.moved(self.shift * pose.side)
        return moved.scaled(math.exp(self.stretch.real), math.exp(self.stretch.imag))

    def plus(self, other: Offset, share: float) -> Offset:
        return Offset(self.shift + share * other.shift, self.stretch + share * other.stretch)


# From a tuple, without the constructor's call into Python.
as_pose: Callable[[tuple[complex, float, float, float]], Pose] = functools.partial(
    tuple.__new__, Pose
)
