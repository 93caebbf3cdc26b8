"""A hovering vehicle whose gimbal follows a car: the real follower and bridge, and a late camera.

Vectors are north, east and down, in metres. The vehicle's nose points north.
"""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from kcf_ros.control.follower import Follower, FollowSettings

from .bridged import Bridged
from .gimbals import STEP, Manager

HEIGHT = 30.0
# Half the camera's field of view, across and down.
_HALF_VIEW = np.radians([35, 21])
_SECONDS_AT_REST = 0.5


class Pass(NamedTuple):
    """Errors are degrees between the car and the optical axis, at worst and at the end."""

    worst: float
    last: float
    # Whether the car ever left the picture, and the follower's axes that ever gave up.
    left_view: bool
    faults: set[str]


def drive_past(
    kind: type[Manager],
    speed: float,
    aside: float,
    delay: float = 0.1,
    reach: float = 40.0,
    top_speed: float = math.radians(180),
) -> Pass:
    """The car drives south, `aside` to the east, from `reach` ahead to as far behind."""
    pitch, yaw = -math.atan2(HEIGHT, math.hypot(reach, aside)), math.atan2(aside, reach)
    gimbal = kind(pitch, yaw, lag=0.08, top_speed=top_speed)
    gimbal.LOWEST, gimbal.HIGHEST = np.radians([-30, -90, -180]), np.radians([30, 20, 180])
    bench, follower = Bridged(gimbal), Follower(FollowSettings())
    bench.see()
    random = np.random.default_rng(0)
    under_way: deque[tuple[float, np.ndarray]] = deque()
    errors, faults, left_view = [], set(), False
    for step in range(round((_SECONDS_AT_REST + 2 * reach / speed) / STEP)):
        now = step * STEP
        car = np.array([reach - speed * max(now - _SECONDS_AT_REST, 0), aside, HEIGHT])
        right, down, ahead = _camera_axes(*gimbal.angles[1:]) @ car
        errors.append(math.degrees(math.atan2(math.hypot(right, down), ahead)))
        if (np.abs(np.arctan2((right, down), ahead)) > _HALF_VIEW).any():
            left_view = True
        elif step % 2 == 0:
            bearing = -math.atan2(right, ahead), math.atan2(down, math.hypot(right, ahead))
            under_way.append((now, bearing + random.normal(0, 0.001, 2)))
        while under_way and under_way[0][0] + delay <= now:
            taken, (pan, tilt) = under_way.popleft()
            follower.see(now, pan, tilt, 1000 + taken, now - taken)
        bench.rates = follower.command(now)
        bench.run()
        faults |= set(follower.problems)
    return Pass(max(errors), errors[-1], left_view, faults)


def _camera_axes(pitch: float, yaw: float) -> np.ndarray:
    """Rows: the picture's right and down, and the optical axis."""
    heading = np.array([math.cos(yaw), math.sin(yaw), 0])
    ahead = math.cos(pitch) * heading - (0, 0, math.sin(pitch))
    right = np.array([-math.sin(yaw), math.cos(yaw), 0])
    return np.array([right, np.cross(ahead, right), ahead])
