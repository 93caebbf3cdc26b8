"""Bearings in, rates of pan and tilt out, and no motion without sight."""

from __future__ import annotations

import math
from collections.abc import Sequence

from .axis import Axis
from .guard import Guard, Head
from .models import LONGEST_DELAY
from .settings import FollowSettings

# Bounds on the rate of an axis.
FREE, HELD = (-math.inf, math.inf), (0.0, 0.0)

_STILL = 0.005  # radians; a bearing that changes less may be the same picture's
_REMEMBER = 0.5  # seconds beyond the time-out for which the target's speed is kept
_CAUSES = {
    Head.REVERSED: "it turns the wrong way. Set reverse_{axis} to {other}",
    Head.TOO_LATE: f"the bearings are more than {LONGEST_DELAY:g} s late, too late to steer by",
    Head.STUCK: "turning has no effect. It is stuck or far slower than max_rate, the camera "
    f"repeats one picture, or the bearings are more than {LONGEST_DELAY:g} s late",
}


class Follower:
    """Angles are radians of pan and tilt, and `now` is seconds on any steady clock."""

    def __init__(self, settings: FollowSettings) -> None:
        self.settings = settings
        self.errors = 0.0, 0.0
        self._axes = {"pan": Axis(), "tilt": Axis()}
        self._seen = -math.inf
        self._stamp: float | None = None

    @property
    def problems(self) -> dict[str, str]:
        """Why an axis has given up, by its name."""
        return {
            name: f"The {name} is stopped: "
            + _CAUSES[fault].format(axis=name, other=str(self._sign(name) > 0).lower())
            for name, axis in self._axes.items()
            if (fault := axis.guard.fault)
        }

    def configure(self, settings: FollowSettings) -> None:
        """An axis that has given up tries again."""
        for name, axis in self._axes.items():
            wiring = "drive", f"reverse_{name}", f"{name}_joint"
            changed = any(getattr(settings, key) != getattr(self.settings, key) for key in wiring)
            if changed or axis.guard.fault:
                self._axes[name] = Axis()
        self.settings = settings

    def sees(self, now: float) -> bool:
        return now - self._seen < self.settings.timeout

    def see(self, now: float, pan_error: float, tilt_error: float, stamp: float = 0) -> None:
        """The target is this far off centre. The stamp only tells one frame from another."""
        errors = pan_error, tilt_error
        # Some cameras never change their stamp, so a repeated frame must also look the same.
        repeated = stamp == self._stamp and math.dist(errors, self.errors) <= _STILL * bool(stamp)
        if repeated or not all(map(math.isfinite, errors)):
            return
        for axis, error in zip(self._axes.values(), errors, strict=True):
            if now - self._seen > self.settings.timeout + _REMEMBER:
                axis.forget()
            axis.see(now, error)
        self._seen, self._stamp, self.errors = now, stamp, errors

    def stop(self) -> None:
        """Forget the target; the rates are zero until the next one is seen."""
        self._seen = -math.inf
        for axis in self._axes.values():
            if axis.guard.fault is Head.STUCK:
                axis.guard = Guard()

    def command(
        self, now: float, bounds: Sequence[tuple[float, float]] = (FREE, FREE)
    ) -> tuple[float, float]:
        """The rates of pan and tilt, each within its lowest and highest, which enclose zero.

        The head must be sent every one: the law counts on them.
        """
        limit, rates = self.settings.max_rate * self.sees(now), []
        for (name, axis), ends in zip(self._axes.items(), bounds, strict=True):
            sign = self._sign(name)
            low, high = sorted(min(max(sign * end, -limit), limit) for end in ends)
            # Adding zero keeps a negative zero off the wire.
            rates.append(sign * axis.command(now, self.settings, low, high) + 0.0)
        return rates[0], rates[1]

    def _sign(self, name: str) -> int:
        return -1 if getattr(self.settings, f"reverse_{name}") else 1
