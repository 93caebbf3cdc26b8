"""Rates as position goals that are never far from the joint, so that it halts without new ones."""

from __future__ import annotations

import math

from .odometer import FEEDBACK_TIMEOUT, History

HORIZON = 0.1  # seconds of motion that a goal may hold
_LEAD = 0.25  # radians by which the goal may run ahead of the joint


class Joint:
    def __init__(self) -> None:
        self.goal = self.position = math.nan
        self._measured = self._moved = -math.inf
        self._rate, self._goals = 0.0, History()

    def measure(self, now: float, position: float, age: float = 0.0) -> None:
        """A late position is moved on as the goal has moved since, and a wrapped one unwrapped."""
        if not math.isfinite(position):
            return
        position += float(self._goals.at(now) - self._goals.at(now - age))
        if self.is_known(now):
            position = self.position + math.remainder(position - self.position, math.tau)
        self._measured, self.position = now, position

    def is_known(self, now: float) -> bool:
        return now - self._measured < FEEDBACK_TIMEOUT

    def advance(self, now: float, low: float, high: float) -> tuple[float, float]:
        """Move the goal on. Returns the lowest and highest rate that keep it within the limits."""
        if now - self._moved > FEEDBACK_TIMEOUT:
            # Something else may have moved the joint meanwhile.
            self.goal, self._rate = self.position, 0.0
        goal = self.goal + self._rate * min(now - self._moved, HORIZON)
        goal = min(max(goal, self.position - _LEAD), self.position + _LEAD)
        step, self.goal = goal - self.goal, goal
        self._moved = now
        self._goals.add(now, self._goals.at(now) + step)
        # From outside the limits the way back is open, and there is no jump.
        return min((low - self.goal) / HORIZON, 0), max((high - self.goal) / HORIZON, 0)

    def turn(self, rate: float) -> float:
        """Returns where that leads within HORIZON."""
        self._rate = rate
        return self.goal + rate * HORIZON

    def relax(self) -> None:
        """Stop pushing a joint that does not follow."""
        if abs(self.goal - self.position) > _LEAD / 5:
            self.goal = self.position
