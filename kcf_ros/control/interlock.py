"""Whether the follower may move the robot."""

from __future__ import annotations

import math

_BUTTON_TIMEOUT = 0.5  # seconds; a joystick repeats itself, so silence is a lost link


class Interlock:
    def __init__(self) -> None:
        self._enabled = True
        # A track may be older than this follower, and then no one expects the robot to start.
        self._inherited = True
        self._released_at = -math.inf

    def enable(self, enabled: bool) -> None:
        self._enabled = enabled
        self._inherited &= not enabled

    def start_afresh(self) -> None:
        """Whatever is tracked from now on was chosen while this follower ran."""
        self._inherited = False

    def press(self, now: float, held: bool) -> None:
        """The dead man's switch."""
        self._released_at = now + _BUTTON_TIMEOUT * held

    def why_paused(self, now: float, has_deadman: bool) -> str:
        """Empty if it may move."""
        if not self._enabled:
            return "Paused by ~/enable"
        if self._inherited:
            return "Waits for ~/enable or a new choice, since the track may be older than this node"
        if has_deadman and now >= self._released_at:
            return "Paused until deadman_button is held"
        return ""
