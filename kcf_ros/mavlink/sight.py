"""What the tracker sees, as far as its topics tell."""

from __future__ import annotations

from collections import deque
from typing import NamedTuple

from ..core.box import Box

# A tracker that was killed leaves its last state standing.
_SILENCE_SECONDS = 1.0


class Answer(NamedTuple):
    """The targets that are seen on one frame, by id."""

    arrival: float
    stamp: int
    boxes: dict[str, Box]


class Sight:
    def __init__(self, video_delay: float) -> None:
        self.state = "idle"
        self.primary = ""  # The id under which the primary target was last seen.
        self.image_size: tuple[int, int] | None = None
        self._video_delay = video_delay
        self._answers: deque[Answer] = deque()

    def set_state(self, state: str) -> None:
        self.state = state
        # With no_input comes an empty answer whose stamp is no frame's. Either may arrive first.
        if state == "no_input" and self._answers and not self._answers[-1].boxes:
            self._answers.pop()

    def add(self, answer: Answer) -> None:
        if self.state == "no_input":
            return
        self._answers.append(answer)
        while answer.arrival - self._answers[0].arrival > self._video_delay + _SILENCE_SECONDS:
            self._answers.popleft()

    def is_live(self, now: float) -> bool:
        fresh = bool(self._answers) and now - self._answers[-1].arrival < _SILENCE_SECONDS
        return fresh and self.state != "no_input"

    def has_target(self, now: float) -> bool:
        return self.is_live(now) and self.state in ("tracking", "searching")

    def box(self, now: float) -> Box | None:
        """The primary target's, if it is seen."""
        seen = self.is_live(now) and self.state == "tracking"
        return self._answers[-1].boxes.get(self.primary) if seen else None

    def stamp_on_screen(self, now: float) -> int:
        """Of the frame that the operator is looking at. The tracker must be live."""
        if not self._video_delay:
            return 0  # The newest, which the tracker always has.
        seen_at = now - self._video_delay
        return min(self._answers, key=lambda answer: abs(seen_at - answer.arrival)).stamp
