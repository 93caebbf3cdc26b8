"""How far a sighting can be believed, on one scale for all targets."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..filter.rates import Rates
from ..filter.sighting import Sighting
from ..frame import as_pixels, sample
from .appearance import PIXELS, Look, Memory, describe

# The evidence of an average target, and of the best other place in an average scene.
_TYPICAL = 0.75
_TYPICAL_CLUTTER, _MOST_CLUTTER = 0.45, 0.65
_LIKENESS_WEIGHT, _CONTRAST_WEIGHT, _PEAK_WEIGHT = 0.924, 0.203, 0.324
# For each factor of e by which the box has lost contrast.
_FADING_COST = 0.045
# How far the score allows for an easy or a hard target, and for a cluttered scene.
_USUAL_ALLOWANCE, _CLUTTER_ALLOWANCE = 0.43, 0.18
_USUAL_RATE, _CLUTTER_RATE = 0.047, 0.09
_RIVAL_DECAY = 0.97  # for each sweep of the frame
_SUDDEN_FALL = 0.3
# The edge of a box is mostly background.
_JUDGED_PART = 0.9


class Verdict(NamedTuple):
    sighting: Sighting
    look: Look
    # The raw sum of the cues, and that sum measured against what is usual for this target.
    evidence: float
    score: float


class Trust:
    def __init__(self, first: Sighting) -> None:
        self.memory = Memory(_look_of(first))
        self._usual = _TYPICAL
        self._clutter = _TYPICAL_CLUTTER
        self._noted = self._rivals = 0
        self._best_rival = 0.0

    def judge(self, sighting: Sighting) -> Verdict:
        look = _look_of(sighting)
        evidence = (
            _LIKENESS_WEIGHT * self.memory.likeness(look)
            + _CONTRAST_WEIGHT * sighting.contrast
            + _PEAK_WEIGHT * sighting.peak
        )
        change = math.log((look.strength + 0.05) / (self.memory.strength + 0.05))
        evidence -= max(-_FADING_COST * change, 0)
        # A covered lens may have the target's colour, but it has none of its contrast.
        presence = min(look.strength / (0.2 * self.memory.strength + 0.02), 1.0)
        return Verdict(
            sighting, look, evidence, min(max(self._score(evidence) * presence, 0.0), 1.0)
        )

    @property
    def rival_score(self) -> float:
        """Of the best look-alike that was seen while the target was."""
        return self._score(self._best_rival)

    def is_typical(self, verdict: Verdict) -> bool:
        """A sudden fall is how an occluder arrives, so such a frame is not learned."""
        return verdict.evidence > self._usual - _SUDDEN_FALL

    def note(self, verdict: Verdict, rates: Rates) -> None:
        """Take a visible target's evidence into what is usual."""
        self._noted += 1
        rate = rates._replace(learned=None).of(max(_USUAL_RATE, 1 / (self._noted + 5)))
        self._usual += rate * (verdict.evidence - self._usual)

    def note_rival(self, verdict: Verdict, sweep_share: float) -> None:
        self._rivals += 1
        self._best_rival = max(self._best_rival * _RIVAL_DECAY**sweep_share, verdict.evidence)
        self._clutter += max(_CLUTTER_RATE, 1 / (self._rivals + 0.5)) * (
            verdict.evidence - self._clutter
        )

    def _score(self, evidence: float) -> float:
        return (
            evidence
            - _USUAL_ALLOWANCE * (self._usual - _TYPICAL)
            - _CLUTTER_ALLOWANCE * (min(self._clutter, _MOST_CLUTTER) - _TYPICAL_CLUTTER)
        )


def _look_of(sighting: Sighting) -> Look:
    region = sighting.box_in_patch.scaled(_JUDGED_PART, _JUDGED_PART)
    return describe(sample(as_pixels(sighting.patch), region, PIXELS, PIXELS))
