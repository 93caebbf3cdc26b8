"""The target's angle about one axis, in the fixed frame: where it is now, and how fast it moves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .models import DELAYS
from .odometer import Odometer
from .response import Response
from .settings import FollowSettings

_BASELINE = 0.065  # seconds, at least, over which a speed is measured
_BURST = 0.015  # seconds; of bearings that come this close together only the last is learned from
_SMOOTHING = 0.08  # seconds
_SLOWING = 0.02  # seconds a second by which the least age of a picture may rise


class _Sighting(NamedTuple):
    # When it would have come, had it been as quick as the quickest.
    time: float
    error: float
    turns: np.ndarray  # all turning until each of DELAYS earlier


class Axis:
    def __init__(self) -> None:
        self.odometer, self.response = Odometer(), Response()
        self.forget()

    def forget(self) -> None:
        """Drop the target, but keep what is known of the robot."""
        # Of the target, and of the error as it is seen.
        self.speed = self.drift = 0.0
        self._sightings: list[_Sighting] = []
        self._latest: _Sighting | None = None
        self._arrived, self._unlearned_since = -math.inf, math.inf
        self._least_age = math.inf
        self.response.restart()

    @property
    def seen_error(self) -> float:
        return self._latest.error if self._latest else 0.0

    @property
    def seen_place(self) -> float:
        """In the fixed frame, as the latest picture has it."""
        turns = self._latest.turns[self.response.plausible].mean() if self._latest else 0.0
        return self.seen_error + float(turns)

    def see(self, now: float, error: float, age: float | None) -> None:
        """`age` is that of the picture, if its stamp tells. Advance the odometer first."""
        time = now
        if age is not None:
            self._least_age = min(age, self._least_age + _SLOWING * (now - self._arrived))
            time -= age - self._least_age
        self.response.stamped_delay = 0.0 if age is None else self._least_age
        time = max(time, self._latest.time) if self._latest else time
        self._latest, self._arrived = _Sighting(time, error, self.odometer.at(time - DELAYS)), now
        self._unlearned_since = min(self._unlearned_since, now)

    def learn(self, now: float, settings: FollowSettings) -> float | None:
        """From the latest bearing, if that is due. Returns the seconds since the one before."""
        patience = _BURST if now - self._arrived >= _BURST else 2 * _BURST
        if not self._latest or now - self._unlearned_since < patience:
            return None
        sighting, self._unlearned_since = self._latest, math.inf
        elapsed = sighting.time - self._sightings[-1].time if self._sightings else 0.0
        self._sightings.append(sighting)
        self.response.weigh(elapsed, sighting.error, sighting.turns)
        # Two spans in a row tell a motion from a jump, which shows in only one of them.
        if three := self._last_three():
            self._learn_speed(three, elapsed, settings)
        return elapsed

    def error(self, now: float) -> float:
        """Of the errors that the plausible delays give, the one nearest zero."""
        if not self._latest:
            return 0.0
        seen, error, turns = self._latest
        errors = error / max(self.response.strength, 1) + turns - self.odometer.at(now)
        errors += self.speed * (now - seen + DELAYS)
        return _nearest(0.0, errors[self.response.plausible])

    def _learn_speed(
        self, three: list[_Sighting], elapsed: float, settings: FollowSettings
    ) -> None:
        spans, errors, turns = (np.diff(part, axis=0) for part in zip(*three, strict=True))
        strength, gain, limit = max(self.response.strength, 1), settings.gain, settings.max_rate
        error, drifts = three[-1].error / strength, errors / spans / strength
        self.drift = float(drifts.mean())
        speeds = (turns / spans[:, None])[:, self.response.plausible] + drifts[:, None]
        wanted = min(max(_nearest(self.speed, speeds), -limit), limit)
        change = (wanted - self.speed) * (1 - math.exp(-elapsed / _SMOOTHING))
        # By its commands, a weak or stuck head looks like a target that flees as fast as it is
        # chased. So the speed grows only while the error is not being closed.
        direction = math.copysign(1, change)
        urge = direction * gain * (6 * self.drift + 2 * gain * error)
        growth = 0 if self.response.suspicious else max(urge, 0) * elapsed
        allowed = max(-direction * self.speed, 0) + growth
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
    return float(min(max(value, others.min()), others.max()))
