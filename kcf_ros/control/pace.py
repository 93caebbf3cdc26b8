"""A base's speed: that of the target, and more or less to keep the distance."""

from __future__ import annotations

import math

from .follower import FREE, HELD, Follower
from .odometer import Odometer
from .settings import FollowSettings
from .watchdog import Watchdog

_GAIN = 1.2  # m/s for each metre that is to be closed
# The loop is slow enough that it need not learn the delay.
_DELAY = 0.4  # seconds
_RESPONSE = 0.25  # seconds; the time constant of the estimate of the target's motion
_JUMP = 0.5  # metres; a larger step of the range is another surface, and no speed
_CLOSED = 0.3  # metres past the distance, over which the target's speed ceases to count
# Off centre by the first angle it starts to slow down, and at the second it only turns.
_AHEAD, _ASIDE = math.radians(12), math.radians(35)
_BUDGET, _STILL = 0.8, 0.01  # metres: driven while the range stands, and the least change of it


class Pace:
    def __init__(self) -> None:
        self._odometer, self._watchdog = Odometer(_DELAY), Watchdog(_BUDGET)
        self._seen, self._commanded, self._stamp = -math.inf, -math.inf, 0.0
        # The target's place is counted along the path that was commanded.
        self._range = self._place = self._speed = 0.0

    @property
    def blocked(self) -> bool:
        """Driving has not changed the range, so it waits until something else does."""
        return self._watchdog.exhausted

    def sees(self, now: float, settings: FollowSettings) -> bool:
        return now - self._seen < settings.timeout

    def see(self, now: float, metres: float, stamp: float = 0) -> None:
        if not 0 < metres < math.inf or (stamp, metres) == (self._stamp, self._range):
            return
        self._advance(now)
        elapsed, place = now - self._seen, metres + float(self._odometer.at(now - _DELAY))
        expected = self._place + self._speed * min(elapsed, 1)
        if elapsed > 1 or abs(place - expected) > _JUMP:
            self._place, self._speed = place, 0.0
        elif elapsed:
            # A critically damped alpha-beta filter.
            kept = math.exp(-elapsed / _RESPONSE)
            self._place = expected + (1 - kept**2) * (place - expected)
            self._speed += (1 - kept) ** 2 * (place - expected) / elapsed
        self._seen, self._stamp, self._range = now, stamp, metres
        if self._watchdog.growth(elapsed, metres, _STILL):
            self._watchdog.spent = 0.0

    def drive(self, now: float, follower: Follower) -> tuple[float, float]:
        """The speed and the rate of turn. Without a fresh bearing and range, the speed is zero."""
        settings, (off_centre, _) = follower.settings, follower.errors
        rate, _ = follower.command(now, [FREE, HELD])
        self._advance(now)
        change = settings.max_acceleration * min(now - self._commanded, 0.1)
        self._commanded, speed = now, 0.0
        if follower.sees(now) and not follower.problems and self.sees(now, settings):
            ahead = self._speed * (now - self._seen + _DELAY) - self._odometer.total
            gap = self._place + ahead - settings.distance
            openness = 1 + gap / math.copysign(_CLOSED, self._speed)
            wanted = self._speed * _within(openness, 0, 1) + _GAIN * gap
            wanted = _within(wanted, -settings.max_backup_speed, settings.max_speed)
            wanted *= _within((_ASIDE - abs(off_centre)) / (_ASIDE - _AHEAD), 0, 1)
            wanted, last = self._watchdog.allowed(wanted, _GAIN), self._odometer.speed
            speed = _within(wanted, last - change, last + change)
        self._odometer.speed = speed
        return (-speed if settings.reverse_travel else speed) + 0.0, rate

    def _advance(self, now: float) -> None:
        self._watchdog.spend(self._odometer.advance(now), self._odometer.speed)


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
