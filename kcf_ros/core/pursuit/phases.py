"""Whether a place is reported."""

from __future__ import annotations

import enum


class Phase(enum.Enum):
    TRACKING = "reported, and learned from"
    COASTING = "followed as the best guess, but not believed"
    CONFIRMING = "believed on one frame, and reported if it is on the next"


def next_phase(phase: Phase, score: float, min_score: float) -> Phase:
    if score < min_score:
        return Phase.COASTING
    return Phase.CONFIRMING if phase is Phase.COASTING else Phase.TRACKING
