"""A base's law: follow the target while it is seen, search for it after, and hit nothing."""

from __future__ import annotations

import cmath
import math
from typing import NamedTuple

from ..core.box import clip
from .axis import Axis, TurningAxis
from .follower import CAUSES, REMEMBER
from .free_space import Beams, FreeSpace
from .monitor import Fault
from .reckoning import Pose, Reckoning
from .response import LONGEST_DELAY
from .search import Search
from .settings import FollowSettings
from .sight import Sight
from .steering import REACTION, free_speed, is_open, on_course, speed_along
from .trail import Trail

_EASING = 0.4  # seconds; only speeding up is smoothed, against the noise in the range
_START, _ARRIVED, _TOO_NEAR = 0.12, 0.02, 0.15  # metres from `distance`
_GAIN_SHARE = 0.75  # of a head's, since a base is heavier
# While it looks at the target and not along its path, it keeps this much closer to its course.
_WATCHING = 0.65
# Metres that the target walks on in plain view, which shows that no wall is in the way.
_OPEN_FLOOR = 2.5
_SEARCH = 10.0  # the most seconds of motion after a loss
_NEARLY = 0.4  # metres from where the target was last seen, at which a pursuit ends
_WITHOUT_ODOMETRY = 0.5  # m/s; nothing would show that the base is held, and about to lunge
# m/s or rad/s: asked of a held base, which is more than any ignores, and beyond a measured speed.
_CREEP, _LEAD = 0.35, 0.6
_AT_REST = 0.05  # m/s or rad/s
_BLOCKED = "It is blocked: something stands in its way"
_TRAVEL_CAUSES = {
    Fault.REVERSED: "it drives the wrong way. If the camera faces backwards, set reverse_travel "
    "to {other}; if not, check the base's driver",
    Fault.TOO_LATE: CAUSES[Fault.TOO_LATE],
    Fault.NO_EFFECT: "driving does not show in the range. The base is held, or drops commands "
    "whose stamps are behind its clock, or the camera repeats one picture",
}


class _Wish(NamedTuple):
    # None is a stop at once.
    speed: float | None
    rate: float
    # The way that it means to go, in radians from straight ahead.
    course: float = 0.0


class BaseFollower:
    """`now` is seconds on any steady clock. An `age` is a measurement's, if its stamp tells."""

    def __init__(self, settings: FollowSettings) -> None:
        self.settings = settings
        # The tracker runs, and says that it cannot see the target. Only then does `on_loss` act.
        self.searching = False
        self._bearings, self._positions = Sight(), Sight()
        self._now = self._commanded_at = self._late_at = -math.inf
        self._trail: Trail | None = None
        self._search: Search | None = None
        # Where the target was when its path began to lead out of view.
        self._parted_at: complex | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        # The wiring that is in force. Another waits until the base has stopped.
        self._wiring = self.settings.reverse_travel, self.settings.reverse_pan
        self._travel, self._turn = Axis(), TurningAxis()
        self._robot = Reckoning(self._travel.odometer, self._turn.odometer)
        self._space = FreeSpace()
        self.stop()

    def problems(self, now: float) -> dict[str, str]:
        settings, found = self.settings, {}
        odometers = self._travel.odometer, self._turn.odometer
        if any(each.is_held(now) and abs(each.command) >= _CREEP for each in odometers):
            found["base"] = "The base is held: its odometry shows no motion. It asks for little"
        for axis, causes, is_set in (
            (self._travel, _TRAVEL_CAUSES, settings.reverse_travel),
            (self._turn, CAUSES, settings.reverse_pan),
        ):
            if fault := axis.monitor.fault:
                cause = causes[fault].format(axis="pan", other=str(not is_set).lower())
                found["base"] = f"The base is stopped: {cause}"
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
        elif self._hindrance:
            found["path"] = self._hindrance
        return found

    def configure(self, settings: FollowSettings) -> None:
        """After a fault it tries again."""
        for sight in self._bearings, self._positions:
            sight.shorten(settings.timeout)
        self.settings = settings
        self.retry()

    def retry(self) -> None:
        """Forget any fault, and go on without a sensor that has fallen silent."""
        for sensor in self._space.silent(self._now):
            del self._space.scans[sensor]
        for axis in self._travel, self._turn:
            axis.retry()

    def sees(self, now: float) -> bool:
        return self._bearings.is_fresh(now)

    def is_active(self, now: float) -> bool:
        return self.sees(now) or bool(self._travel.odometer.command or self._turn.odometer.command)

    def has_odometry(self, now: float) -> bool:
        return self._travel.odometer.has_feedback(now)

    def measure(self, now: float, x: float, y: float, yaw: float, age: float = 0.0) -> None:
        """The base's odometry. That of a base which turns the wrong way could be mirrored too."""
        backwards, mirrored = self._wiring
        if not mirrored:
            self._advance(now)
            self._robot.measure(now, age, complex(x, y), yaw, backwards)

    def see(
        self, now: float, pan: float, tilt: float, stamp: float = 0, age: float | None = None
    ) -> None:
        """The target is this far to the left, and down."""
        if self._take(self._turn, now, (pan, tilt), stamp, age):
            self._turn.see(now, pan, age)

    def locate(
        self, now: float, ahead: float, left: float, stamp: float = 0, age: float | None = None
    ) -> None:
        """The target is so many metres ahead of the camera and to its left."""
        if not (ahead or left) or not self._take(self._travel, now, (ahead, left), stamp, age):
            return
        shortest, longest = self._turn.response.shortest, self._turn.response.longest
        self._travel.see(now, math.hypot(ahead, left), age, shortest)
        # Without a stamp it is placed at the likeliest time, and the stop allows for the earliest.
        self._doubt = (longest - shortest) / 2 if age is None else 0.0
        time = now - max(age or 0, shortest + self._doubt)
        pose = self._robot.pose(time)
        place = pose.place + pose.facing * complex(ahead, left)
        self._trail = self._trail or Trail(time, place)
        self._trail.add(time, place)
        self._search = None

    def scan(self, now: float, sensor: str, beams: Beams, age: float | None = None) -> None:
        self._advance(now)
        pose = self._robot.pose(now - (REACTION if age is None else age))
        self._space.add(sensor, now, pose, beams)

    def lose(self) -> None:
        """The tracker has no target: the commands are zero until the next one is seen."""
        self._bearings.forget()
        self._positions.forget()
        self._trail = self._search = self._parted_at = None
        self._doubt, self._hindrance = 0.0, ""
        self._driving = self._was_open = False

    def stop(self) -> None:
        self.lose()
        self.retry()

    def command(self, now: float) -> tuple[float, float]:
        """The speed and the rate of turn. The base must be sent every one."""
        settings, travel, heading = self.settings, self._travel.odometer, self._turn.odometer
        rewiring = self._wiring != (settings.reverse_travel, settings.reverse_pan)
        self._advance(now)
        self._hindrance = ""
        for axis in self._travel, self._turn:
            axis.learn(now, settings)
        wish = _Wish(0.0, 0.0) if rewiring else self._wish(now)
        # Without a fresh range, and for an obstacle or a fault, it brakes as hard as it can.
        speed = 0.0 if wish.speed is None else self._eased(now, wish.speed)
        if speed or wish.speed:
            fastest = self._fastest(now, wish.course, backing=(speed or wish.speed or 0) < 0)
            speed = clip(speed, -fastest, fastest)
        quickest = min(settings.max_rate, self._limit(now, self._turn))
        travel.command, heading.command = speed, clip(wish.rate, -quickest, quickest)
        self._commanded_at = now
        backwards, mirrored = self._wiring
        if rewiring and not speed:
            self._start_afresh()
        # Adding zero keeps a negative zero off the wire.
        return speed * (-1) ** backwards + 0.0, heading.command * (-1) ** mirrored + 0.0

    def _take(
        self, axis: Axis, now: float, values: tuple[float, float], stamp: float, age: float | None
    ) -> bool:
        self._advance(now)
        if age is not None and age > LONGEST_DELAY:
            self._late_at = now
            return False
        sight = self._bearings if axis is self._turn else self._positions
        if now - sight.seen_at > self.settings.timeout + REMEMBER:
            axis.forget()
        return sight.take(now, values, stamp, self.settings.timeout)

    def _advance(self, now: float) -> None:
        if now > self._now:
            self._now = now
            self._travel.advance(now, self._positions.is_fresh(now))
            self._turn.advance(now, self.sees(now))
            self._robot.advance(now)

    def _eased(self, now: float, speed: float) -> float:
        travel, fastest = self._travel.odometer, _WITHOUT_ODOMETRY
        before, passed = travel.command, min(now - self._commanded_at, 0.1)
        if self.has_odometry(now):
            # Nothing winds up while something slows the base.
            gained = self.settings.max_acceleration * (now - travel.measured_at)
            fastest = abs(travel.measured_speed()) + gained + _LEAD
        speed = clip(speed, -fastest, fastest)
        if speed > before >= 0:
            speed = before + (speed - before) * passed / _EASING
        change = self.settings.max_acceleration * passed
        return clip(speed, before - change, before + change)

    def _limit(self, now: float, axis: Axis) -> float:
        """A reversed or late axis stops the other one too."""
        other = (self._turn if axis is self._travel else self._travel).monitor
        is_allowed = axis.monitor.allows(self.sees(now))
        if not is_allowed or other.fault in (Fault.REVERSED, Fault.TOO_LATE):
            return 0.0
        return _CREEP if axis.odometer.is_held(now) else math.inf

    def _fastest(self, now: float, course: float, backing: bool) -> float:
        """By the obstacles in the way that it faces, and in the way that it turns to."""
        place, facing = self._robot.pose(now)
        ways = [-facing] if backing else [facing, facing * cmath.rect(1, course)]
        speed = min(free_speed(self._space, Pose(place, way), self.settings) for way in ways)
        if silent := self._space.silent(now):
            self._hindrance = f"It only turns, since {silent[0]} has fallen silent"
            return 0.0
        if not self.sees(now) and not all(map(self._space.has_seen, ways)):
            return 0.0
        if speed < 2 * _AT_REST:
            self._hindrance = _BLOCKED
        return min(speed * (speed > _AT_REST), self._limit(now, self._travel))

    def _wish(self, now: float) -> _Wish:
        trail, unseen = self._trail, now - self._positions.seen_at
        if self.sees(now) and trail and self._positions.is_fresh(now):
            return self._follow(now, trail)
        if self.sees(now):
            return _Wish(None, self._rate_to_see(now, 0))
        if trail and self.searching and self.settings.on_loss != "stop" and unseen < _SEARCH:
            return self._look_for(now, trail)
        return _Wish(None, 0.0)

    def _follow(self, now: float, trail: Trail) -> _Wish:
        settings, pose = self.settings, self._robot.pose(now)
        view, open_floor = settings.max_off_centre, self._is_open(pose, trail)
        path = trail.ahead_of(pose.place, view / 2 if open_floor else math.pi / 2) / pose.facing
        gap = self._gap(now, pose, trail, settings.distance) - self._travel.lag
        if not self._should_drive(gap):
            self._parted_at = None
            speed = -min(-gap / (2 * REACTION), settings.max_backup_speed) if gap < 0 else 0.0
            rushing = gap < -_TOO_NEAR and self._travel.odometer.command > 0
            return _Wish(None if rushing else speed, self._rate_to_see(now, 0))

        course = cmath.phase(path[0])
        speed, rate = speed_along(path, gap, settings), self._gain * course
        if open_floor:
            view /= 2
        elif self._may_pursue:
            return _Wish(speed, rate, course)
        rate = clip(rate, self._rate_to_see(now, -view), self._rate_to_see(now, view))
        if open_floor or abs(course - self._turn.error(now)) <= view:
            self._parted_at = self._parted_at if open_floor else None
            return _Wish(speed, rate, course)
        self._parted_at = trail.place if self._parted_at is None else self._parted_at
        if (share := on_course(course / _WATCHING)) < 0.5:
            self._hindrance = (
                "It waits, since the target's path leads out of the camera's view. "
                "With on_loss set to pursue, and depth or a scan, it would look away"
            )
            # The straight way may be free after all.
            rate = rate if share or not self._space.scans else self._rate_to_see(now, 0)
        return _Wish(speed * share, rate, course)

    def _look_for(self, now: float, trail: Trail) -> _Wish:
        settings, pose = self.settings, self._robot.pose(now)
        search = self._search = self._search or Search(trail)
        gap = self._gap(now, pose, trail, _NEARLY)
        gap = min(gap, abs(search.likeliest(now) - pose.place) - settings.distance)
        search.has_arrived |= not (self._may_pursue and self._should_drive(gap))
        if not search.has_arrived:
            path = trail.ahead_of(pose.place, math.pi / 2) / pose.facing
            course = cmath.phase(path[0])
            lane = Pose(pose.place, pose.facing * cmath.rect(1, course))
            if free_speed(self._space, lane, settings) > 2 * _AT_REST:
                return _Wish(speed_along(path, gap, settings), self._gain * course, course)
            self._hindrance = _BLOCKED
        rate = self._gain * search.turn(now, pose)
        return _Wish(None, rate * (abs(rate) > _AT_REST))

    @property
    def _may_pursue(self) -> bool:
        """Without sight, only a base that is known to go where its sensors look may drive."""
        can = bool(self._space.scans) and self._travel.monitor.is_proven
        return can and self.settings.on_loss == "pursue"

    def _is_open(self, pose: Pose, trail: Trail) -> bool:
        if self._space.scans:
            verdict = is_open(self._space, pose.place, trail.place, self.settings.base_width)
            self._was_open = self._was_open if verdict is None else verdict
            return self._was_open
        return self._parted_at is not None and abs(trail.place - self._parted_at) > _OPEN_FLOOR

    def _gap(self, now: float, pose: Pose, trail: Trail, distance: float) -> float:
        """The room to stop in, if the target halted as it was last seen, or comes on as it did."""
        metres, angle = cmath.polar(trail.place - pose.place)
        speed = max(self._travel.odometer.command, 0)
        oncoming = max(-(trail.velocity * cmath.rect(1, -angle)).real, 0)
        stopping = now - trail.time + REACTION + speed / self.settings.max_acceleration
        return metres - distance - speed * self._doubt - oncoming * stopping * (speed > 0)

    def _should_drive(self, gap: float) -> bool:
        """Noise in the range must not nudge a base that has arrived."""
        self._driving = gap > (_ARRIVED if self._driving else _START)
        return self._driving

    def _rate_to_see(self, now: float, right: float) -> float:
        """The rate that holds the target this far to the right of the centre."""
        return self._turn.speed + self._gain * (self._turn.error(now) + right)

    @property
    def _gain(self) -> float:
        return _GAIN_SHARE * self.settings.gain
