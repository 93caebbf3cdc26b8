"""A simulated differential-drive base and its late camera, in a closed loop with the follower.

Places are complex numbers, in metres.
"""

from __future__ import annotations

import cmath
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from kcf_ros.control.base import BaseFollower
from kcf_ros.control.free_space import Beams
from kcf_ros.control.settings import FollowSettings
from kcf_ros.imaging.obstacles import Scan

STEP = 1 / 150  # seconds; a command and an odometry message take three, and a frame five
BODY = 0.2  # metres; a person's radius
Path = Callable[[float], complex]
Wall = tuple[complex, complex]


def walk(
    speed: float,
    *corners: complex,
    start: float = 0.0,
    until: float = math.inf,
    sway: float = 0.0,
) -> Path:
    """From the first place through the others, or else along x. It starts and halts at once."""
    places = np.array([*corners, corners[0] + 1000] if len(corners) == 1 else corners, complex)
    lengths = np.r_[0, np.abs(np.diff(places)).cumsum()]

    def place(time: float) -> complex:
        metres = speed * max(min(time, until) - start, 0)
        here, ahead = np.interp([metres, metres + 0.01], lengths, places)
        return complex(here + 100j * (ahead - here) * sway * math.sin(4.2 * metres))

    return place


def corner(at: float, width: float = 2.0) -> list[Wall]:
    """A corridor along x, whose middle turns left at `at`."""
    half, far = width / 2, 30
    inner, outer = complex(at - half, half), complex(at + half, -half)
    ends = inner + far * 1j, outer + (far + width) * 1j
    sides = (inner - far, inner), (outer - far - width, outer), (inner, ends[0]), (outer, ends[1])
    return [*sides, ends]


def wall_distances(start: complex, ways: Any, wall: Wall) -> tuple[Any, Any]:
    """The multiple of each way at which it meets the wall, or infinity; and metres along that."""
    side, to_wall = wall[1] - wall[0], wall[0] - start
    crossing = (np.conj(ways) * side).imag + 1e-12
    far, along = (to_wall.conjugate() * side).imag, (to_wall.conjugate() * ways).imag
    far, along = far / crossing, along / crossing
    return np.where((far > 0) & (along >= 0) & (along <= 1), far, np.inf), along * abs(side)


@dataclass
class Base:
    """It starts at the origin, facing along x."""

    lag: float = 0.1  # the motors' time constant
    acceleration: float = 1.5
    turn_acceleration: float = 6.0
    place: complex = 0j
    heading: float = 0.0
    speed: float = 0.0
    rate: float = 0.0

    def move(self, speed: float, rate: float, seconds: float) -> None:
        share = 1 - math.exp(-seconds / self.lag)
        most, most_turn = self.acceleration * seconds, self.turn_acceleration * seconds
        self.speed += min(max((speed - self.speed) * share, -most), most)
        self.rate += min(max((rate - self.rate) * share, -most_turn), most_turn)
        self.heading += self.rate * seconds
        self.place += cmath.rect(self.speed * seconds, self.heading)

    def sight(self, place: complex) -> complex:
        """Metres ahead, and to the left."""
        return (place - self.place) * cmath.rect(1, -self.heading)


class Sighting(NamedTuple):
    bearing: float
    position: complex | None


class Scanner(NamedTuple):
    """An ideal depth camera or lidar, among walls and people who are discs."""

    field_of_view: float = 70.0
    walls: Sequence[Wall] = ()
    others: Sequence[Path] = ()
    works: Callable[[float], bool] = lambda time: True

    def __call__(self, time: float, base: Base, target: complex) -> Scan | None:
        angles = np.radians(np.arange(-self.field_of_view / 2, self.field_of_view / 2 + 0.5))
        beams = np.exp(1j * (base.heading + angles))
        ranges = [wall_distances(base.place, beams, wall)[0] for wall in self.walls]
        for person in target, *(path(time) for path in self.others):
            centre = (person - base.place) / beams
            chord = np.sqrt(np.maximum(BODY**2 - centre.imag**2, 0))
            ranges.append(np.where((chord > 0) & (centre.real > 0), centre.real - chord, np.inf))
        return Scan(angles, np.min(ranges, axis=0)) if self.works(time) else None


class Eye(Protocol):
    def look(self, time: float, base: Base, target: complex) -> Sighting | None: ...


@dataclass
class IdealEye:
    """Stands in for a camera and the tracker: it sees what is in view and behind no wall."""

    noise: float = 0.01  # of the range, as a share of it
    field_of_view: float = 70.0
    walls: Sequence[Wall] = ()
    ranged: Callable[[float], bool] = lambda time: True
    frozen_at: float = math.inf
    seed: int = 0

    def __post_init__(self) -> None:
        self._random, self._last = np.random.default_rng(self.seed), None

    def look(self, time: float, base: Base, target: complex) -> Sighting | None:
        if time <= self.frozen_at:
            seen, way = base.sight(target), target - base.place
            hidden = any(wall_distances(base.place, way, wall)[0] < 1 for wall in self.walls)
            hidden |= abs(cmath.phase(seen)) > math.radians(self.field_of_view / 2)
            seen *= cmath.rect(self._random.normal(1, self.noise), self._random.normal(0, 0.001))
            position = seen if self.ranged(time) else None
            self._last = None if hidden else Sighting(cmath.phase(seen), position)
        return self._last


class Drive(NamedTuple):
    time: np.ndarray
    place: np.ndarray
    target: np.ndarray
    bearing: np.ndarray
    seen: np.ndarray
    speed: np.ndarray  # as commanded
    rate: np.ndarray
    problems: np.ndarray  # their text

    @property
    def range(self) -> np.ndarray:
        return np.abs(self.target - self.place)

    def during(self, start: float, end: float = math.inf) -> Drive:
        return Drive(*(part[(self.time >= start) & (self.time < end)] for part in self))

    def says(self, text: str) -> np.ndarray:
        return np.char.find(self.problems, text) >= 0

    def off_path(self) -> float:
        """The most metres from the target's own path, or from the straight way to its start."""
        path = np.r_[np.linspace(self.place[0], self.target[0], 200), self.target[::3]]
        return float(np.abs(self.place[::5, None] - path).min(axis=1).max())


@dataclass
class Chase:
    eye: Eye = field(default_factory=IdealEye)
    delay: float = 0.15  # from a picture to its bearing
    odometry: bool = True
    # Odometry comes so late with true stamps, and is held back to come together so often.
    odometry_delay: float = 0.0
    odometry_burst: float = 0.0
    # What the odometry says of a place and a heading.
    reports: Callable[[float, complex, float], tuple[complex, float]] = lambda time, *pose: pose
    # Gives the obstacles with each picture.
    scanner: Callable[[float, Base, complex], Scan | None] | None = None
    # The camera looks along the base's heading and this angle.
    mounting: float = 0.0
    # Seconds of each picture's age that its stamp hides. None if the stamps are of no use.
    hidden_delay: float | None = 0.0
    frame_rate: float = 30.0
    # What reaches the motors of a speed and a rate of turn.
    obey: Callable[[float, float, float], tuple[float, float]] = lambda time, *command: command
    meanwhile: Callable[[float, BaseFollower], None] = lambda time, follower: None

    def run(self, target: Path, seconds: float, **parameters: Any) -> Drive:
        follower, base = BaseFollower(FollowSettings(drive="base", **parameters)), Base()
        under_way: deque[tuple[float, Sighting | None, Scan | None]] = deque()
        poses: deque[tuple[float, float, complex, float]] = deque()
        rows, command, sighting = [], (0.0, 0.0), None
        for index in range(round(seconds / STEP)):
            now = index * STEP
            if index % round(1 / self.frame_rate / STEP) == 0:
                camera = replace(base, heading=base.heading + self.mounting)
                sighting = self.eye.look(now, camera, target(now))
                scan = self.scanner(now, camera, target(now)) if self.scanner else None
                under_way.append((now, sighting, scan))
            while under_way and under_way[0][0] + self.delay <= now:
                self._deliver(now, *under_way.popleft(), follower)
            if index % 3 == 0:
                if self.odometry:
                    due = now + self.odometry_delay
                    due += -due % self.odometry_burst if self.odometry_burst else 0
                    poses.append((due, now, *self.reports(now, base.place, base.heading)))
                while poses and poses[0][0] <= now:
                    _, taken, place, heading = poses.popleft()
                    follower.measure(now, place.real, place.imag, heading, now - taken)
                self.meanwhile(now, follower)
                command, place = follower.command(now), target(now)
                seen = cmath.phase(base.sight(place)), sighting is not None
                problems = " ".join(follower.problems(now).values())
                rows.append((now, base.place, place, *seen, *command, problems))
            base.move(*self.obey(now, *command), STEP)
        return Drive(*map(np.array, zip(*rows, strict=True)))

    def _deliver(
        self,
        now: float,
        taken: float,
        sighting: Sighting | None,
        scan: Scan | None,
        follower: BaseFollower,
    ) -> None:
        follower.searching = sighting is None
        age = None if self.hidden_delay is None else now - taken - self.hidden_delay
        if scan:
            follower.scan(now, "depth", Beams(*scan), age)
        if sighting:
            follower.see(now, sighting.bearing, 0, 1000 + taken, age)
        if sighting and (position := sighting.position):
            follower.locate(now, position.real, position.imag, 1000 + taken, age)


def held(start: float, end: float) -> Callable[[float, float, float], tuple[float, float]]:
    """As by a collision monitor."""
    return lambda time, *command: (0.0, 0.0) if start <= time < end else command
