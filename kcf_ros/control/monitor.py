"""A head's fault monitor: when turning does not help, pause, and give up unless the pause shows."""

from __future__ import annotations

import enum
import math

from .axis import Axis
from .models import DELAYS, SURE, UNUSUAL
from .response import CLEAR_LEAD, OBEYING, Fault, Response
from .watchdog import Watchdog


class State(enum.Enum):
    UNPROVEN = enum.auto()  # the head has not yet been seen to obey
    PROVEN = enum.auto()
    PAUSED = enum.auto()  # a sudden stop is the clearest test of a head
    FAILED = enum.auto()
    RETRYING = enum.auto()


# The turning that may show no effect.
_BUDGETS = {
    State.UNPROVEN: math.radians(20),
    State.PROVEN: math.radians(37),
    State.RETRYING: math.radians(10),
}
_SMALL = math.radians(10)
# After this much, an error that grows as fast as ever is the sign of a jam.
_JAM_BUDGET, _UNCHECKED = math.radians(20), 0.8
# Seconds of a pause: until a usual head has answered it, and until any delay could have.
_USUAL_WAIT, _LONGEST_WAIT = 0.6, DELAYS[-1] + 0.3
# The lead that ends a pause early: more than a usual head has without evidence.
_EARLY_LEAD = UNUSUAL + 0.5
_HELD = math.radians(4)  # within this a target is held, even while the error grows
_FORGIVING = 20.0  # seconds without a pause that undo one failure


class FaultMonitor:
    def __init__(self) -> None:
        self.state = self._before_pause = State.UNPROVEN
        self._watchdog = Watchdog(_BUDGETS[self.state])
        self._paused = self._failures = 0.0
        # The error: when this budget began to be spent, at the last failure, and now.
        self._began_at = self._failed_at = self._error = 0.0
        # The rate at which it grows: now, and at most under this budget.
        self._drift = self._fastest = 0.0
        self._suspect = Fault.STUCK
        self._pause_is_new = self._has_obeyed = False

    @property
    def fault(self) -> Fault | None:
        return self._suspect if self.state is State.FAILED else None

    def allowed(self, rate: float, gain: float) -> float:
        return self._watchdog.allowed(rate, gain) if self.state in _BUDGETS else 0.0

    def spend(self, elapsed: float, rate: float) -> None:
        """A pause ends without bearings too, since a reversed head may have lost the target."""
        self._watchdog.spend(elapsed, rate)
        if self.state is State.PAUSED:
            self._paused += elapsed
            if self._paused > _LONGEST_WAIT:
                self.fail(self._suspect)
        elif self.state in _BUDGETS and self._watchdog.exhausted:
            self._pause()

    def fail(self, fault: Fault) -> None:
        if self.state is not State.FAILED:
            self.state, self._suspect, self._failed_at = State.FAILED, fault, self._error
            self._failures += 1

    def judge(self, elapsed: float, axis: Axis) -> None:
        error, response = axis.seen_error, axis.response
        growth = self._watchdog.growth(elapsed, error, still=3 * response.evidence.noise)
        self._error, self._drift = error, axis.drift * math.copysign(1, error)
        if abs(self._watchdog.spent) < _SMALL / 2:
            self._began_at, self._fastest = abs(error), 0.0
        self._fastest = max(self._fastest, self._drift)
        closing = growth < 0 and response.lead > CLEAR_LEAD
        # A head that is far slower than it is told looks stuck, but it gets nearer.
        crawling = response.costs[Fault.STUCK] < CLEAR_LEAD and abs(error) < self._began_at
        helping = closing or (growth < 0 and crawling)
        if self.state is State.FAILED:
            self._retry_if_moved()
        elif self.state is State.PAUSED:
            self._judge_pause(growth, helping, response)
        else:
            self._failures = max(self._failures - elapsed / _FORGIVING, 0)
            self._judge_turning(growth, closing, helping, response)

    def _judge_turning(
        self, growth: float, closing: bool, helping: bool, response: Response
    ) -> None:
        lead, error = response.lead, abs(self._error)
        # A reversed head would have added all its turning to the error.
        outrun = abs(self._watchdog.total) > _SMALL + error and not self._failures
        if (closing and outrun) or (response.sure and lead > SURE):
            self._enter(State.PROVEN)
        proven, likeliest = self.state is State.PROVEN, self._likeliest(response)
        late = response.too_late and likeliest is Fault.TOO_LATE
        spent = abs(self._watchdog.spent)
        jammed = spent > _JAM_BUDGET and error > _HELD and self._drift > _UNCHECKED * self._fastest
        if jammed or (late and lead < -SURE):
            self._pause()
        elif helping or (growth and proven and error < _HELD and lead > -SURE):
            self._watchdog.spent = 0.0

    def _judge_pause(self, growth: float, helping: bool, response: Response) -> None:
        if response.suspicious or self._has_grown():
            self._suspect = self._likeliest(response)
        early = self._paused < _USUAL_WAIT
        if helping and early:
            self._resume(self._before_pause)
        elif self._pause_is_new:
            response.evidence.reconsider(~OBEYING)
        elif growth and response.lead > (_EARLY_LEAD if early else CLEAR_LEAD):
            self._resume(State.PROVEN)
        self._pause_is_new = False

    def _retry_if_moved(self) -> None:
        """Once when the target has moved, and once more when it is on the other side."""
        away = abs(self._error - self._failed_at)
        crossed = self._error * self._failed_at < 0 and away > _SMALL / 3
        tries = 3 if crossed else 2 if away > _SMALL else 1
        if self._suspect is Fault.STUCK and math.ceil(self._failures) < tries:
            self._resume(State.RETRYING)

    def _has_grown(self) -> bool:
        return abs(self._error) > self._began_at + self._watchdog.budget / 2

    def _likeliest(self, response: Response) -> Fault:
        """Noise can favour any fault a little. A stuck head is the one that gets another try."""
        # Wiring does not change by itself, so a head that has obeyed is not reversed.
        reverse = math.inf if self._has_obeyed else 0 if self._has_grown() else SURE
        handicaps = {Fault.STUCK: 0, Fault.REVERSED: reverse, Fault.TOO_LATE: UNUSUAL}
        return min(Fault, key=lambda fault: response.costs[fault] + handicaps[fault])

    def _pause(self) -> None:
        self._before_pause, self.state, self._suspect = self.state, State.PAUSED, Fault.STUCK
        self._paused, self._pause_is_new = 0.0, True

    def _resume(self, state: State) -> None:
        self._enter(state)
        self._watchdog.spent = 0.0

    def _enter(self, state: State) -> None:
        self.state, self._watchdog.budget = state, _BUDGETS[state]
        self._has_obeyed |= state is State.PROVEN
