"""How late and how strongly turning shows in the bearings, learned from the loop itself.

A stamp gives only the least delay, since many cameras stamp a picture when it reaches the driver.
"""

from __future__ import annotations

import enum

import numpy as np

from .models import DELAYS, ENDS, IN_TIME, STARTS, STRENGTHS, SURE, UNUSUAL, USUAL_DELAY, Evidence

# A target that may be calm lets a gentle command show. But then some wrong strength is found to
# cancel a walker's sway, so the strength is learned with a target that is always lively.
_ANY_TARGET = (0.0007, 0.3), (0.003, 0.3), (0.0015, 10.0), (0.005, 10.0), (0.004, 1000.0)
_LIVELY_TARGET = (0.0007, 5.0), (0.002, 5.0), (0.006, 5.0), (0.004, 2000.0)
_PLAUSIBLE = 3.0
_NARROWING = 0.4, 1.0  # how fast each end of the range may close in, in seconds a second
CLEAR_LEAD = UNUSUAL / 2


class Fault(enum.Enum):
    STUCK = enum.auto()
    REVERSED = enum.auto()
    TOO_LATE = enum.auto()


OBEYING = np.outer(STRENGTHS > 0, IN_TIME)
_FAULTY = {
    Fault.STUCK: np.outer(STRENGTHS == 0, IN_TIME),
    Fault.REVERSED: np.outer(STRENGTHS < 0, IN_TIME),
    Fault.TOO_LATE: np.outer(STRENGTHS > 0, ~IN_TIME),
}


class Response:
    def __init__(self) -> None:
        self.strength, self.shortest, self.longest = 1.0, 0.0, USUAL_DELAY
        self.stamped_delay = 0.0
        # That the head is sure to turn the right way sooner or later, and that later fits best.
        self.sure = self.too_late = False
        self.evidence, self._cautious = Evidence(_ANY_TARGET), Evidence(_LIVELY_TARGET)
        # Of each fault's best model, and by how much an obedient head does better than them all.
        self.costs, self.lead = dict.fromkeys(Fault, UNUSUAL), UNUSUAL
        self._usual_delay = USUAL_DELAY

    @property
    def plausible(self) -> np.ndarray:
        """A mask over DELAYS."""
        return (self.shortest <= DELAYS) & (self.longest >= DELAYS)

    @property
    def suspicious(self) -> bool:
        """The bearings speak against an obedient head."""
        return self.lead < -CLEAR_LEAD

    def restart(self) -> None:
        self.evidence.restart()
        self._cautious.restart()

    def weigh(self, elapsed: float, error: float, turns: np.ndarray) -> None:
        longest = max(self._usual_delay, self.stamped_delay + 0.15)
        for evidence in self.evidence, self._cautious:
            evidence.expect(self.strength, self.stamped_delay, longest)
        if not self.evidence.weigh(elapsed, error, turns):
            # The turn that follows a jump must not be a bold one.
            self.evidence.reconsider(STRENGTHS[:, None] > 0)
        self._cautious.weigh(elapsed, error, turns)
        costs = self._cautious.costs
        self.sure = costs[STRENGTHS <= 0].min() > SURE
        self.too_late = costs[:, IN_TIME].min() > 0
        if self.sure:
            row, timing = divmod(int(costs.argmin()), len(ENDS))
            self.strength = float(STRENGTHS[row])
            self._usual_delay = max(USUAL_DELAY, ENDS[timing] + 0.05)

        table = self.evidence.costs
        self.costs = {fault: float(table[models].min()) for fault, models in _FAULTY.items()}
        self.lead = min(self.costs.values()) - float(table[OBEYING].min())
        (costs,) = table[self.strength == STRENGTHS]
        fitting = IN_TIME & (costs <= costs[IN_TIME].min() + _PLAUSIBLE)
        # Doubt counts at once, and trust comes slowly.
        self.shortest = min(STARTS[fitting].min(), self.shortest + _NARROWING[0] * elapsed)
        self.longest = max(ENDS[fitting].max(), self.longest - _NARROWING[1] * elapsed)
