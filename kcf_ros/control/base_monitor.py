"""A base's fault monitor: it limits the commands while they have no effect, or the wrong one."""

from __future__ import annotations

import math

from .axis import Axis
from .follower import CAUSES
from .hold import HoldByOdometry, HoldByRange, Motion
from .models import SURE, UNUSUAL
from .odometer import Odometer
from .response import Fault
from .settings import FollowSettings
from .watchdog import Watchdog

_CREEP, _LEAD = 0.2, 0.6  # m/s: asked of a held base, and beyond its measured speed
_TURN_CREEP, _TURN_LEAD = 0.3, 1.0  # rad/s
# Metres and radians: the motion that may leave the picture unchanged, and the least change.
_BUDGET, _STILL = 0.8, 0.01
_GAP_GAIN = 1.5  # 1/s; about the speed that the law asks for each metre of the gap
_TURN_BUDGET, _TURN_STILL = math.radians(37), 0.015
_NUDGES, _NUDGE, _NUDGE_PAUSE = 8, math.radians(4), 1.5  # how many, radians and seconds
_STANDING = 0.1  # the share by which the range of a target that stands may vary


class BaseMonitor:
    def __init__(self, axis: Axis, travel: Odometer) -> None:
        self._axis, self._travel = axis, travel
        self._driving = HoldByOdometry(_CREEP, _LEAD)
        self._turning = HoldByOdometry(_TURN_CREEP, _TURN_LEAD)
        self._by_range = HoldByRange()
        self._range_watchdog, self._bearing_watchdog = Watchdog(_BUDGET), Watchdog(_TURN_BUDGET)
        self._ranged_at, self._first_range = -math.inf, math.nan
        self._turned_at, self._nudges = -math.inf, 0
        # The bearings of someone who walks past are much like those of a reversed base.
        self._may_be_reversed = True
        self._fault: Fault | None = None

    @property
    def has_failed(self) -> bool:
        return bool(self._fault) or Motion.REVERSED in (self._driving.state, self._turning.state)

    @property
    def misplaces(self) -> bool:
        """The base is not where its commands say."""
        return self._by_range.state is Motion.HELD or self._bearing_watchdog.exhausted

    def problems(self, settings: FollowSettings) -> dict[str, str]:
        fault = Fault.REVERSED if self._turning.state is Motion.REVERSED else self._fault
        if fault:
            other = str(not settings.reverse_pan).lower()
            text = "The base is stopped: " + CAUSES[fault].format(axis="pan", other=other)
        elif self._driving.state is Motion.REVERSED:
            text = "The base is stopped: by its odometry it drives the wrong way. Check its driver"
        elif Motion.HELD in (self._driving.state, self._turning.state):
            text = "The base is held: its odometry shows no motion. It asks for little until then"
        elif self._by_range.state is Motion.HELD:
            text = (
                "The base seems to be held: driving does not show in the range. It asks for little "
                "until it does. A base also drops commands whose stamps are behind its own clock"
            )
        elif self._range_watchdog.exhausted or self._bearing_watchdog.exhausted:
            text = (
                "The base is stopped until the picture changes: moving has no effect on it. "
                "The camera repeats one picture, or the base is held"
            )
        else:
            return {}
        return {"base": text}

    def spend(self, now: float, elapsed: float, sees: bool) -> None:
        heading = self._axis.odometer
        for watchdog, odometer in (
            (self._range_watchdog, self._travel),
            (self._bearing_watchdog, heading),
        ):
            speed = odometer.speed(now) if odometer.has_feedback(now) else odometer.command
            watchdog.spend(elapsed, speed * (sees and bool(odometer.command)))
        if not self._bearing_watchdog.exhausted or heading.has_feedback(now):
            self._turned_at = now
        elif self._nudges < _NUDGES and now - self._turned_at > _NUDGE_PAUSE:
            # The base may have been held, and let go since.
            self._bearing_watchdog.spent = math.copysign(
                _TURN_BUDGET - _NUDGE, self._axis.seen_error
            )
            self._nudges += 1

    def see_range(self, now: float, taken: float, ahead: float, left: float) -> None:
        metres = math.hypot(ahead, left)
        # A walker's sway shows a live picture as well as a change of the range does.
        if self._range_watchdog.growth(now - self._ranged_at, ahead + left, _STILL):
            self._range_watchdog.spent = 0.0
        self._ranged_at = now
        if math.isnan(self._first_range):
            self._first_range = metres
        self._may_be_reversed &= abs(metres / self._first_range - 1) < _STANDING
        if self._travel.has_feedback(now):
            self._by_range = HoldByRange()
        else:
            self._by_range.add(now, metres, float(self._travel.at(taken)), self._travel.command)

    def see_bearing(self, elapsed: float) -> None:
        if self._bearing_watchdog.growth(elapsed, self._axis.seen_error, _TURN_STILL):
            self._bearing_watchdog.spent, self._nudges = 0.0, 0
        response = self._axis.response
        self._may_be_reversed &= not response.sure
        likeliest, second = sorted(Fault, key=response.costs.__getitem__)[:2]
        clear = response.lead < -UNUSUAL and response.costs[second] > SURE
        if (
            clear
            and likeliest is Fault.REVERSED
            and self._may_be_reversed
            and self._first_range > 0
        ):
            self._fault = likeliest
        elif self._fault is not Fault.REVERSED:
            # This one ends as its evidence fades, since a base that was held looks late too.
            late = likeliest is Fault.TOO_LATE and response.too_late and response.lead < -SURE
            self._fault = likeliest if late else None

    def allowed(
        self, now: float, speed: float, rate: float, settings: FollowSettings
    ) -> tuple[float, float]:
        fastest = min(self._driving.limit(now, self._travel), self._by_range.limit(now))
        quickest = min(self._turning.limit(now, self._axis.odometer), settings.max_rate)
        if self.misplaces:
            quickest = min(quickest, _TURN_CREEP)
        if self.has_failed:
            return 0.0, 0.0
        speed, rate = min(max(speed, -fastest), fastest), min(max(rate, -quickest), quickest)
        return (
            self._range_watchdog.allowed(speed, _GAP_GAIN),
            self._bearing_watchdog.allowed(rate, settings.gain),
        )
