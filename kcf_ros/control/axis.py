"""One axis of a robot: how far it has moved, how that shows, and where the target is along it."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..core.box import clip
from .monitor import Fault, FaultMonitor, Limits
from .odometer import Odometer
from .response import DELAYS, BearingResponse, RangeResponse, Response
from .settings import FollowSettings

_BASELINE = 0.065  # seconds, at least, over which a speed is measured
_BURST = 0.015  # seconds; of errors that come this close together only the last is learned from
_SMOOTHING = 0.08  # seconds
_SLOWING = 0.02  # seconds a second by which the least age of a picture may rise
_MOST_LAG = 0.1  # seconds of motion


class _Sighting(NamedTuple):
    # When it would have come, had it been as quick as the quickest.
    time: float
    error: float
    # All motion until each of DELAYS earlier. Late feedback corrects no sighting, and so puts no
    # jump between two.
    moved: np.ndarray


class Axis:
    """Its error is a range, which positive motion lessens."""

    # A budget leaves as much again for braking, since a base speeds up no harder than it brakes.
    _limits = Limits(budget=0.38, retry=0.14, holding=0.6, held=10, live=0.003, progress=0.15)
    _new_response: type[Response] = RangeResponse
    _can_jam = False

    def __init__(self) -> None:
        self.odometer, self._position = Odometer(), 0.0
        self._unlearn()

    def _unlearn(self) -> None:
        self.response = self._new_response()
        self.monitor = FaultMonitor(self._limits, self.response)
        self.forget()

    def forget(self) -> None:
        """Drop the target, but keep what is known of the robot."""
        self._latest: _Sighting | None = None
        self._learned: _Sighting | None = None
        self._arrived, self._unlearned_since = -math.inf, math.inf
        self._least_age, self._least_delay = math.inf, 0.0

    def retry(self) -> None:
        """After a fault, nothing is known of the robot."""
        if self.monitor.fault:
            self._unlearn()

    @property
    def lag(self) -> float:
        """The monitor's, but a robot at rest is not behind."""
        most = _MOST_LAG * abs(self.odometer.command)
        return clip(self.monitor.lag, -most, most)

    def advance(self, now: float, sees: bool) -> float:
        """Returns the seconds since the last call."""
        odometer = self.odometer
        elapsed = odometer.advance(now)
        before, self._position = self._position, float(odometer.at(now))
        if sees:
            motion = (self._position - before) * bool(odometer.command)
            self.monitor.spend(elapsed, motion, odometer.has_feedback(now) or not self._can_jam)
        else:
            self.monitor.miss()
        if odometer.is_reversed:
            self.monitor.fail(Fault.REVERSED)
        return elapsed

    def see(self, now: float, error: float, age: float | None, delay: float = 0.0) -> None:
        """`age` is that of the picture, if its stamp tells, and `delay` the least that is known.

        Advance first.
        """
        time = now
        if age is not None:
            self._least_age = min(age, self._least_age + _SLOWING * (now - self._arrived))
            time -= age - self._least_age
        self._least_delay = delay if age is None else max(self._least_age, delay)
        last = self._latest or _Sighting(time, error, 0 * DELAYS)
        time = max(time, last.time)
        before, after = self.odometer.at(np.subtract.outer((last.time, time), DELAYS))
        self._latest, self._arrived = _Sighting(time, error, last.moved + after - before), now
        self._unlearned_since = min(self._unlearned_since, now)

    def learn(self, now: float, settings: FollowSettings) -> None:
        """From the latest error, if that is due."""
        patience = _BURST if now - self._arrived >= _BURST else 2 * _BURST
        sighting, before = self._latest, self._learned
        if not sighting or now - self._unlearned_since < patience:
            return
        self._learned, self._unlearned_since = sighting, math.inf
        if not before or sighting.time > before.time:
            self._learn_from(sighting, sighting.time - before.time if before else 0.0, settings)

    def _learn_from(self, sighting: _Sighting, elapsed: float, settings: FollowSettings) -> None:
        self.response.add(elapsed, sighting.error, sighting.moved, self._least_delay)
        self.monitor.see(elapsed, sighting.error)


class TurningAxis(Axis):
    """Its error is a bearing, and it predicts the target's."""

    response: BearingResponse
    _limits = Limits(budget=0.35, retry=0.07, holding=0.7, held=0.07, live=0.003, progress=0.009)
    _new_response, _can_jam = BearingResponse, True

    def forget(self) -> None:
        super().forget()
        self.speed = 0.0  # the target's
        self._sightings: list[_Sighting] = []

    @property
    def seen_error(self) -> float:
        return self._latest.error if self._latest else 0.0

    @property
    def seen_place(self) -> float:
        """In the fixed frame, as the latest picture has it."""
        time = self._latest.time if self._latest else 0.0
        return self.seen_error + self.odometer.at(time - DELAYS[self.response.plausible]).mean()

    def error(self, now: float) -> float:
        """Of the errors that the plausible delays give, the one nearest zero."""
        if not self._latest:
            return 0.0
        taken = self._latest.time - DELAYS[self.response.plausible]
        errors = self.speed * (now - taken) + self.odometer.at(taken) - self.odometer.at(now)
        errors += self._latest.error / max(self.response.plant_gain, 1)
        return _nearest(0.0, errors) - self.lag

    def _learn_from(self, sighting: _Sighting, elapsed: float, settings: FollowSettings) -> None:
        super()._learn_from(sighting, elapsed, settings)
        self._sightings.append(sighting)
        # Two spans in a row tell a motion from a jump, which shows in only one of them.
        if not (three := self._last_three()):
            return
        spans, errors, moves = (np.diff(part, axis=0) for part in zip(*three, strict=True))
        scale, gain, limit = max(self.response.plant_gain, 1), settings.gain, settings.max_rate
        error, drifts = sighting.error / scale, errors / spans / scale
        speeds = (moves / spans[:, None])[:, self.response.plausible] + drifts[:, None]
        wanted = clip(_nearest(self.speed, speeds), -limit, limit)
        change = (wanted - self.speed) * (1 - math.exp(-elapsed / _SMOOTHING))
        # By its commands, a weak or stuck head looks like a target that flees as fast as it is
        # chased. So the speed grows only while the error is not being closed.
        direction = math.copysign(1, change)
        urge = direction * gain * (6 * float(drifts.mean()) + 2 * gain * error)
        growth = max(urge, 0) * elapsed * (not self.response.is_suspect)
        allowed = (max(-direction * self.speed, 0) + growth) * (not self.monitor.may_be_frozen)
        self.speed += direction * min(abs(change), allowed)

    def _last_three(self) -> list[_Sighting]:
        """The newest three sightings that lie a baseline apart, or none. Older ones are dropped."""
        three = [self._sightings[-1]]
        for index in reversed(range(len(self._sightings))):
            if three[0].time - self._sightings[index].time >= _BASELINE:
                three.insert(0, self._sightings[index])
            if len(three) == 3:
                del self._sightings[:index]
                return three
        return []


def _nearest(value: float, others: np.ndarray) -> float:
    """The nearest value within the span of the others."""
    return clip(value, float(others.min()), float(others.max()))
