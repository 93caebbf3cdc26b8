"""One object that is followed, under one id."""

from __future__ import annotations

import dataclasses
import enum
import math

from ..core.frame import frame_size
from .belief import Belief, Filtered
from .history import HeldFrame
from .motion import Motion
from .ranging import Range
from .track import Track

# After so many seconds, nothing could tell a lost target from its twin.
_RECALL_SECONDS = 20.0


class Chooser(enum.Enum):
    OPERATOR = "the operator"
    DETECTOR = "the detector"


class Phase(enum.Enum):
    # Started on an old frame, and not yet at the newest.
    STARTING = "starting"
    TRACKING = "tracking"
    SEARCHING = "searching"
    # Given up or dropped: its tracker no longer runs.
    LOST = "lost"


@dataclasses.dataclass(eq=False)
class Target:
    id: str
    class_id: str
    chosen_by: Chooser
    track: Track
    belief: Belief
    phase: Phase = Phase.STARTING
    # False if its box was guessed from a point, and so may be of a part of the object.
    box_is_whole: bool = True
    # When the detector last found it, and when it was lost.
    detected_at: float = -math.inf
    lost_at: float = -math.inf
    # The belief's in the filter's box, and whether that has withdrawn the box.
    log_odds: float = 0.0
    refuted: bool = False
    range: Range = dataclasses.field(default_factory=Range)
    motion: Motion = dataclasses.field(default_factory=Motion)

    @property
    def holds_place(self) -> bool:
        """Against the detector. Only the operator gives a chosen target's place to another."""
        return self.chosen_by is Chooser.OPERATOR or self.phase is not Phase.LOST

    def is_remembered(self, now: float) -> bool:
        return self.phase is not Phase.LOST or now - self.lost_at < _RECALL_SECONDS

    def can_be_detected(self, held: HeldFrame, now: float) -> bool:
        """A frame that is older than what its belief has seen tells it nothing."""
        newer = held.seconds > self.belief.times.max()
        return newer and self.is_remembered(now) and frame_size(held.read()) == self.track.size

    def filtered(self, held: HeldFrame) -> Filtered | None:
        if self.phase is Phase.LOST or self.track.number < held.number:
            return None
        return self.track.filtered_at(held)
