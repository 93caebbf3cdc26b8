"""How far a sighting can be believed, on one scale for all targets."""

from __future__ import annotations

import math
from typing import NamedTuple

from .appearance import PIXELS, Look, Memory, describe
from .frame import as_pixels, sample
from .rates import Rates
from .sighting import Sighting
from .tuning import K

_TYPICAL = 0.75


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
        self._clutter = 0.45
        self._rivals = 0
        self._best_rival = 0.0
        self._n = 0

    def judge(self, sighting: Sighting) -> Verdict:
        look = _look_of(sighting)
        evidence = self.memory.likeness(look) + K.wcon * sighting.contrast + K.wpeak * sighting.peak
        evidence *= _TYPICAL / (
            K.wpix * 0.88 + K.whog * 0.67 + K.wbh * 0.87 + K.wcon * 0.15 + K.wpeak * 0.4
        )
        change = math.log((look.strength + 0.05) / (self.memory.strength + 0.05))
        evidence -= max(-K.wstr * change, 0)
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
        return verdict.evidence > self._usual - K.drop

    def note(self, verdict: Verdict, rates: Rates) -> None:
        """Take a visible target's evidence into what is usual."""
        self._n += 1
        rate = rates._replace(learned=None).of(max(K.urate, 1 / (self._n + K.uwarm)))
        self._usual += rate * (verdict.evidence - self._usual)

    def note_rival(self, verdict: Verdict, sweep_share: float) -> None:
        self._rivals += 1
        self._best_rival = max(self._best_rival * K.rdecay**sweep_share, verdict.evidence)
        self._clutter += max(K.crate, 1 / (self._rivals + 0.5)) * (verdict.evidence - self._clutter)

    def _score(self, evidence: float) -> float:
        return (
            evidence
            - K.rho * (self._usual - _TYPICAL)
            - K.kappa * (min(self._clutter, 0.65) - 0.45)
        )


def _look_of(sighting: Sighting) -> Look:
    region = sighting.box_in_patch.scaled(K.mctx, K.mctx)
    return describe(sample(as_pixels(sighting.patch), region, PIXELS, PIXELS))
