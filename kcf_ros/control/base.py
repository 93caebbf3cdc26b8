"""A base's law: drive along the target's own path, no faster than it can stop in the gap."""

from __future__ import annotations

import cmath
import math

import numpy as np

from .axis import Axis
from .base_monitor import BaseMonitor
from .follower import REMEMBER
from .models import LONGEST_DELAY
from .reckoning import Reckoning
from .response import Response
from .settings import FollowSettings
from .sight import Sight
from .trail import Trail

_REACTION = 0.35  # seconds allowed between a command and its effect
_EASING = 0.4  # seconds; only speeding up is smoothed, against the noise in the range
_USUAL_AGE = 0.2  # seconds
_START, _ARRIVED, _TOO_NEAR = 0.12, 0.02, 0.15  # metres from `distance`
_GAIN_SHARE = 0.75  # of a head's, since a base is heavier
# Off its path by the first angle it starts to slow down, and at the second it only turns.
_AHEAD, _ASIDE = math.radians(14), math.radians(35)
# While it looks at the target and not along its path, the angles are this share of those.
_WATCHING = 0.65
# Metres that the target walks on in plain view, which shows that no wall is in the way.
_OPEN_FLOOR = 2.5
# After a loss: the most seconds of motion, and those for which the target is taken to walk on.
_SEARCH, _WALKS_ON = 10.0, 3.0
_STAND_OFF = 1.0  # metres short of where the target was last seen, in case it is still there
_BLIND_SPEED = 0.5  # m/s, with neither sight nor odometry
_FACING = math.radians(2)


class BaseFollower:
    """`now` is seconds on any steady clock. An `age` is a picture's, if its stamp tells."""

    def __init__(self, settings: FollowSettings) -> None:
        self.settings = settings
        # The tracker runs, and says that it cannot see the target. Only then does `on_loss` act.
        self.searching = False
        self._bearings, self._positions = Sight(), Sight()
        self._commanded_at = self._late_at = -math.inf
        self._trail: Trail | None = None
        # Where the target was when its path began to lead out of view.
        self._parted_at: complex | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        # The wiring that is in force. Another waits until the base has stopped.
        self._wiring = self.settings.reverse_travel, self.settings.reverse_pan
        self._axis = Axis()
        self._robot = Reckoning(self._axis.odometer)
        self.stop()

    def problems(self, now: float) -> dict[str, str]:
        found = self._monitor.problems(self.settings)
        if now - self._late_at < LONGEST_DELAY and not self.sees(now):
            found["bearing"] = (
                f"The base is stopped: by their stamps the pictures are more than {LONGEST_DELAY:g}"
                " s late. Shorten the camera's delay, or set its clock"
            )
        elif self.sees(now) and not self._positions.is_fresh(now):
            found["range"] = (
                "No range, so it only turns. The tracker needs depth, or target_height and a box "
                "from head to foot; its log says more"
            )
        elif self.sees(now) and self._waiting:
            found["path"] = (
                "It waits, since the target's path leads out of the camera's view. "
                "With on_loss set to pursue it would look away"
            )
        return found

    def configure(self, settings: FollowSettings) -> None:
        """After a fault it tries again."""
        for sight in self._bearings, self._positions:
            sight.shorten(settings.timeout)
        if settings.on_loss != self.settings.on_loss:
            self.searching = False
        self.settings = settings
        self.retry()

    def retry(self) -> None:
        if self._monitor.has_failed:
            self.stop()

    def sees(self, now: float) -> bool:
        return self._bearings.is_fresh(now)

    def is_active(self, now: float) -> bool:
        return self.sees(now) or bool(self._robot.travel.command or self._robot.heading.command)

    def has_odometry(self, now: float) -> bool:
        return self._robot.travel.has_feedback(now)

    def measure(self, now: float, x: float, y: float, yaw: float) -> None:
        """The base's odometry. That of a base which turns the wrong way could be mirrored too."""
        backwards, mirrored = self._wiring
        if not mirrored:
            self._robot.measure(now, complex(x, y), yaw, backwards)

    def see(
        self, now: float, pan: float, tilt: float, stamp: float = 0, age: float | None = None
    ) -> None:
        """The target is this far to the left, and down."""
        unseen = now - self._bearings.seen_at
        if self._take(self._bearings, now, (pan, tilt), stamp, age):
            if unseen > self.settings.timeout + REMEMBER:
                self._axis.forget()
            self._axis.see(now, pan, age)

    def locate(
        self, now: float, ahead: float, left: float, stamp: float = 0, age: float | None = None
    ) -> None:
        """The target is so many metres ahead of the camera and to its left."""
        if not (ahead or left) or not self._take(self._positions, now, (ahead, left), stamp, age):
            return
        shortest, longest = self._axis.response.shortest, self._axis.response.longest
        # Without a stamp it is placed at the likeliest time, and the stop allows for the earliest.
        self._doubt = (longest - shortest) / 2 if age is None else 0.0
        time = now - max(age or 0, shortest + self._doubt)
        place, facing = self._robot.pose(time)
        place += facing * complex(ahead, left)
        self._trail = self._trail or Trail(time, place)
        self._trail.add(time, place)
        self._monitor.see_range(now, now - (_USUAL_AGE if age is None else age), ahead, left)

    def lose(self) -> None:
        """The tracker has no target: the commands are zero until the next one is seen."""
        self._bearings.forget()
        self._positions.forget()
        self._trail = None
        self._doubt, self._driving, self._waiting = 0.0, False, False
        self._parted_at = None

    def stop(self) -> None:
        """Forget any fault as well."""
        self.lose()
        self._axis.response = Response()
        self._monitor = BaseMonitor(self._axis, self._robot.travel)

    def command(self, now: float) -> tuple[float, float]:
        """The speed and the rate of turn. The base must be sent every one."""
        settings, travel, heading = self.settings, self._robot.travel, self._robot.heading
        rewiring = self._wiring != (settings.reverse_travel, settings.reverse_pan)
        self._advance(now)
        if (elapsed := self._axis.learn(now, settings)) is not None:
            self._monitor.see_bearing(elapsed)
        wanted, rate = self._wanted(now)
        speed, heading.command = self._monitor.allowed(now, wanted or 0.0, rate, settings)
        if rewiring:
            speed = heading.command = 0.0
        # Without a fresh range, and after a fault, the stop is as hard as the base can make it.
        if wanted is not None and not self._monitor.has_failed:
            passed = min(now - self._commanded_at, 0.1)
            if speed > travel.command >= 0:
                speed = travel.command + (speed - travel.command) * passed / _EASING
            change = settings.max_acceleration * passed
            speed = _within(speed, travel.command - change, travel.command + change)
        travel.command, self._commanded_at = speed, now
        backwards, mirrored = self._wiring
        if rewiring and not speed:
            self._start_afresh()
        # Adding zero keeps a negative zero off the wire.
        return speed * (-1) ** backwards + 0.0, heading.command * (-1) ** mirrored + 0.0

    def _take(
        self, sight: Sight, now: float, values: tuple[float, float], stamp: float, age: float | None
    ) -> bool:
        self._advance(now)
        if age is not None and age > LONGEST_DELAY:
            self._late_at = now
            return False
        return sight.take(now, values, stamp, self.settings.timeout)

    def _advance(self, now: float) -> None:
        self._monitor.spend(now, self._robot.advance(now), self.sees(now))

    def _wanted(self, now: float) -> tuple[float | None, float]:
        """The speed, which is None for a stop at once, and the rate of turn."""
        trail, unseen = self._trail, now - self._positions.seen_at
        if self.sees(now) and trail and self._positions.is_fresh(now):
            return self._follow(now, trail)
        if self.sees(now):
            return None, self._rate_to_see(now, 0)
        if trail and self.searching and self.settings.on_loss != "stop" and unseen < _SEARCH:
            return self._search(now, trail)
        return None, 0.0

    def _follow(self, now: float, trail: Trail) -> tuple[float | None, float]:
        settings, path = self.settings, self._path(now, trail)
        gap = self._gap(now, trail, settings.distance)
        self._waiting = False
        if not self._should_drive(gap):
            self._parted_at = None
            speed = -min(-gap / (2 * _REACTION), settings.max_backup_speed) if gap < 0 else 0.0
            rushing = gap < -_TOO_NEAR and self._robot.travel.command > 0
            return None if rushing else speed, self._rate_to_see(now, 0)

        course, bearing = _angle(path[0]), self._axis.error(now)
        speed, rate = self._speed_along(path, gap), self._gain * course
        if settings.on_loss == "pursue":
            return speed, rate
        view = settings.max_off_centre
        rate = _within(rate, self._rate_to_see(now, -view), self._rate_to_see(now, view))
        if abs(course - bearing) <= view:
            self._parted_at = None
            return speed, rate
        self._parted_at = trail.place if self._parted_at is None else self._parted_at
        if abs(trail.place - self._parted_at) > _OPEN_FLOOR:
            course = _within(course, bearing - view, bearing + view)
            return self._speed_along(np.array([cmath.rect(abs(path[-1]), course)]), gap), rate
        share = _on_course(course / _WATCHING)
        self._waiting = share < 0.5
        return speed * share, rate

    def _search(self, now: float, trail: Trail) -> tuple[float | None, float]:
        settings, (place, facing) = self.settings, self._robot.pose(now)
        likely = trail.place + trail.velocity * min(now - trail.time, _WALKS_ON) - place
        gap = self._gap(now, trail, min(_STAND_OFF, settings.distance))
        gap = min(gap, abs(likely) - settings.distance)
        if settings.on_loss == "pursue" and self._should_drive(gap):
            path = self._path(now, trail)
            limit = math.inf if self.has_odometry(now) else _BLIND_SPEED
            return min(self._speed_along(path, gap), limit), self._gain * _angle(path[0])
        turn = _angle(likely / facing)
        return None, self._gain / 2 * turn * (abs(turn) > _FACING)

    def _path(self, now: float, trail: Trail) -> np.ndarray:
        """As the camera sees it: x ahead, and y to the left."""
        place, facing = self._robot.pose(now)
        if self._monitor.misplaces:
            trail.forget_path()
        return trail.ahead_of(place) / facing

    def _gap(self, now: float, trail: Trail, distance: float) -> float:
        """The room to stop in, if the target halted as it was last seen, or comes on as it did."""
        way, speed = trail.place - self._robot.pose(now)[0], max(self._robot.travel.command, 0)
        oncoming = max(-(trail.velocity * cmath.rect(1, -_angle(way))).real, 0)
        stopping = now - trail.time + _REACTION + speed / self.settings.max_acceleration
        return abs(way) - distance - speed * self._doubt - oncoming * stopping * (speed > 0)

    def _should_drive(self, gap: float) -> bool:
        """Noise in the range must not nudge a base that has arrived."""
        self._driving = gap > (_ARRIVED if self._driving else _START)
        return self._driving

    def _speed_along(self, path: np.ndarray, gap: float) -> float:
        settings = self.settings
        # The speed v for which v * _REACTION + v² / (2 * max_acceleration) is the gap.
        delayed = settings.max_acceleration * _REACTION
        stoppable = math.sqrt(delayed**2 + 2 * settings.max_acceleration * gap) - delayed
        curvature = (2 * abs(path.imag) / np.maximum(abs(path) ** 2, 1e-6)).max()
        cornering = settings.max_rate / max(float(curvature), 1e-6)
        return min(stoppable, cornering, settings.max_speed) * _on_course(_angle(path[0]))

    def _rate_to_see(self, now: float, right: float) -> float:
        """The rate that holds the target this far to the right of the centre."""
        return self._axis.speed + self._gain * (self._axis.error(now) + right)

    @property
    def _gain(self) -> float:
        return _GAIN_SHARE * self.settings.gain


def _on_course(course: float) -> float:
    return _within((_ASIDE - abs(course)) / (_ASIDE - _AHEAD), 0, 1)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _angle(way: complex) -> float:
    return math.atan2(way.imag, way.real)
