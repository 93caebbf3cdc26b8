"""A head's law: bearings in, rates of pan and tilt out."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .axis import TurningAxis
from .monitor import Fault
from .odometer import History, Odometer
from .response import LONGEST_DELAY
from .settings import FollowSettings
from .sight import Sight

# Bounds on the rate of an axis.
FREE, HELD = (-math.inf, math.inf), (0.0, 0.0)
REMEMBER = 0.5  # seconds beyond the time-out for which the target's speed is kept
CAUSES = {
    Fault.REVERSED: "it turns the wrong way. Set reverse_{axis} to {other}",
    Fault.TOO_LATE: f"the bearings are more than {LONGEST_DELAY:g} s late, too late to steer by",
    Fault.NO_EFFECT: "turning has no effect. It is stuck or far slower than max_rate, the camera "
    f"repeats one picture, or the bearings are more than {LONGEST_DELAY:g} s late",
}
_SWAY = 2.0  # seconds over which a sway is told from a walk
_LOOKING, _LOOK = 2.0, math.radians(45)  # the most seconds and turning after a loss
_HOME_RATE, _HOMING, _AT_HOME = 0.5, 15.0, 0.005  # rad/s, the most seconds, and radians


class _HeadAxis:
    """Pan or tilt. Angles are the camera's, to the left or down, whatever the wiring.

    It steers by its commands and the picture alone, since a joint's feedback may be geared,
    reversed or a placeholder. That only shows a jam sooner, and the way home.
    """

    def __init__(self) -> None:
        self.axis, self.joint = TurningAxis(), Odometer()
        self.position = math.nan
        self._resting, self._started_at, self._elapsed = True, -math.inf, 0.0
        self._places = History(_SWAY)  # of the target, in the fixed frame

    def advance(self, now: float, sees: bool) -> None:
        self._elapsed += self.axis.advance(now, sees)
        self.joint.advance(now)

    def measure(self, now: float, position: float, age: float) -> None:
        # A joint that turns all the way round may wrap its angle.
        step = math.remainder(position - self.position, math.tau)
        self.position = position if math.isnan(step) else self.position + step
        self.joint.measure(now, self.position, age)
        if self.joint.has_obeyed and self.joint.is_held(now) and not self.axis.monitor.is_stopped:
            self.axis.monitor.fail(Fault.NO_EFFECT)

    def follow(self, now: float, settings: FollowSettings) -> float:
        """The target's speed, plus the gain times the error that is sure to remain."""
        axis = self.axis
        speed, error = axis.speed, axis.error(now)
        if not settings.dead_zone or (self._resting and abs(axis.seen_error) > settings.dead_zone):
            self._resting, self._started_at = False, now
        if settings.dead_zone and not self._resting:
            self._places.add(now, axis.seen_place)
            low, high = min(self._places.values), max(self._places.values)
            if high - low < 2 * settings.dead_zone and now - self._started_at > _SWAY:
                # The target only sways, so the head comes to rest on the middle of that.
                speed, error = 0.0, (low + high) / 2 - float(axis.odometer.at(now))
                self._resting = abs(error) < settings.dead_zone / 16
        return 0.0 if self._resting else speed + settings.gain * error

    def send(self, rate: float, settings: FollowSettings) -> float:
        """Only speeding up is eased, since a slow stop would overshoot."""
        odometer = self.axis.odometer
        if settings.turn_acceleration:
            step = settings.turn_acceleration * min(self._elapsed, 0.1)
            rate = min(max(rate, min(odometer.command, 0) - step), max(odometer.command, 0) + step)
        odometer.command = self.joint.command = rate
        self._elapsed = 0.0
        return rate


class Follower:
    """Angles are radians of pan and tilt, and `now` is seconds on any steady clock."""

    def __init__(self, settings: FollowSettings) -> None:
        self.settings = settings
        # The tracker runs, and says that it cannot see the target. Only then does `on_loss` act.
        self.searching = False
        self._axes = {"pan": _HeadAxis(), "tilt": _HeadAxis()}
        self._sight = Sight()
        self._home_from = math.inf

    @property
    def problems(self) -> dict[str, str]:
        """Why an axis has given up, by its name."""
        return {
            name: f"The {name} is stopped: "
            + CAUSES[fault].format(axis=name, other=str(self._sign(name) > 0).lower())
            for name, each in self._axes.items()
            if (fault := each.axis.monitor.fault)
        }

    def configure(self, settings: FollowSettings) -> None:
        """An axis that has given up tries again."""
        for name, each in self._axes.items():
            wiring = "drive", f"reverse_{name}", f"{name}_joint"
            if any(getattr(settings, key) != getattr(self.settings, key) for key in wiring):
                self._axes[name] = _HeadAxis()
            each.axis.retry()
        if settings.home_after != self.settings.home_after:
            self._home_from = math.inf
        self._sight.shorten(settings.timeout)
        self.settings = settings

    def sees(self, now: float) -> bool:
        return self._sight.is_fresh(now)

    def is_active(self, now: float) -> bool:
        """It follows, looks for the target, or goes home."""
        return self.sees(now) or self._is_looking(now) or self._is_homing(now)

    def see(
        self,
        now: float,
        pan_error: float,
        tilt_error: float,
        stamp: float = 0,
        age: float | None = None,
    ) -> None:
        """The target is this far off centre, in a picture that is at least `age` seconds old.

        The stamp only tells one frame from another.
        """
        settings, unseen = self.settings, now - self._sight.seen_at
        errors = pan_error - settings.aim_left, tilt_error + settings.aim_up
        self._advance(now)
        if not self._sight.take(now, errors, stamp, settings.timeout):
            return
        for each, error in zip(self._axes.values(), errors, strict=True):
            if unseen > settings.timeout + REMEMBER:
                each.axis.forget()
            # Whether an older picture is late or its clock is wrong, the bearings will show.
            each.axis.see(now, error, age if age is not None and age < LONGEST_DELAY else None)
        self._home_from = now + max(settings.home_after, settings.timeout)

    def measure(self, now: float, name: str, position: float, age: float = 0.0) -> None:
        """The feedback of "pan" or "tilt", which is positive as its commands are."""
        if math.isfinite(position):
            self._advance(now)
            self._axes[name].measure(now, self._sign(name) * position, age)

    def lose(self) -> None:
        """The tracker has no target. The rates are zero, except on the way home."""
        self._sight.forget()

    def stop(self) -> None:
        """Forget the target and any fault; the rates are zero until the next one is seen."""
        self.lose()
        self._home_from = math.inf
        self.retry()

    def retry(self) -> None:
        for each in self._axes.values():
            each.axis.retry()

    def command(
        self, now: float, bounds: Sequence[tuple[float, float]] = (FREE, FREE)
    ) -> tuple[float, float]:
        """The rates of pan and tilt, each within its lowest and highest, which enclose zero.

        The head must be sent every one: the law counts on them.
        """
        settings, rates = self.settings, []
        self._advance(now)
        for (name, each), ends in zip(self._axes.items(), bounds, strict=True):
            sign, limit = self._sign(name), settings.max_rate
            low, high = sorted(min(max(sign * end, -limit), limit) for end in ends)
            each.axis.learn(now, settings)
            rate = min(max(self._wanted(now, name), low), high)
            if not each.axis.monitor.allows(self.sees(now)):
                rate = 0.0
            # Adding zero keeps a negative zero off the wire.
            rates.append(sign * each.send(rate, settings) + 0.0)
        return rates[0], rates[1]

    def _wanted(self, now: float, name: str) -> float:
        each, settings = self._axes[name], self.settings
        if self.sees(now):
            return each.follow(now, settings)
        if self._is_looking(now):
            turned = abs(each.axis.speed) * (now - self._sight.seen_at)
            return each.axis.speed * (turned < _LOOK)
        if self._is_homing(now):
            return min(max(settings.gain / 2 * self._way_home(now, name), -_HOME_RATE), _HOME_RATE)
        return 0.0

    def _is_looking(self, now: float) -> bool:
        lately = now - self._sight.seen_at < self.settings.timeout + _LOOKING
        return lately and self.searching and self.settings.on_loss != "stop"

    def _is_homing(self, now: float) -> bool:
        if not self.settings.home_after or not 0 <= now - self._home_from < _HOMING:
            return False
        if not any(self._way_home(now, name) for name in self._axes):
            self._home_from = math.inf
        return self._home_from <= now

    def _way_home(self, now: float, name: str) -> float:
        each = self._axes[name]
        way = self._sign(name) * getattr(self.settings, f"{name}_home") - each.position
        return way if each.joint.has_feedback(now) and abs(way) > _AT_HOME else 0.0

    def _advance(self, now: float) -> None:
        for each in self._axes.values():
            each.advance(now, self.sees(now))

    def _sign(self, name: str) -> int:
        return -1 if getattr(self.settings, f"reverse_{name}") else 1
