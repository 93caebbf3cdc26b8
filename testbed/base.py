"""A simulated differential-drive base and its late camera, in a closed loop with the follower."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kcf_ros.control.follower import Follower, FollowSettings
from kcf_ros.control.pace import Pace

STEP = 0.01  # seconds
Path = Callable[[float], tuple[float, float]]


class Drive(NamedTuple):
    time: np.ndarray
    range: np.ndarray
    bearing: np.ndarray
    speed: np.ndarray  # as commanded
    travelled: np.ndarray


@dataclass
class Base:
    """It starts at the origin, facing along x."""

    lag: float = 0.1  # the motors' time constant
    x: float = 0.0
    y: float = 0.0
    heading: float = 0.0
    speed: float = 0.0
    rate: float = 0.0

    def move(self, speed: float, rate: float, seconds: float) -> None:
        share = 1 - math.exp(-seconds / self.lag)
        self.speed += (speed - self.speed) * share
        self.rate += (rate - self.rate) * share
        self.heading += self.rate * seconds
        self.x += self.speed * math.cos(self.heading) * seconds
        self.y += self.speed * math.sin(self.heading) * seconds

    def sight(self, x: float, y: float) -> tuple[float, float]:
        """The range of a point, and its bearing to the left."""
        bearing = math.atan2(y - self.y, x - self.x) - self.heading
        return math.hypot(x - self.x, y - self.y), math.remainder(bearing, math.tau)


@dataclass
class Chase:
    delay: float = 0.0
    noise: float = 0.0  # of the range, as a share of it
    frames_apart: int = 3  # in steps
    frozen_at: float = math.inf
    ranged: Callable[[float], bool] = lambda time: True
    free: Callable[[float], bool] = lambda time: True

    def run(self, target: Path, seconds: float, **parameters: float) -> Drive:
        settings = FollowSettings(drive="base", **parameters)
        follower, pace, base = Follower(settings), Pace(), Base()
        random, rows, travelled = np.random.default_rng(0), [], 0.0
        under_way: deque[tuple[float, float, float]] = deque()
        speed = rate = 0.0
        for index in range(round(seconds / STEP)):
            now = index * STEP
            metres, bearing = base.sight(*target(now))
            if now <= self.frozen_at:
                seen = metres * random.normal(1, self.noise), bearing
            if index % self.frames_apart == 0:
                under_way.append((now, *seen))
            while under_way and under_way[0][0] + self.delay <= now:
                stamp, late_metres, late_bearing = under_way.popleft()
                follower.see(now, late_bearing, 0, stamp)
                if self.ranged(now):
                    pace.see(now, late_metres, stamp)
            if index % 2 == 0:
                speed, rate = pace.drive(now, follower)
            rows.append((now, metres, bearing, speed, travelled))
            base.move(speed * self.free(now), rate * self.free(now), STEP)
            travelled += base.speed * STEP
        return Drive(*np.array(rows).T)


def walk(speed: float, start: float = 1.5, until: float = math.inf, radius: float = 1e6) -> Path:
    """Away from the base, on a curve to the left."""

    def place(time: float) -> tuple[float, float]:
        turn = speed * min(time, until) / radius
        return start + radius * math.sin(turn), radius * (1 - math.cos(turn))

    return place
