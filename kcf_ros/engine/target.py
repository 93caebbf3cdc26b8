"""One object that is followed, under one id."""

from __future__ import annotations

import dataclasses
import enum

from ..core.box import Box
from .motion import Motion
from .ranging import Range
from .track import Track


class Chooser(enum.Enum):
    PERSON = "a person"
    DETECTOR = "the detector"


class Phase(enum.Enum):
    # Started on an old frame, and not yet at the newest.
    STARTING = "starting"
    TRACKING = "tracking"
    SEARCHING = "searching"
    LOST = "lost"


@dataclasses.dataclass(eq=False)
class Target:
    id: str
    class_id: str
    chosen_by: Chooser
    track: Track
    phase: Phase = Phase.STARTING
    # A track from a detection, which takes over once it has caught up.
    correction: Track | None = None
    # When the detector last agreed with it.
    detected_at: float | None = None
    # Where the detector last had objects that were in view together with it, and so are not it.
    bystanders: list[Box] = dataclasses.field(default_factory=list)
    range: Range = dataclasses.field(default_factory=Range)
    motion: Motion = dataclasses.field(default_factory=Motion)

    @property
    def holds_place(self) -> bool:
        """Against the detector. Only a person gives a chosen target's place to another."""
        return self.chosen_by is Chooser.PERSON or self.phase is not Phase.LOST

    def follow_track(self) -> None:
        self.phase = Phase.TRACKING if self.track.estimate.visible else Phase.SEARCHING
