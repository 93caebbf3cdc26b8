"""Whether something holds a base: a collision monitor, a driver that drops commands, or a wall."""

from __future__ import annotations

import enum
import math
from collections import deque
from typing import NamedTuple

import numpy as np

from .odometer import History, Odometer


class Motion(enum.Enum):
    FREE = enum.auto()
    TESTING = enum.auto()  # it slows down, to see whether that shows in the range
    HELD = enum.auto()
    REVERSED = enum.auto()


_STILL, _MOVING, _OPPOSED = 0.1, 0.25, -0.5  # motion for each unit that was asked for


class HoldByOdometry:
    """One axis. Its limit never leads the measured speed by much, so nothing winds up."""

    def __init__(self, creep: float, lead: float) -> None:
        self.state = Motion.FREE
        self._creep, self._lead = creep, lead
        self._has_obeyed = False

    def limit(self, now: float, odometer: Odometer) -> float:
        obedience, speed = odometer.obedience(now), abs(odometer.speed(now))
        if self.state is Motion.REVERSED:
            return 0.0
        if not odometer.has_feedback(now):
            self.state = Motion.FREE
            return math.inf
        if self.state is Motion.HELD:
            if speed > _MOVING * self._creep or not odometer.command:
                self.state = Motion.FREE
        elif obedience is not None:
            self._has_obeyed |= obedience > _MOVING
            if abs(obedience) < _STILL:
                self.state = Motion.HELD
            elif obedience < _OPPOSED and not self._has_obeyed and odometer.began_at_rest(now):
                self.state = Motion.REVERSED
        return self._creep if self.state is Motion.HELD else speed + self._lead


_CREEP = 0.3  # m/s
_SPAN, _HELD_SPAN = 0.7, 1.5  # seconds of each of two spans whose speeds are compared
_LEAST_CHANGE = 0.12  # m/s
_SURGE, _PATIENCE = 0.25, 1.0  # m/s that the target seems to gain, and seconds, before a test
_SLOWING, _TEST = 0.7, 1.75  # m/s² and seconds of a test
_FIRST_UNTESTED, _UNTESTED = 1.0, 30.0  # metres
_CREPT, _MOVED = 2.0, 0.3  # metres: of creeping, until the range has changed by so much
_ROUGH, _ROUGHNESS_SPAN = 0.14, 8.0  # m/s, and seconds
_CONFIRMED = 0.15  # seconds


class _Span(NamedTuple):
    # Rates of the range and of the commanded travel, and the variance of the first.
    opening: float
    speed: float
    variance: float


class HoldByRange:
    """Without odometry, a held base looks like a target that has sped up by as much.

    Only a change of the command tells them apart. So when the target seems to speed up and no such
    change has shown in the range, the base slows down until one does. While it is held it creeps
    and rests by turns, to see when it is let go.
    """

    def __init__(self) -> None:
        self.state = Motion.FREE
        self._samples: deque[tuple[float, float, float]] = deque()
        self._unexplained = History(_ROUGHNESS_SPAN)
        # The target's least speed since the base was seen to move, and the travel due a test.
        self._least_speed, self._test_due = 0.0, math.nan
        self._doubted = self._responding = math.inf  # since when
        self._tested_at = self._speed_before = self._range_before = 0.0
        self._travel = self._crept_from = 0.0

    def add(self, now: float, metres: float, travel: float, speed: float) -> None:
        """`travel` is all that had been commanded when the picture was taken."""
        self._travel = travel
        if math.isnan(self._test_due):
            self._test_due = travel + _FIRST_UNTESTED
        if not (spans := self._spans(now, metres, travel)):
            return
        self._responding = min(self._responding, now) if _responds(*spans) else math.inf
        before, target_speed = (span.opening + span.speed for span in spans)
        rough = self._is_too_rough(now, *spans)
        # A base that comes to be held while it slows down seems to obey, so that counts only once
        # a test has had its time.
        slowing = spans[1].speed <= spans[0].speed
        tested = self.state is not Motion.FREE and now - self._tested_at > _SPAN
        if now - self._responding >= _CONFIRMED and (tested or not slowing):
            self._least_speed = min(before, target_speed)
            self.state, self._doubted, self._test_due = Motion.FREE, math.inf, travel + _UNTESTED
        elif rough:
            self.state = Motion.FREE
        elif self.state is Motion.FREE:
            self._least_speed = min(self._least_speed, target_speed)
            surged = target_speed - self._least_speed > _SURGE + 6 * math.sqrt(spans[1].variance)
            if speed <= _CREEP:
                self._doubted = math.inf
            elif surged or travel > self._test_due:
                self._doubted = min(self._doubted, now)
            if now - self._doubted > _PATIENCE:
                self.state, self._tested_at, self._speed_before = Motion.TESTING, now, speed
        elif self.state is Motion.TESTING and now - self._tested_at > _TEST:
            self.state = Motion.HELD
        if self.state is not Motion.HELD or abs(metres - self._range_before) > _MOVED:
            self._range_before, self._crept_from = metres, travel

    def limit(self, now: float) -> float:
        if self.state is Motion.TESTING:
            return max(self._speed_before - _SLOWING * (now - self._tested_at), 0)
        if self.state is Motion.HELD:
            creeping = (now - self._tested_at - _TEST) // _HELD_SPAN % 2 == 0
            # In case it does move, and the range is what has failed.
            return _CREEP * (creeping and self._travel - self._crept_from < _CREPT)
        return math.inf

    def _is_too_rough(self, now: float, earlier: _Span, later: _Span) -> bool:
        """To show a test, as a range by height can be while the target walks."""
        if_held = later.opening - earlier.opening
        self._unexplained.add(now, min(abs(if_held), abs(if_held + later.speed - earlier.speed)))
        return float(np.median(self._unexplained.values)) > _ROUGH

    def _spans(self, now: float, metres: float, travel: float) -> tuple[_Span, _Span] | None:
        """The earlier and the later. A slow camera's are longer, to hold four ranges each."""
        samples, span = self._samples, _HELD_SPAN if self.state is Motion.HELD else _SPAN
        samples.append((now, metres, travel))
        while len(samples) > 8 and now - samples[0][0] > 2 * span:
            samples.popleft()
        earlier, later = np.array_split(np.array(samples), 2)
        if len(samples) < 8 or min(np.ptp(earlier[:, 0]), np.ptp(later[:, 0])) < _SPAN / 2:
            return None
        return _fit(earlier), _fit(later)


def _fit(samples: np.ndarray) -> _Span:
    times, ranges, travels = (samples - samples.mean(axis=0)).T
    spread = times @ times
    opening = times @ ranges / spread
    misfit = ranges - opening * times
    return _Span(opening, times @ travels / spread, misfit @ misfit / (len(times) - 2) / spread)


def _responds(earlier: _Span, later: _Span) -> bool:
    """The range closes as the base drives, or its rate has changed as the command has."""
    noise = 3 * math.sqrt(earlier.variance + later.variance)
    change, effect = later.speed - earlier.speed, earlier.opening - later.opening
    if later.speed > _LEAST_CHANGE and -later.opening > max(later.speed / 2, noise):
        return True
    return abs(change) > _LEAST_CHANGE and abs(effect) > noise and 0.5 < effect / change < 1.7
