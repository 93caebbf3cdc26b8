"""One object that is followed, under one id."""

from __future__ import annotations

import dataclasses
import enum
import math

from .motion import Motion
from .ranging import Range
from .track import BufferedTrack


class Chooser(enum.Enum):
    OPERATOR = "the operator"
    DETECTOR = "the detector"


class Phase(enum.Enum):
    """The node's words for a track's status."""

    TRACKING = "tracking"
    SEARCHING = "searching"
    # Given up: without a re-identification model, its tracker no longer runs.
    LOST = "lost"


@dataclasses.dataclass(eq=False)
class Target:
    id: str
    given_class: str
    chosen_by: Chooser
    track: BufferedTrack
    # False if its box was guessed from a point or is a photo, and so may be of a part.
    box_is_whole: bool = True
    # When the detector last found it.
    detected_at: float = -math.inf
    range: Range = dataclasses.field(default_factory=Range)
    motion: Motion = dataclasses.field(default_factory=Motion)

    @property
    def holds_place(self) -> bool:
        """Against the detector. Only the operator gives a chosen target's place to another."""
        return self.chosen_by is Chooser.OPERATOR or self.phase is not Phase.LOST

    @property
    def phase(self) -> Phase:
        if self.track.is_lost:
            return Phase.LOST
        return Phase.TRACKING if self.track.estimate.visible else Phase.SEARCHING

    @property
    def class_id(self) -> str:
        """What the detector has called it most often, or else the operator."""
        labels = self.track.tracker.track.detector.labels
        return max(labels, key=labels.__getitem__) if labels else self.given_class
