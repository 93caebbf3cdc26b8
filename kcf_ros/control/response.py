"""How an axis's motion shows in what is seen, learned from the loop itself."""

from __future__ import annotations

import itertools
import math
from collections import deque

import numpy as np

LONGEST_DELAY = 1.0  # seconds; the law steers through no more
_USUAL_DELAY = 0.47  # seconds; a longer one must prove itself
_STEERABLE = np.r_[0:0.6:0.03, 0.6:LONGEST_DELAY:0.05]
_TOO_LONG = np.r_[LONGEST_DELAY:3.1:0.1]  # these are there only to be recognised
DELAYS = np.r_[_STEERABLE, _TOO_LONG]
# A delay is tried with each time constant of a motor, which spreads the effect over later delays.
_STARTS, _LAGS = np.array(
    [*itertools.product(_STEERABLE, (1e-3, 0.09, 0.3)), *itertools.product(_TOO_LONG, [0.08])]
).T
_ENDS, _IN_TIME = _STARTS + 1.5 * _LAGS, _STARTS < LONGEST_DELAY
_SPREADS = (_STARTS[:, None] <= DELAYS) * np.exp(-abs(DELAYS - _STARTS[:, None]) / _LAGS[:, None])
_SPREADS *= np.gradient(DELAYS)
_SPREADS /= _SPREADS.sum(axis=1, keepdims=True)

LIKELY, _UNUSUAL, SURE = 3.0, 4.0, 8.0  # log-likelihood ratios
_MISFIT = 0.05  # the share of a ratio that may be owed to the models' coarseness
_MEMORIES = np.array([5.0, 1.0])  # seconds: for the model, and for whether it holds now
_WEAKEST, _STRONGEST = 0.3, 8.0  # plant gains
# A lively target: its bearing's noise in radians, and its jerk's spectral density in rad²/s⁵.
_NOISE, _JERK = 0.002, 5.0
_CALM = 0.3  # of such a target's variance
_JUMP = 3.0  # the standard deviation that is allowed for a jump, in its own sizes
_NARROWING = 0.4, 1.0  # how fast each end of the delays may close in, in seconds a second
# Seconds: of ranges that are fitted, of those from before a stop, and of a base's own delay.
_WINDOW, _BEFORE_STOP, _BASE_LAG = 1.6, 0.4, 0.2
_PACE_ERROR = 0.02  # metres of range by a walker's uneven pace, which do not average out


class Response:
    """What a fault monitor asks. Each of the first four is a log-likelihood ratio."""

    # That motion shows as it should: over the last seconds, and now or since a test began.
    obeys = obeys_now = 0.0
    # That it shows the other way round, and that it shows only after LONGEST_DELAY.
    opposes = is_late = 0.0
    deviation = 0.0  # of the error

    @property
    def is_suspect(self) -> bool:
        return self.obeys < -_UNUSUAL / 2

    def add(self, elapsed: float, error: float, moved: np.ndarray, least_delay: float) -> None:
        """`moved` is all the motion until each of DELAYS before the error came.

        `elapsed` is zero if the error does not continue the last one's path.
        """
        raise NotImplementedError

    def begin_test(self) -> None:
        raise NotImplementedError


class RangeResponse(Response):
    """The range is regressed on the travel and on time, as if the target kept one speed.

    A walker's start prompts the base's, so only a clear test counts for `obeys`.
    """

    def __init__(self) -> None:
        self._rows: deque[tuple[float, float, float]] = deque()
        self._time, self._tested_at = 0.0, -math.inf

    def begin_test(self) -> None:
        self._tested_at, self.obeys, self.obeys_now = self._time, 0.0, 0.0

    def add(self, elapsed: float, error: float, moved: np.ndarray, least_delay: float) -> None:
        rows, self._time = self._rows, self._time + (elapsed or 2 * _WINDOW)
        delays = least_delay + np.linspace(0, _BASE_LAG * (1 if least_delay else 2), 5)
        rows.append((self._time, float(np.interp(delays, DELAYS, moved).mean()), error))
        while rows[0][0] < self._time - _WINDOW:
            rows.popleft()
        # A test's verdict stands, since the ranges after it show no change of speed.
        if _WINDOW - _BEFORE_STOP < self._time - self._tested_at < 2 * LONGEST_DELAY + _BASE_LAG:
            return
        while rows[0][0] < self._tested_at - _BEFORE_STOP:
            rows.popleft()
        self.obeys = self.obeys_now = self.opposes = 0.0
        if len(rows) < 5:
            return
        times, travels, ranges = (np.array(rows) - np.mean(rows, axis=0)).T
        travels, ranges = (x - times * (times @ x) / (times @ times) for x in (travels, ranges))
        excitation = travels @ travels + 1e-12
        gain = -(travels @ ranges) / excitation
        self.deviation = float(np.std(ranges + gain * travels, ddof=3))
        variance = (self.deviation**2 + len(rows) * _PACE_ERROR**2) / excitation
        # A plant gain far beyond one is the target's own start or halt.
        self.obeys_now = float(0.7 - abs(gain - 1.2)) / variance
        self.opposes = float(0.7 - abs(gain + 1.2)) / variance
        if self._time - self._tested_at < _WINDOW:
            self.obeys = max(self.obeys_now - _UNUSUAL / 2, 0)


class BearingResponse(Response):
    """The bearing is regressed on the turning of each possible delay earlier.

    A stamp gives only the least delay, since many cameras stamp a picture when it reaches the
    driver. Both signals pass through one filter, which drops a target's smooth motion.
    """

    def __init__(self) -> None:
        # What the picture turns for each radian of motion, and the range of plausible delays.
        self.plant_gain, self.shortest, self.longest = 1.0, 0.0, _USUAL_DELAY
        self._usual_delay = _USUAL_DELAY
        self._effects, self._excitations = np.zeros((2, len(_MEMORIES), len(_STARTS)))
        self._surprise = self._count = 0.0

    @property
    def plausible(self) -> np.ndarray:
        """A mask over DELAYS."""
        return (self.shortest <= DELAYS) & (self.longest >= DELAYS)

    def begin_test(self) -> None:
        self._effects[1] = self._excitations[1] = self.obeys_now = 0.0

    def add(self, elapsed: float, error: float, moved: np.ndarray, least_delay: float) -> None:
        signals = np.r_[error, _SPREADS @ moved]
        if not elapsed:
            self._states, self._jump = np.outer([1, 0, 0], signals), 0.0
            self._covariance = np.diag([_NOISE**2, _CALM**2, 1])
            return
        innovations = self._filter(elapsed, signals)
        surprise, causes = innovations[0], innovations[1:]
        # Motion that only answers the noise would seem to explain it.
        causes *= np.abs(causes).max() > _CALM
        kept = np.exp(-elapsed / _MEMORIES)
        self._effects = kept[:, None] * self._effects - surprise * causes
        self._excitations = kept[:, None] * self._excitations + causes**2
        self._surprise = kept[0] * self._surprise + surprise**2
        self._count = kept[0] * self._count + 1
        self._fit(elapsed, least_delay)

    def _filter(self, t: float, signals: np.ndarray) -> np.ndarray:
        """A Kalman filter's innovations, in standard deviations."""
        motion = np.array([[1, t, t * t / 2], [0, 1, t], [0, 0, 1]])
        powers = 5 - np.add.outer(range(3), range(3))
        drift = t**powers / powers / np.outer([2, 1, 1], [2, 1, 1])
        self._states = motion @ self._states
        spread = motion @ self._covariance @ motion.T + _JERK * drift
        surprises = signals - self._states[0]
        explained = 2 * max(self.plant_gain, 1) * np.abs(surprises[1:]).max()
        explained += math.sqrt(spread[0, 0] + _NOISE**2) / 2
        # The rest is the target's own jump, and two in a row are its turn. Neither may ring on.
        jump = _JUMP * max(abs(surprises[0]) - explained, 0)
        spread += np.diag([jump, min(jump, self._jump) / t, 0]) ** 2
        variance, self._jump = spread[0, 0] + _NOISE**2, jump
        gains = spread[:, 0] / variance
        self._states += np.outer(gains, surprises)
        self._covariance = spread - np.outer(gains, spread[0])
        return surprises / math.sqrt(variance)

    def _fit(self, elapsed: float, least_delay: float) -> None:
        effects, excitations = self._effects[0], self._excitations[0]
        unexplained = self._surprise - (effects**2 / (excitations + 1)).max()
        variance = max(unexplained / self._count, _CALM)
        longest = max(self._usual_delay, least_delay + 0.15)
        doubt = _UNUSUAL * ((least_delay - DELAYS[1] > _STARTS) | (longest < _ENDS))

        def support(gain: np.ndarray | float, memory: int = 0) -> np.ndarray:
            """For this plant gain over none, with each timing."""
            return gain * (self._effects - gain * self._excitations / 2)[memory] / variance

        def fitted(expected: float) -> tuple[np.ndarray, np.ndarray]:
            """This plant gain, or another of its sign if that fits far better; and the support."""
            others = (effects + expected) / (excitations + 1)
            others = np.sign(expected) * np.clip(np.sign(expected) * others, _WEAKEST, _STRONGEST)
            # A sound head with a quick motor starts much as a strong one with a slow motor does.
            margin = SURE if abs(expected) == 1 else _UNUSUAL / 2
            usual, other = support(expected), support(others) * (1 - _MISFIT) - margin
            return np.where(other > usual, others, expected), np.maximum(usual, other) - doubt

        (gains, forwards), backwards = fitted(self.plant_gain), fitted(-1)[1]
        best = int(np.where(_IN_TIME, forwards, -math.inf).argmax())
        right, wrong = forwards[best], max(backwards[_IN_TIME].max(), 0)
        either = np.where(_IN_TIME, np.maximum(forwards, backwards), -math.inf)
        weights = np.exp(either - either.max())
        self.obeys = float(right - wrong)
        self.obeys_now = float(np.average(support(gains, 1), weights=weights))
        self.opposes = float(wrong - max(forwards.max(), 0))
        self.is_late = float(forwards[~_IN_TIME].max() - max(right, wrong))
        self.deviation = _NOISE * math.sqrt(variance)
        if self.obeys > SURE:
            self.plant_gain = float(gains[best])
            self._usual_delay = max(_USUAL_DELAY, _ENDS[best] + 0.05)
        fitting = _IN_TIME & (forwards >= right - LIKELY - _MISFIT * max(right, 0))
        # Doubt counts at once, and trust comes slowly.
        self.shortest = min(_STARTS[fitting].min(), self.shortest + _NARROWING[0] * elapsed)
        self.longest = max(_ENDS[fitting].max(), self.longest - _NARROWING[1] * elapsed)
