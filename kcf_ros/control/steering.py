"""A base's speed and rate of turn: along the target's path, no faster than it can stop."""

from __future__ import annotations

import cmath
import math

import numpy as np

from .free_space import FreeSpace
from .reckoning import Pose
from .settings import FollowSettings

REACTION = 0.35  # seconds allowed between a command and its effect
_STAND_OFF = 0.7  # metres from whatever is in the way
# It passes a thing at this speed for each metre of clearance, in 1/s, and at least at this m/s.
_PASSING, _SQUEEZING = 3.0, 0.35
_MARGIN = 0.25  # metres on each side of a straight way that is taken for open floor
# Off its course by the first angle it starts to slow down, and at the second it only turns.
_AHEAD, _ASIDE = math.radians(14), math.radians(35)


def stoppable(gap: float | np.ndarray, settings: FollowSettings) -> np.ndarray:
    """The speed v for which v * REACTION + v² / (2 * max_acceleration) is the gap."""
    delayed = settings.max_acceleration * REACTION
    return np.sqrt(delayed**2 + 2 * settings.max_acceleration * np.maximum(gap, 0)) - delayed


def speed_along(path: np.ndarray, gap: float, settings: FollowSettings) -> float:
    """The path is as the camera sees it: x ahead, and y to the left."""
    curvature = (2 * abs(path.imag) / np.maximum(abs(path) ** 2, 1e-6)).max()
    cornering = settings.max_rate / max(float(curvature), 1e-6)
    speed = min(float(stoppable(gap, settings)), cornering, settings.max_speed)
    return speed * on_course(cmath.phase(path[0]))


def free_speed(space: FreeSpace, pose: Pose, settings: FollowSettings) -> float:
    """The most that the obstacles straight ahead of this pose allow."""
    ahead, clearance = space.ahead(pose, settings.base_width)
    speeds = stoppable(ahead - min(_STAND_OFF, settings.distance), settings)
    speeds += (clearance > 0) * np.maximum(_PASSING * clearance, _SQUEEZING)
    return float(speeds.min(initial=math.inf))


def is_open(space: FreeSpace, start: complex, end: complex, width: float) -> bool | None:
    """Whether the straight way to a target is free. None if too little of it is in view."""
    metres, angle = cmath.polar(end - start)
    pose = Pose(start, cmath.rect(1, angle))
    ahead, clearance = space.ahead(pose, width)
    if ((clearance < _MARGIN) & (ahead < metres - _STAND_OFF)).any():
        return False
    return space.has_seen(pose.facing) or None


def on_course(course: float) -> float:
    return min(max((_ASIDE - abs(course)) / (_ASIDE - _AHEAD), 0), 1)
