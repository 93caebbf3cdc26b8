"""Models of a head, and how well each explains the bearings.

Each model turns the bearings into a path of the target. Under a wrong one every change of the
command looks like a jerk of the target, so the smoothest path marks the right one.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

LONGEST_DELAY = 1.0  # seconds; the law steers through no more
USUAL_DELAY = 0.47  # seconds; a longer one must prove itself
# The longer ones are there only to be recognised.
DELAYS = np.r_[0:0.6:0.02, 0.6:LONGEST_DELAY:0.05, LONGEST_DELAY:2.01:0.1]

# The models are a table. Its rows are what the head turns for each radian that it is told.
STRENGTHS = np.array([-1, 0, 0.5, 1, 1.5, 2, 3])
# Its columns are timings: each delay, with each of three time constants of the motor.
STARTS, _LAGS = np.tile(DELAYS, 3), np.repeat([1e-3, 0.08, 0.25], len(DELAYS))
ENDS, IN_TIME = STARTS + 1.5 * _LAGS, STARTS + _LAGS < LONGEST_DELAY + 0.01
_SMEARS = (STARTS[:, None] <= DELAYS) * np.exp(-abs(DELAYS - STARTS[:, None]) / _LAGS[:, None])
_SMEARS *= np.gradient(DELAYS)
_SMEARS /= _SMEARS.sum(axis=1, keepdims=True)

# Costs are negative log-likelihoods.
UNUSUAL, SURE, _RULED_OUT, _CHANGE_OF_MANNER = 4.0, 8.0, 30.0, 5.0
_MEMORY = 5.0  # seconds
_JITTER = 0.005  # seconds by which a bearing's arrival is uncertain
_JUMP = 3.0  # standard deviations
# Radians. Between the frames of a slow camera, a lively target could explain any jump.
_LEAP = 0.08


class Evidence:
    """The cost of each model, by Kalman filters of the target's angle, speed and acceleration.

    There is a filter for each manner in which a target may be seen to move: its noise in radians,
    and the spectral density of its jerk in rad²/s⁵. The filters are linear, so the error and each
    timing of the turning are filtered once, and combined afterwards.
    """

    def __init__(self, manners: Sequence[tuple[float, float]]) -> None:
        self._noises, self._jerks = np.array(manners).T
        self.noise = float(self._noises[0])
        self.expect(1, 0, USUAL_DELAY)
        self._costs = np.tile(self._prior, (len(manners), 1, 1))
        self.restart()

    @property
    def costs(self) -> np.ndarray:
        """By strength and timing; the best model's is zero."""
        return self._costs.min(axis=0)

    def expect(self, strength: float, shortest: float, longest: float) -> None:
        """What is believed when the bearings say nothing: this strength, and such a delay."""
        unusual = (shortest - DELAYS[1] > STARTS) | (longest < ENDS)
        self._prior = UNUSUAL * np.add.outer(strength != STRENGTHS, 1.0 * unusual)

    def reconsider(self, models: np.ndarray) -> None:
        """Forget what has spoken against these."""
        self._costs = np.where(models, np.minimum(self._costs, self._prior), self._costs)

    def restart(self) -> None:
        """The next bearing does not continue the last one's path."""
        self._states: np.ndarray | None = None
        self._covariances = np.tile(np.diag([1e-5, 1.0, 1.0]), (len(self._noises), 1, 1))

    def weigh(self, elapsed: float, error: float, turns: np.ndarray) -> bool:
        """`turns` is all turning that was commanded until each of DELAYS ago. False at a jump."""
        misfits = self._filter(elapsed, np.r_[error, _SMEARS @ turns])
        if misfits is None:
            return False
        costs = self._costs + misfits
        costs += (self._prior - self._costs) * (1 - np.exp(-elapsed / _MEMORY))
        costs -= costs.min()
        self._costs = np.minimum(costs, costs.min(axis=0).clip(max=_RULED_OUT) + _CHANGE_OF_MANNER)
        noise = self._noises[costs.min(axis=(1, 2)).argmin()]
        self.noise += (noise - self.noise) * min(elapsed, 1)
        return True

    def _filter(self, t: float, measured: np.ndarray) -> np.ndarray | None:
        if self._states is None:
            self._states = np.zeros((len(self._noises), 3, len(measured)))
            self._states[:, 0] = measured
            return None
        motion = np.array([[1, t, t * t / 2], [0, 1, t], [0, 0, 1]])
        powers = 5 - np.add.outer(range(3), range(3))
        drift = t**powers / powers / np.outer([2, 1, 1], [2, 1, 1])
        self._states = motion @ self._states
        spread = motion @ self._covariances @ motion.T + self._jerks[:, None, None] * drift

        variances = spread[:, 0, 0] + self._noises**2 + (_JITTER * self._states[0, 1, 0]) ** 2
        surprises = measured - self._states[:, 0]
        scaled = surprises / np.sqrt(variances)[:, None]
        # Turning that only answers the noise would seem to explain it.
        scaled[:, 1:] *= np.abs(surprises[1, 1:]).max() > self.noise
        squares = (scaled[:, :1, None] + STRENGTHS[:, None] * scaled[:, None, 1:]) ** 2
        if (squares.min(axis=(1, 2)) > np.minimum(_JUMP**2, _LEAP**2 / variances)).all():
            self._states[:, 0], self._covariances = measured, spread
            return None
        gains = spread[:, :, 0] / variances[:, None]
        self._states += gains[:, :, None] * surprises[:, None]
        self._covariances = spread - gains[:, :, None] * spread[:, None, 0]
        return (squares + np.log(variances)[:, None, None]) / 2
