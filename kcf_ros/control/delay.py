"""How long a command takes to show in the bearings, learned from the loop itself."""

from __future__ import annotations

import numpy as np

DELAYS = np.linspace(0, 1, 51)  # seconds; those considered

_USUAL = 0.47  # seconds; a longer delay must prove itself
_MEMORIES = np.array([[5.0], [1.5]])  # seconds: a delay changes seldom, a head jams at once
_TREND = 0.2  # seconds over which an acceleration counts as steady
_SMOOTH = 0.03  # rad/s; a smaller change of speed is the target's own, or noise
_JUMP = 0.3  # rad/s; a change that nothing explains better is a jump of the target
_MARGIN = 0.005  # radians of misfit that do not yet rule a model out
_NARROWING = 0.4, 1.0  # how fast each end of the range may close in, in seconds a second

# A model of the head is a mixture of delays: a single one, or one smeared by a sluggish motor.
_SLUGGISH = 0.25  # that motor's time constant, in seconds
_SMEARED = np.triu(np.exp((DELAYS[:, None] - DELAYS) / _SLUGGISH))
_MODELS = np.vstack([np.eye(len(DELAYS)), _SMEARED / _SMEARED.sum(axis=1, keepdims=True)])
_STARTS, _ENDS = np.r_[DELAYS, DELAYS], np.r_[DELAYS, DELAYS + 1.5 * _SLUGGISH]
_HANDICAPS = np.repeat([1, 1.6], len(DELAYS))  # Smearing shrinks every misfit.


class DelayRange:
    """Under a wrong model, each change of the command looks like a jerk of the target."""

    def __init__(self) -> None:
        self.shortest, self.longest = 0.0, _USUAL
        self.unanswered = False  # whether a stuck head fits best
        # A row for each memory; a column for each model, and a last one for a stuck head.
        self._misfits = np.zeros((2, len(_MODELS) + 1))
        self._trends = np.zeros(len(_MODELS) + 1)
        self._since_jump = np.inf

    @property
    def plausible(self) -> np.ndarray:
        """A mask over DELAYS."""
        return (self.shortest <= DELAYS) & (self.longest >= DELAYS)

    def weigh(self, speed_changes: np.ndarray, drift_change: float, elapsed: float) -> None:
        """Take the change of the target's speed under each delay, and of the error's own rate."""
        changes = np.append(_MODELS @ speed_changes, drift_change)
        # A jump can fit any delay by chance, and the turn that follows must not be a bold one.
        self._since_jump = 0.0 if np.abs(changes).min() > _JUMP else self._since_jump + elapsed
        if self._since_jump < 0.25:
            self._misfits[0] = 0
            self.shortest, self.longest = 0.0, max(self.longest, _USUAL)
            return
        # A steady acceleration is the target's own, and would favour whichever delay shrinks it.
        self._trends += (changes - self._trends) * (1 - np.exp(-elapsed / _TREND))
        self._misfits *= np.exp(-elapsed / _MEMORIES)
        self._misfits += elapsed * np.maximum(np.abs(changes - self._trends) - _SMOOTH, 0)
        lasting, recent = self._misfits
        prompt, sluggish, stuck = (part.min() for part in np.split(recent, [len(DELAYS), -1]))
        self.unanswered = 2 * stuck + _MARGIN < prompt and stuck < 1.2 * sluggish
        if self.unanswered:
            lasting[:] = 0  # A stuck head tells nothing of the delay.

        misfits = lasting[:-1] * _HANDICAPS + 1.6 * _MARGIN * (_ENDS > _USUAL)
        fitting = misfits <= 1.2 * misfits.min() + _MARGIN
        # Doubt counts at once, and trust comes slowly.
        self.shortest = min(_STARTS[fitting].min(), self.shortest + _NARROWING[0] * elapsed)
        self.longest = max(_ENDS[fitting].max(), self.longest - _NARROWING[1] * elapsed)
