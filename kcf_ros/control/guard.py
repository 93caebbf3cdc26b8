"""When turning does not help: pause, see what the pause shows, and else give up."""

from __future__ import annotations

import enum
import math

import numpy as np

from .models import DELAYS, IN_TIME, STRENGTHS, SURE, UNUSUAL
from .response import Response
from .watchdog import Watchdog


class Head(enum.Enum):
    OBEYS = enum.auto()
    STUCK = enum.auto()
    REVERSED = enum.auto()
    TOO_LATE = enum.auto()


_MODELS = {
    Head.OBEYS: np.outer(STRENGTHS > 0, IN_TIME),
    Head.STUCK: np.outer(STRENGTHS == 0, IN_TIME),
    Head.REVERSED: np.outer(STRENGTHS < 0, IN_TIME),
    Head.TOO_LATE: np.outer(STRENGTHS > 0, ~IN_TIME),
}
# Turning that may show no effect: before the head's direction is known, after, and on a retry.
_FIRST_BUDGET, _BUDGET, _RETRY_BUDGET = map(math.radians, (20, 37, 10))
# Seconds of a pause: until a usual head has answered it, and until any delay could have.
_USUAL_WAIT, _LONGEST_WAIT = 0.6, DELAYS[-1] + 0.3
# The lead that ends a pause: more than a usual head has without evidence, and later any clear one.
_EARLY_LEAD, _CLEAR_LEAD = UNUSUAL + 0.5, UNUSUAL / 2
_HELD = math.radians(6)  # within this a target is held, even while the error grows
_FORGIVING = 20.0  # seconds without a pause that undo one failure


class Guard:
    """A sudden stop is the clearest test of a head, so each fault begins as a pause."""

    def __init__(self) -> None:
        self.fault: Head | None = None
        self.watchdog = Watchdog(_FIRST_BUDGET)
        self._paused = self._failures = 0.0
        # The error: when this budget began to be spent, at the last failure, and now.
        self._began_at = self._failed_at = self._error = 0.0
        # The bearings speak against an obedient head; and the present pause has had a bearing.
        self.suspicious = self._testing = False
        self._suspect = Head.STUCK

    def spend(self, elapsed: float, rate: float) -> None:
        """A pause ends without bearings too, since a reversed head may have lost the target."""
        self.watchdog.spend(elapsed, rate)
        self._paused = self._paused + elapsed if self.watchdog.exhausted else 0.0
        if self._paused > _LONGEST_WAIT and not self.fault:
            self.fault, self._failed_at = self._suspect, self._error
            self._failures += 1

    def judge(self, elapsed: float, error: float, response: Response) -> None:
        watchdog, evidence, table = self.watchdog, response.evidence, response.evidence.costs
        costs = {head: table[models].min() for head, models in _MODELS.items()}
        # By how much an obedient head explains the bearings better than any other.
        lead = -costs.pop(Head.OBEYS) + min(costs.values())
        # Noise can favour any fault a little. A stuck head is the one that gets another try.
        grown = abs(error) > self._began_at + watchdog.budget / 2
        handicaps = {Head.STUCK: 0, Head.REVERSED: 0 if grown else SURE, Head.TOO_LATE: UNUSUAL}
        likeliest = min(costs, key=lambda head: costs[head] + handicaps[head])
        self.suspicious = lead < -_CLEAR_LEAD

        growth = watchdog.growth(elapsed, error, still=3 * evidence.noise)
        if abs(watchdog.spent) < _RETRY_BUDGET / 2:
            self._began_at = abs(error)
        self._error = error
        if not watchdog.exhausted:
            self._suspect = Head.STUCK
        elif self.suspicious or grown:
            self._suspect = likeliest
        closing = growth < 0 and lead > _CLEAR_LEAD
        # A head that is far slower than it is told looks stuck, but it gets nearer.
        crawling = growth < 0 and costs[Head.STUCK] < _CLEAR_LEAD and abs(error) < self._began_at

        if self.fault:
            self._retry(error)
        elif not watchdog.exhausted:
            self._failures = max(self._failures - elapsed / _FORGIVING, 0)
            # A reversed head would have added all its turning to the error.
            outrun = abs(watchdog.total) > _RETRY_BUDGET + abs(error) and not self._failures
            if (closing and outrun) or (response.sure and lead > SURE):
                watchdog.budget = _BUDGET
            held = growth and abs(error) < _HELD and watchdog.budget == _BUDGET and lead > -SURE
            if response.too_late and likeliest is Head.TOO_LATE and lead < -SURE:
                watchdog.spent = watchdog.budget
            elif closing or crawling or held:
                watchdog.spent = 0.0
        elif (closing or crawling) and self._paused < _USUAL_WAIT:
            watchdog.spent = 0.0
        elif not self._testing:
            evidence.reconsider(~_MODELS[Head.OBEYS])
        elif growth and lead > (_EARLY_LEAD if self._paused < _USUAL_WAIT else _CLEAR_LEAD):
            watchdog.spent, watchdog.budget = 0.0, _BUDGET
        self._testing = watchdog.exhausted

    def _retry(self, error: float) -> None:
        """Once when the target has moved, and once more when it is on the other side."""
        away = abs(error - self._failed_at)
        crossed = error * self._failed_at < 0 and away > _RETRY_BUDGET / 3
        tries = 3 if crossed else 2 if away > _RETRY_BUDGET else 1
        if self.fault is Head.STUCK and math.ceil(self._failures) < tries:
            self.fault, self.watchdog.budget, self.watchdog.spent = None, _RETRY_BUDGET, 0.0
