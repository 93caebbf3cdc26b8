"""The fault monitor of one axis: a budget for motion that does not show as it should."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

from .response import LIKELY, LONGEST_DELAY, SURE, Response

_SMOOTHING = 0.1  # seconds
_RETRIES = 2
_PASSING = 1.0  # the log-likelihood ratio by which a robot passes a test
# A reversed robot adds all its motion to the error. One that adds under this share is not reversed.
_OUTRUN = 0.6


class Fault(enum.Enum):
    NO_EFFECT = enum.auto()
    REVERSED = enum.auto()
    TOO_LATE = enum.auto()


class Limits(NamedTuple):
    """In radians or metres."""

    # The motion that may go without a sign of working: at first, after a fault, and while a robot
    # keeps up with its target, or holds the error within `held`.
    budget: float
    retry: float
    holding: float
    held: float
    # Changes of the error: the least that shows a live picture, and the least that is progress.
    live: float
    progress: float


class FaultMonitor:
    """Motion spends the budget, and a sign that it works renews it.

    When the budget runs out the axis stops. A stop is the clearest test of a robot, since the
    target did not prompt it. So that is a fault only if the stop does not show either.
    """

    def __init__(self, limits: Limits, response: Response) -> None:
        self.is_proven = self._is_moving = False
        # A frozen picture looks like a target that is held perfectly. So while nothing changes the
        # robot falls behind by this much, or catches up again, which a live picture shows.
        self.lag = self._lag_step = 0.0
        self._limits, self._response, self._retries = limits, response, _RETRIES
        self._error = math.nan  # smoothed
        self._gained = 0.0  # progress, and a budget for each test that was passed
        self._renew()

    def _renew(self) -> None:
        self.fault: Fault | None = None
        self._stopped_for: float | None = None  # infinite once it has given up
        # What is spent has a sign, so that noise adds up to nothing.
        self._spent = self._progress = 0.0
        self._lag_steps, self._is_retest = 0, False
        self._anchor = self._lowest = self._highest = self._error

    @property
    def is_stopped(self) -> bool:
        return self._stopped_for is not None

    @property
    def may_be_frozen(self) -> bool:
        return bool(self._lag_steps) and self._highest - self._lowest < self._limits.live

    def allows(self, sees: bool) -> bool:
        """A test does not hold up a search."""
        return not self.is_stopped or not (sees or self.fault)

    def spend(self, elapsed: float, motion: float, is_moving: bool) -> None:
        """While the target is seen. `is_moving` is true if a jam is ruled out, or harmless."""
        limits, response, self._is_moving = self._limits, self._response, is_moving
        if self._stopped_for is not None:
            self._stopped_for += elapsed
            if 2 * LONGEST_DELAY < self._stopped_for < math.inf:
                self._fail_test()
            return
        self._spent += motion
        keeps_up = abs(self._error - self._anchor) < abs(self._spent) / 4 and response.obeys_now > 0
        budget = limits.holding if self.is_proven and (self._holds or keeps_up) else limits.budget
        if self._holds and abs(self._spent) > (self._lag_steps + 0.5) * budget * 0.3:
            if not self._lag_steps:
                self._lag_step = math.copysign(limits.progress * 2 / 3, -self.lag or motion)
            self._lag_steps += 1
            self.lag += self._lag_step
        if is_moving and response.obeys_now > -LIKELY:
            self._progress += _OUTRUN * abs(motion)
        if abs(self._spent) >= budget:
            self._stopped_for, self._lowest, self._highest = 0.0, self._error, self._error
            response.begin_test()

    def miss(self) -> None:
        """A test cannot end without sight. But a reversed robot is likely to lose its target."""
        if self.is_stopped and not (self.fault or self.is_proven) and self._response.opposes > 0:
            self.fail(Fault.REVERSED)

    def see(self, elapsed: float, error: float) -> None:
        """`elapsed` is zero for the first error of a target."""
        if not elapsed:
            self._error = self._anchor = self._lowest = self._highest = error
            if not self.fault:
                self._renew()
        before = self._error
        self._error += (error - before) * (1 - math.exp(-elapsed / _SMOOTHING))
        self._progress = max(self._progress + abs(before) - abs(self._error), 0)
        self._lowest = min(self._lowest, self._error)
        self._highest = max(self._highest, self._error)
        if self._response.is_late > SURE:
            self.fail(Fault.TOO_LATE)
        elif self._stopped_for == math.inf:
            # Whatever held the robot may have let go.
            if abs(self._error - self._anchor) > self._limits.budget / 2:
                self._retry()
        elif self.is_stopped and min(self._response.opposes, -self._response.obeys_now) > SURE:
            self._fail_test()
        else:
            self._judge()

    def fail(self, fault: Fault) -> None:
        self.fault, self._stopped_for, self._anchor = fault, math.inf, self._error
        self.is_proven, self._gained = False, 0.0
        self._retries *= fault is not Fault.REVERSED

    @property
    def _holds(self) -> bool:
        if self.is_proven:
            return abs(self._error) < self._limits.held
        is_doubted = self.fault or self._is_retest or self._response.is_suspect
        return abs(self._error) < min(self._limits.held, abs(self._spent) / 3) and not is_doubted

    def _judge(self) -> None:
        """Motion shows in the regression, or closes the error, or holds a target that moves."""
        limits, response = self._limits, self._response
        evidence = min(response.obeys, response.obeys_now)
        if self._stopped_for is None:
            is_new = not (self.is_proven or self.fault) and abs(self._spent) > limits.budget / 2
            evidence = response.obeys if is_new else evidence
            shows = evidence > (_PASSING if is_new else SURE)
        else:
            # Once any delay has passed, a test is decided by the sign alone.
            is_over = self._stopped_for > LONGEST_DELAY and not response.is_suspect
            shows = response.obeys_now > (0 if is_over else _PASSING)
        # A target may come nearer by itself. But a head that is far too slow gains on it too.
        noise = 3 * response.deviation
        least = max(limits.progress, noise)
        closes = self._progress > least and not response.is_suspect
        closes |= abs(self._error) < abs(self._anchor) - least
        closes &= (self._stopped_for or 0) < LONGEST_DELAY and not self.fault
        change = self._highest - self._lowest
        holds = self._holds and (self.is_proven or change > max(2 * limits.live, noise))
        holds |= self.is_proven and self._is_moving and change > limits.held / 2
        # One test may have been passed by chance.
        self.is_proven &= response.opposes < LIKELY or self._gained >= 2 * limits.budget
        if change < limits.live or not (shows or closes or holds):
            return
        if shows or closes:
            self.lag = 0.0
            self._gained += limits.budget if shows and self.is_stopped else self._progress
            self.is_proven |= self._gained >= 2 * limits.budget
            self.is_proven |= evidence > _PASSING / 2 or (closes and response.obeys_now > 0)
        if evidence > SURE:
            self._retries = _RETRIES
        self._renew()

    def _fail_test(self) -> None:
        response, was_proven, retries = self._response, self.is_proven, self._retries
        # A target that halts with the robot spoils a test, but hardly two.
        is_decided = was_proven or response.is_suspect or self.fault or self._is_retest
        is_decided = is_decided or self._highest - self._lowest < 2 * self._limits.live
        # Wiring does not change by itself, so a robot that has obeyed is not reversed.
        has_grown = abs(self._error) > abs(self._anchor) + self._limits.progress
        is_reversed = response.opposes > (0 if has_grown else SURE) and not was_proven
        self.fail(Fault.REVERSED if is_reversed else Fault.NO_EFFECT)
        if retries and not is_decided:
            self.fault, self._is_retest, self._retries = None, True, retries
            self._retry()

    def _retry(self) -> None:
        if self._retries:
            limits, self._retries, self._stopped_for = self._limits, self._retries - 1, None
            self._spent = math.copysign(limits.budget - limits.retry, self._error)
            self._response.begin_test()
