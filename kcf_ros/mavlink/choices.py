"""Pass an operator's choice to the tracker, and tell from its outputs whether it took it."""

from __future__ import annotations

import uuid
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from pymavlink.dialects.v20 import common as mav

from ..core.box import Box, checked_box
from .sight import Sight


class Tracker(Protocol):
    """The tracker's inputs, in pixels. A stamp of zero is the newest frame."""

    def image_size(self) -> tuple[int, int] | None: ...
    def click(self, x: float, y: float, stamp: int) -> None: ...
    def choose(self, box: Box, stamp: int, id: str) -> None: ...
    def drop(self, id: str) -> None: ...
    def stop(self) -> Callable[[], bool]:
        """What it returns tells whether the tracker has answered."""


class Refusal(Exception):
    """A MAV_RESULT, and a reason of at most 50 characters for the operator."""


class Attempt(NamedTuple):
    succeeded: Callable[[float], bool]
    withdraw: Callable[[], None] = lambda: None


def track_point(tracker: Tracker, sight: Sight, shares: Sequence[float], now: float) -> Attempt:
    width, height = _image_size(tracker, sight, shares, now)
    # A share of 1 is the far edge of the last pixel, which is no longer in the frame.
    x, y = min(shares[0] * width, width - 0.5), min(shares[1] * height, height - 0.5)
    frame = sight.on_screen(now)
    tracker.click(x, y, frame.stamp)

    def following(now: float) -> tuple[bool, str | None]:
        return sight.has_target(now), sight.primary if sight.box(now) else None

    # A click carries no id. It shows as a change of target, unless it was on the target itself.
    before = following(now)
    box = frame.boxes.get(sight.primary)
    on_target = box is not None and 0 <= x - box.x <= box.width and 0 <= y - box.y <= box.height
    return Attempt(lambda now: sight.has_target(now) and (on_target or following(now) != before))


def track_rectangle(tracker: Tracker, sight: Sight, shares: Sequence[float], now: float) -> Attempt:
    width, height = _image_size(tracker, sight, shares, now)
    (left, right), (top, bottom) = sorted(shares[0::2]), sorted(shares[1::2])
    drawn = left * width, top * height, (right - left) * width, (bottom - top) * height
    try:
        box = checked_box(drawn, width, height)
    except ValueError:
        raise Refusal(mav.MAV_RESULT_DENIED, "The box is too small to track") from None
    id = f"mavlink-{uuid.uuid4().hex[:6]}"
    tracker.choose(box, sight.on_screen(now).stamp, id)
    # Once the operator has been told no, the box must not start the gimbal later.
    return Attempt(lambda _: sight.primary == id, lambda: tracker.drop(id))


def stop_tracking(tracker: Tracker) -> Attempt:
    answered = tracker.stop()
    return Attempt(lambda _: answered())


def _image_size(
    tracker: Tracker, sight: Sight, shares: Sequence[float], now: float
) -> tuple[int, int]:
    """Or a refusal, if these shares name no place in a picture."""
    if not all(0 <= share <= 1 for share in shares):
        raise Refusal(mav.MAV_RESULT_DENIED, "The choice is outside the picture")
    if not sight.is_live(now) or not (size := tracker.image_size()):
        raise Refusal(mav.MAV_RESULT_TEMPORARILY_REJECTED, "The tracker has no video")
    return size
