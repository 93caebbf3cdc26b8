"""One axis: turn at the target's speed, and close the error that is sure to remain."""

from __future__ import annotations

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from .delay import DELAYS, DelayRange

STILL = 0.005  # radians; a bearing that changes less has not moved

_BASELINE = 0.065  # seconds, at least, over which a speed is measured
_SMOOTHING = 0.08  # seconds
# Seconds for which an error may stand before the speed is held, fades, and is tried again.
_HOLD_AFTER, _FADE_AFTER, _RETRY_AFTER = 1.2, 2.2, 15.0


class _Sighting(NamedTuple):
    time: float
    error: float
    angles: np.ndarray  # of the target, under each of DELAYS, if the head obeys


class Axis:
    def __init__(self, gain: float, max_rate: float) -> None:
        self._gain, self._max_rate = gain, max_rate
        self._rate = 0.0
        self._turns: deque[tuple[float, float]] = deque()  # a time, and all turning asked until it
        self._delay = DelayRange()
        self.forget()

    def forget(self) -> None:
        """Drop the target, but keep what is known of the head."""
        self._sightings: list[_Sighting] = []
        self._speed = 0.0
        self._standing_error, self._standing = math.inf, 0.0  # and for how many seconds

    def see(self, now: float, error: float) -> None:
        self._advance(now)
        times, turns = zip(*self._turns, strict=True)
        self._sightings.append(_Sighting(now, error, error + np.interp(now - DELAYS, times, turns)))
        # Two spans in a row tell a motion from a jump, which shows in only one of them.
        if three := self._last_three():
            spans, errors, angles = (np.diff(part, axis=0) for part in zip(*three, strict=True))
            speeds, drifts = angles / spans[:, None], errors / spans
            elapsed = now - self._sightings[-2].time
            self._delay.weigh(speeds[1] - speeds[0], drifts[1] - drifts[0], elapsed)
            self._update_speed(speeds[:, self._delay.plausible], drifts.mean(), elapsed)

    def command(self, now: float) -> float:
        turned = self._advance(now)
        self._rate = 0.0
        if self._sightings:
            seen, _, angles = self._sightings[-1]
            errors = angles + self._speed * (now - seen + DELAYS) - turned
            sure_error = _nearest(0.0, errors[self._delay.plausible])
            self._rate = self._limited(self._speed + self._gain * sure_error)
        return self._rate

    def _update_speed(self, speeds: np.ndarray, drift: float, elapsed: float) -> None:
        """Move towards the nearest of these speeds; `drift` is the error's own rate."""
        error, stuck = self._sightings[-1].error, self._delay.unanswered
        self._standing += elapsed
        moved = abs(error - self._standing_error) > 0.15 * abs(error) + STILL
        if moved or self._standing > _RETRY_AFTER:
            # A head that has just come free needs time to prove it.
            self._standing_error, self._standing = error, -3.0 if stuck and moved else 0.0

        # A weak or stuck head looks like a target that flees as fast as it is chased. So the speed
        # grows only while the error is changing and is not being closed.
        if stuck or (self._standing > _FADE_AFTER and abs(error) > 5 * STILL):
            fade = min(abs(self._speed), 10 * abs(error) * elapsed)
            self._speed -= math.copysign(fade, self._speed)
        elif self._standing < _HOLD_AFTER:
            wanted = self._limited(_nearest(self._speed, speeds))
            change = (wanted - self._speed) * (1 - math.exp(-elapsed / _SMOOTHING))
            direction = math.copysign(1, change)
            urge = direction * self._gain * (6 * drift + 2 * self._gain * error)
            allowed = max(-direction * self._speed, 0) + max(urge, 0) * elapsed
            self._speed += direction * min(abs(change), allowed)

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

    def _advance(self, now: float) -> float:
        then, turned = self._turns[-1] if self._turns else (now, 0.0)
        turned += self._rate * (now - then)
        self._turns.append((now, turned))
        while len(self._turns) > 2 and self._turns[1][0] < now - DELAYS[-1]:
            self._turns.popleft()
        return turned

    def _limited(self, rate: float) -> float:
        return float(min(max(rate, -self._max_rate), self._max_rate))


def _nearest(value: float, others: np.ndarray) -> float:
    """The nearest value within the span of the others."""
    return min(max(value, others.min()), others.max())
