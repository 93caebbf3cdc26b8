"""One axis: turn at the target's speed, and close the error that is sure to remain."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .guard import Guard
from .models import DELAYS
from .odometer import Odometer
from .response import Response
from .settings import FollowSettings

_BASELINE = 0.065  # seconds, at least, over which a speed is measured
_BURST = 0.015  # seconds; of bearings that come this close together only the last is learned from
_SMOOTHING = 0.08  # seconds


class _Sighting(NamedTuple):
    time: float
    error: float
    turns: np.ndarray  # all turning that was commanded until each of DELAYS earlier


class Axis:
    def __init__(self) -> None:
        self.guard = Guard()
        self._odometer, self._response = Odometer(DELAYS[-1]), Response()
        self.forget()

    def forget(self) -> None:
        """Drop the target, but keep what is known of the head."""
        self._sightings: list[_Sighting] = []
        self._latest: _Sighting | None = None
        self._unlearned_since = math.inf
        self._speed = 0.0
        self._response.restart()

    def see(self, now: float, error: float) -> None:
        self._advance(now)
        self._latest = _Sighting(now, error, self._odometer.at(now - DELAYS))
        self._unlearned_since = min(self._unlearned_since, now)

    def command(self, now: float, settings: FollowSettings, lowest: float, highest: float) -> float:
        self._advance(now)
        gain, rate = settings.gain, 0.0
        if self._latest:
            waited = now - self._unlearned_since
            if waited >= (_BURST if now - self._latest.time >= _BURST else 2 * _BURST):
                self._learn(self._latest, gain, settings.max_rate)
            seen, error, turns = self._latest
            strength = max(self._response.strength, 1)
            errors = error / strength + turns - self._odometer.total
            errors += self._speed * (now - seen + DELAYS)
            rate = self._speed + gain * _nearest(0.0, errors[self._response.plausible])
        rate = self.guard.watchdog.allowed(min(max(rate, lowest), highest), gain)
        self._odometer.speed = float(rate)
        return self._odometer.speed

    def _advance(self, now: float) -> None:
        self.guard.spend(self._odometer.advance(now), self._odometer.speed)

    def _learn(self, sighting: _Sighting, gain: float, max_rate: float) -> None:
        self._unlearned_since = math.inf
        elapsed = sighting.time - self._sightings[-1].time if self._sightings else 0.0
        self._sightings.append(sighting)
        self._response.weigh(elapsed, sighting.error, sighting.turns)
        # Two spans in a row tell a motion from a jump, which shows in only one of them.
        if three := self._last_three():
            spans, errors, turns = (np.diff(part, axis=0) for part in zip(*three, strict=True))
            rates, drifts = turns / spans[:, None], errors / spans
            strength = max(self._response.strength, 1)
            error, drifts = sighting.error / strength, drifts / strength
            speeds = rates[:, self._response.plausible] + drifts[:, None]
            wanted = min(max(_nearest(self._speed, speeds), -max_rate), max_rate)
            # A weak or stuck head looks like a target that flees as fast as it is chased. So the
            # speed grows only while the error is not being closed.
            change = (wanted - self._speed) * (1 - math.exp(-elapsed / _SMOOTHING))
            direction = math.copysign(1, change)
            urge = direction * gain * (6 * drifts.mean() + 2 * gain * error)
            growth = 0 if self.guard.suspicious else max(urge, 0) * elapsed
            allowed = max(-direction * self._speed, 0) + growth
            self._speed += direction * min(abs(change), allowed)
        self.guard.judge(elapsed, sighting.error, self._response)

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
    return min(max(value, others.min()), others.max())
