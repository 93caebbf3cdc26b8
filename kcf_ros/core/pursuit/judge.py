"""One place on one frame: locate, weigh the cues, and name its phase. It changes nothing."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ..box import Box
from ..filter.appearance import Memory
from ..filter.locator import Location, Locator
from ..frame import Frame
from .adviser import OPINION, Adviser
from .cues import CUES, Evidence, measure, resemblance
from .history import CONTEXT, History
from .light import Light
from .opinion import Opinion
from .phases import Phase, next_phase
from .score import ScoreModel

# What the score is made of, with signs as in `CUES`.
INPUTS = {
    **CUES,
    **{f"{cue}_{part}": sign for part in ("change", "trend") for cue, sign in CUES.items()},
    **CONTEXT,
    "new": -1,
    "followed_for": 1,
    "surprise": 0,
    "upheaval": 1,
    "upheaval_times_change": -1,
    **{f"{part}_strength_differs": -1 for part in ("edge", "brightness", "colour")},
}
_TREND_RATE = 0.35
# The taper hides part of a target that has moved this share of the window, so the peak falls short.
_FAR_MOVE = 0.27


def inputs_of(network: bool) -> dict[str, int]:
    return INPUTS | OPINION if network else INPUTS


class Trail(NamedTuple):
    """What a place carries from frame to frame."""

    box: Box
    phase: Phase = Phase.COASTING
    # A running mean of its cues, and on how many frames it has been judged.
    trend: np.ndarray | None = None
    age: int = 0
    opinion: Opinion | None = None

    @classmethod
    def pointed_at(cls, opinion: Opinion) -> Trail:
        return cls(opinion.box, opinion=opinion.on_own_box())


class Candidate(NamedTuple):
    trail: Trail
    location: Location
    evidence: Evidence
    inputs: np.ndarray
    score: float
    # How far its resemblance has fallen below its own trend.
    fall: float
    may_be_another: bool


@dataclasses.dataclass(frozen=True)
class Judge:
    model: ScoreModel
    locator: Locator
    memory: Memory
    history: History
    light: Light
    adviser: Adviser | None

    def near(self, frame: Frame, trail: Trail, box: Box, min_score: float = 0.5) -> Candidate:
        """The trail, carried on to the best place near this box."""
        return self(frame, trail, self.locator.locate(frame, box), min_score)

    def __call__(
        self, frame: Frame, trail: Trail, location: Location, min_score: float
    ) -> Candidate:
        x, y = location.window.map(location.box, 1).centre
        surprise = math.hypot(x - 0.5, y - 0.5)
        if surprise > _FAR_MOVE:
            location = self.locator.locate(frame, location.box)
        evidence = measure(location, self.locator, self.memory)
        cues, usual, resembles = evidence.cues, self.history.usual, resemblance(evidence.cues)
        before = cues if trail.trend is None else trail.trend
        context = self.history.context(location.box, resembles)
        change, upheaval = cues - usual, self.light.upheaval
        context += not trail.age, math.log1p(min(trail.age, 30)), surprise, upheaval
        context.append(upheaval * resemblance(change))
        context += (abs(value) * (1 - upheaval) for value in change[-3:].tolist())
        if self.adviser:
            context += self.adviser.cues(trail.opinion)
        inputs = np.concatenate((cues, change, before - usual, context), dtype=np.float32)
        score = self.model(inputs) * evidence.presence
        # A twin can only be told from the target by where it is, unless the network knows better.
        twin = self.history.may_be_another(location.box, resembles)
        if self.adviser and trail.opinion and (twin or self.history.is_away(location.box)):
            twin = self.adviser.may_be_another(trail.opinion, twin)
        score *= 0.5 if twin else 1
        phase = next_phase(trail.phase, score, min_score)
        trend = before + _TREND_RATE * (cues - before)
        carried = Trail(location.box, phase, trend, trail.age + 1, trail.opinion)
        fall = resemblance(before) - resembles
        return Candidate(carried, location, evidence, inputs, score, fall, twin)
