"""Between keyframes, a calm track needs only its filter.

A keyframe is one that is scored. After a confident one, the next frame or two keep its score, for
as long as the filter finds as good a peak where it is expected. Any other frame is a keyframe.
"""

from __future__ import annotations

from typing import NamedTuple

from ..filter.locator import Location
from ..frame import Size
from ..pose import Pose
from .appearance import Model
from .types import Status, TrackState

_CONFIDENT, _KEYFRAME_EVERY = 0.92, 0.09
# The share of the keyframe's peak, and the surprise in sides, within which it goes on.
_PEAK_KEPT, _SURPRISE = 0.85, 0.2
# Growth a second that the box would lag behind.
_GROWING = 0.4


class Calm(NamedTuple):
    """A keyframe's, with the velocity in the frame."""

    seconds: float
    pose: Pose
    velocity: complex
    location: Location

    def lasts_until(self, seconds: float) -> bool:
        return seconds - self.seconds < _KEYFRAME_EVERY

    def expected(self, seconds: float, size: Size) -> Pose:
        return self.pose.moved(self.velocity * (seconds - self.seconds)).kept_in(*size)

    def goes_on(self, location: Location) -> bool:
        kept, surprise = self.location, abs(location.pose.centre - location.window.centre)
        return (
            location.peak > _PEAK_KEPT * kept.peak
            and location.likelihood > _PEAK_KEPT * kept.likelihood
            and surprise < _SURPRISE * self.pose.side
        )


def calm(state: TrackState, before: TrackState, location: Location, model: Model) -> Calm | None:
    best = state.best
    if (
        state.status is Status.TRACKING
        and best.score >= _CONFIDENT
        and best.id == before.best.id
        and len(state.hypotheses) == 1
        and model.is_settled
        and best.pose.angle == before.best.pose.angle
        and abs(best.motion.growth) < _GROWING
        and abs(state.camera.gain - 1) < _GROWING * state.dt
    ):
        return Calm(state.seconds, best.pose, best.motion.velocity_in_frame, location)
    return None
