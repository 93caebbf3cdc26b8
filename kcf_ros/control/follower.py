"""Bearings in, rates of pan and tilt out, and no motion without sight."""

from __future__ import annotations

import dataclasses
import math

from ..core.settings import check_fields, setting
from .axis import STILL, Axis


@dataclasses.dataclass(frozen=True)
class FollowSettings:
    gain: float = setting(4.0, "Rate for each radian still to be turned, in 1/s.", 0, 100)
    max_rate: float = setting(1.0, "Limit on each rate, in rad/s.", 0, 100)
    timeout: float = setting(0.25, "Seconds without a new bearing before it stops.", 0.02, 10)
    frame_id: str = setting("camera_link", "The command's frame: x forward, y left, z up.")

    def __post_init__(self) -> None:
        check_fields(self)


class Follower:
    """Angles are radians of pan and tilt, and `now` is seconds on any steady clock."""

    def __init__(self, settings: FollowSettings) -> None:
        self._timeout = settings.timeout
        self._axes = [Axis(settings.gain, settings.max_rate) for _ in ("pan", "tilt")]
        self._seen = -math.inf
        self._stamp: float | None = None
        self._errors = 0.0, 0.0

    def see(self, now: float, pan_error: float, tilt_error: float, stamp: float = 0) -> None:
        """The target is this far off centre. The stamp only tells one frame from another."""
        errors = pan_error, tilt_error
        # Some cameras never change their stamp, so a repeated frame must also look the same.
        repeated = stamp == self._stamp and math.dist(errors, self._errors) <= STILL * bool(stamp)
        if repeated or not all(map(math.isfinite, errors)):
            return
        if now - self._seen > self._timeout:
            self.stop()
        self._seen, self._stamp, self._errors = now, stamp, errors
        for axis, error in zip(self._axes, errors, strict=True):
            axis.see(now, error)

    def stop(self) -> None:
        """Forget the target; the rates are zero until the next one is seen."""
        for axis in self._axes:
            axis.forget()

    def command(self, now: float) -> tuple[float, float]:
        """The rates of pan and tilt. The head must be sent every one: the law counts on them."""
        if now - self._seen >= self._timeout:
            self.stop()
        pan, tilt = self._axes
        return pan.command(now), tilt.command(now)
