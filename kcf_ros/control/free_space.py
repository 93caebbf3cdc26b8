"""What a base's range sensors have just seen, in the fixed frame."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

import numpy as np

from .reckoning import Pose

_FRESH = 0.6  # seconds
# What passes out of a sensor's view within these metres is kept for these seconds.
_NEAR, _MEMORY = 1.5, 2.0
# A way has been seen if beams that could tell cover this share of this angle to each side.
_KNOWN, _CONE = 0.7, math.radians(20)
_SECTOR = math.radians(2)


class Beams(NamedTuple):
    angles: np.ndarray  # from the camera's view
    # Infinite where nothing is in the way, and NaN where the sensor cannot tell.
    ranges: np.ndarray
    left: float = 0.0  # metres from the camera to the sensor


class _Scan(NamedTuple):
    arrival: float
    obstacles: np.ndarray
    seen_at: np.ndarray
    beams: np.ndarray  # the unit vectors of those that could tell
    step: float  # radians between two beams


class FreeSpace:
    """It has no map: only each sensor's latest scan, and what that has just passed."""

    def __init__(self) -> None:
        self.scans: dict[str, _Scan] = {}

    def add(self, sensor: str, now: float, pose: Pose, seen: Beams) -> None:
        angles, ranges, left = seen
        pose = Pose(pose.place + 1j * left * pose.facing, pose.facing)
        beams, hits = pose.facing * np.exp(1j * angles), np.isfinite(ranges)
        obstacles, seen_at = pose.place + beams[hits] * ranges[hits], np.full(hits.sum(), now)
        step = abs(cmath.phase(beams[1] / beams[0])) if len(beams) > 1 else 0.0
        beams = beams[~np.isnan(ranges)]
        if last := self.scans.get(sensor):
            ways = last.obstacles - pose.place
            kept = (now - last.seen_at < _MEMORY) & (np.abs(ways) < _NEAR)
            kept &= ~np.isin(np.angle(ways) // _SECTOR, np.angle(beams) // _SECTOR)
            obstacles = np.r_[obstacles, last.obstacles[kept]]
            seen_at = np.r_[seen_at, last.seen_at[kept]]
        self.scans[sensor] = _Scan(now, obstacles, seen_at, beams, step)

    def silent(self, now: float) -> list[str]:
        return [sensor for sensor, scan in self.scans.items() if now - scan.arrival > _FRESH]

    def has_seen(self, direction: complex) -> bool:
        """Whether a sensor has looked along this unit vector, and could tell."""
        for scan in self.scans.values():
            angles = np.angle(scan.beams / direction)
            sides = (angles > -_CONE) & (angles <= 0), (angles >= 0) & (angles < _CONE)
            if all(side.sum() * scan.step > _KNOWN * _CONE for side in sides):
                return True
        return False

    def ahead(self, pose: Pose, width: float) -> tuple[np.ndarray, np.ndarray]:
        """Each obstacle's metres ahead, and its clearance from a lane of this width."""
        places = np.concatenate([np.empty(0), *(scan.obstacles for scan in self.scans.values())])
        seen = (places - pose.place) / pose.facing
        seen = seen[seen.real > 0]
        return seen.real, np.abs(seen.imag) - width / 2
