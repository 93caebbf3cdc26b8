"""How far a target is: the surface in its box that agrees with what is known, or none."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..core.frame import Size
from ..core.pose import Pose
from ..imaging.depth import Surface
from ..imaging.lens import Lens, Vector
from .motion import Slope

# Shares of a box, weighted to its middle.
_TO_CONTINUE, _TO_START, _TO_FILL = 0.12, 0.2, 0.6
_CLEAR_LEAD = 1.8
# Surfaces within so many metres of each other may be the two legs of one target.
_STRIDE = 0.6
# How far a surface may be from the expected distance: metres, a share of it, and m/s of surprise.
_GATE, _GATE_SHARE, _SURPRISE = 0.2, 0.1, 2.0
_PREDICT_SECONDS, _FORGET_SECONDS = 0.25, 1.0
# Standard deviations: of a whole and a cut box's size as shares of it, and of its edges in px.
_HEIGHT_ERROR, _CUT_ERROR, _EDGE_ERROR = 0.1, 0.2, 1.5
_WIDTH_SLACK = 1.1
# A target whose head or feet are within this share of the frame's height from its edge may be cut.
_BORDER = 0.01
# A crouch makes a box shorter and stouter by this factor. Its feet jitter by this share of it.
_CROUCH, _FEET_JITTER = 1.1, 0.02


class Distance(NamedTuple):
    """Metres along the line of sight, and their standard deviation."""

    metres: float
    error: float


class _Outline(NamedTuple):
    # Metres along the optical axis, if the target stands upright.
    depth: float
    width_by_height: float
    # The tangent of its feet's angle below that axis.
    feet: float


class _Posture:
    """Tells a crouch from a retreat: one who goes away gets narrower too, and their feet rise.

    Neither sign is enough. The width changes as a walker turns, and the feet as the camera tilts.
    """

    def __init__(self) -> None:
        self._upright: _Outline | None = None
        self._is_crouched = False

    def depth(self, now: _Outline, height: float) -> float:
        upright = self._upright or now
        shorter, stouter = now.depth / upright.depth, now.width_by_height / upright.width_by_height
        rise, sunk = upright.feet - now.feet, min(shorter, stouter)
        # By under half of what a retreat would give. A low camera sees little of that.
        feet_stay = rise <= max(upright.feet * (1 - 1 / shorter) / 2, 0)
        self._is_crouched = stouter > _CROUCH and (
            self._is_crouched or (feet_stay and shorter > _CROUCH)
        )
        if self._is_crouched:
            # The camera may move meanwhile, which the width shows.
            return min(now.depth / stouter, upright.depth if rise <= 0 else math.inf)
        if 1 < sunk <= _CROUCH and rise < _FEET_JITTER * height / upright.depth:
            return now.depth / sunk  # A crouch may be beginning.
        self._upright = now
        return now.depth


class KnownSize:
    """The distance of an upright target of a known height, however the camera has rolled.

    The tracker's box goes on past the frame's edge, so its height still shows a cut target's change
    of size. That is steadier than its width, which swings with a walker's limbs. But a detector's
    box ends at the edge, so the width, as measured when it was last whole, sets a limit.
    """

    def __init__(self) -> None:
        self._width_by_height = 0.0
        self._posture = _Posture()

    def distance(self, pose: Pose, lens: Lens, size: Size, height: float) -> Distance:
        """ValueError with the cause if it cannot be told."""

        def ray_at(step: complex) -> Vector:
            """Along the target's own axes, as a camera that had not rolled would have it."""
            point = pose.centre + step * pose.axis
            x, y, z = lens.ray(point.real, point.imag)
            level = complex(x, y) / pose.axis
            return level.real, level.imag, z

        above, below = (min(room, pose.height / 2) for room in _rooms(pose, size))
        # In the image plane, where a box keeps its width as it moves sideways.
        left, ray, right = (ray_at(side * pose.width / 2) for side in (-1, 0, 1))
        width = abs(right[0] / right[2] - left[0] / left[2])
        head, feet = (y / math.hypot(x, z) for x, y, z in (ray_at(-1j * above), ray_at(1j * below)))
        shown = height * (above + below) / pose.height
        metres = shown / (feet - head) / math.hypot(ray[0], ray[2]) if feet > head else math.inf
        if 0 < (depth := metres * ray[2]) < math.inf:
            feet += (pose.height / 2 - below) / pose.height * height / depth  # Past the edge.
            outline = _Outline(depth, width * depth / height, feet)
            metres = self._posture.depth(outline, height) / ray[2]
        if not is_cut(pose, size):
            self._width_by_height = width * metres * ray[2] / height
            return Distance(metres, metres * math.hypot(_HEIGHT_ERROR, _EDGE_ERROR / pose.height))
        if self._width_by_height <= 0 or min(left[2], right[2]) <= 0:
            raise ValueError("target_height needs the target's head and feet in view once")
        metres = min(metres, _WIDTH_SLACK * height * self._width_by_height / width / ray[2])
        return Distance(metres, metres * math.hypot(_CUT_ERROR, _EDGE_ERROR / pose.width))


def is_cut(pose: Pose, size: Size) -> bool:
    """Whether its head or its feet may be out of a frame of this size."""
    return min(_rooms(pose, size)) - pose.height / 2 <= _BORDER * size[1]


def _rooms(pose: Pose, size: Size) -> list[float]:
    """From its centre to the frame's edge, past its head and past its feet."""
    centre, rooms = (pose.centre.real, pose.centre.imag), []
    for way in (-1j * pose.axis, 1j * pose.axis):
        axes = zip(centre, (way.real, way.imag), size, strict=True)
        rooms.append(min((side * (step > 0) - at) / step for at, step, side in axes if step))
    return rooms


class Range:
    """Distances are given as measured, so they have no lag. The past only says which to take."""

    def __init__(self) -> None:
        self.rate = 0.0
        self.size = KnownSize()
        self._last: Distance | None = None
        self._at = -math.inf
        self._withheld = False
        self._slope = Slope()

    def expected(self, seconds: float) -> Distance | None:
        """For a frame whose depth is yet to come, if the last depth gave a distance."""
        age = seconds - self._at
        if self._last is None or self._withheld or age > _PREDICT_SECONDS:
            return None
        error = math.hypot(self._last.error, _SURPRISE * age / 2)
        return Distance(self._last.metres + self.rate * age, error)

    def choose(self, seconds: float, surfaces: list[Surface], ray_z: float) -> Distance | None:
        age = seconds - self._at
        surface = evident(surfaces)
        if self._last and age <= _FORGET_SECONDS:
            age = min(age, _PREDICT_SECONDS)
            depth = (self._last.metres + self.rate * age) * ray_z
            gate = _GATE + _GATE_SHARE * depth + _SURPRISE * age
            surface = _agreeing(surfaces, depth, gate, surface)
        self._withheld = surface is None
        if surface is None:
            return None
        return self.take(seconds, Distance(surface.depth / ray_z, surface.error / ray_z))

    def take(self, seconds: float, distance: Distance) -> Distance:
        self.rate = (self._slope.add(seconds, [distance.metres]) or [0.0])[0]
        self._last, self._at, self._withheld = distance, seconds, False
        return distance


def evident(surfaces: list[Surface]) -> Surface | None:
    """The target, if one depth image leaves no doubt. The largest surface comes first."""
    # A sliver of a side wall may fit the box as a thin target does, but lies behind the rest.
    thin = [s for s in surfaces if s.fits_box and s.depth <= surfaces[0].depth]
    large = [s for s in surfaces if (s.share >= _TO_START or s in thin) and not s.backdrop]
    if not large or surfaces[0].hollow:
        return None
    # A wall, a pole or a table runs on past the box; the target ends with it.
    if within := [surface for surface in large if not (surface.runs_through or surface.in_gap)]:
        others = [s for s in within if abs(s.depth - within[0].depth) > _STRIDE]
        clear = not others or within[0].share >= _CLEAR_LEAD * others[0].share
        return within[0] if clear else None
    # A picture on a wall, or a part of a larger thing.
    nearest = min(large, key=lambda surface: surface.depth)
    gaps = sum(surface.share for surface in surfaces if surface.in_gap)
    return nearest if nearest.share + gaps >= _TO_FILL else None


def _agreeing(
    surfaces: list[Surface], depth: float, gate: float, clear: Surface | None
) -> Surface | None:
    possible = (s for s in surfaces if (s.share >= _TO_CONTINUE or s is clear) and not s.backdrop)
    near = [surface for surface in possible if abs(surface.depth - depth) <= gate]
    if clear in near:
        return clear
    surface = min(near, key=lambda surface: abs(surface.depth - depth), default=None)
    # What was taken for the target is the background of something more evident.
    if surface and clear and surface.runs_through and clear.share > surface.share:
        return surface if surface.depth < clear.depth else None
    return surface
