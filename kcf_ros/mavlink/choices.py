"""Pass an operator's choice to the tracker, in its pixels and on the frame that they saw."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from pymavlink.dialects.v20 import common as mav

from ..core.box import Box, checked_box
from .sight import Sight


class Tracker(Protocol):
    """The tracker's inputs. A stamp of zero is the newest frame.

    Each `ticket` comes back with the outcome, in a later call of `Bridge.hear_outcome`.
    """

    def click(self, x: float, y: float, stamp: int, ticket: str) -> None: ...
    def choose(self, box: Box, stamp: int, ticket: str) -> None: ...
    def stop(self, ticket: str) -> None: ...
    def drop(self, id: str) -> None: ...


class Refusal(Exception):
    """A MAV_RESULT, and a reason for the operator."""


def track_point(
    tracker: Tracker, sight: Sight, shares: Sequence[float], ticket: str, now: float
) -> None:
    width, height = _image_size(sight, shares, now)
    # A share of 1 is the far edge of the last pixel, which is no longer in the frame.
    x, y = min(shares[0] * width, width - 0.5), min(shares[1] * height, height - 0.5)
    tracker.click(x, y, sight.stamp_on_screen(now), ticket)


def track_rectangle(
    tracker: Tracker, sight: Sight, shares: Sequence[float], ticket: str, now: float
) -> None:
    width, height = _image_size(sight, shares, now)
    (left, right), (top, bottom) = sorted(shares[0::2]), sorted(shares[1::2])
    drawn = left * width, top * height, (right - left) * width, (bottom - top) * height
    try:
        box = checked_box(drawn, width, height)
    except ValueError:
        raise Refusal(mav.MAV_RESULT_DENIED, "The box is too small to track") from None
    tracker.choose(box, sight.stamp_on_screen(now), ticket)


def _image_size(sight: Sight, shares: Sequence[float], now: float) -> tuple[int, int]:
    """Or a refusal, if these shares name no place in a picture."""
    if not all(0 <= share <= 1 for share in shares):
        raise Refusal(mav.MAV_RESULT_DENIED, "The choice is outside the picture")
    if not (sight.is_live(now) and sight.image_size):
        raise Refusal(mav.MAV_RESULT_TEMPORARILY_REJECTED, "The tracker has no video")
    return sight.image_size
