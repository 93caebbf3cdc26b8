"""What the other sources have said of a hypothesis, as features. Each is 0 where one is silent.

To add a kind of evidence: give it a field in `Evidence`, fill that in `association.py`, turn it
into features here, and run `make fit`.
"""

from __future__ import annotations

from math import exp
from typing import Annotated, NamedTuple

from ..box import clip
from .features import Signs
from .types import Hypothesis, Vouched

_For, _Against = Annotated[float, Signs(1, 1)], Annotated[float, Signs(-1, -1)]
_Either = Annotated[float, Signs(0, 0)]

# Seconds after which a source's word counts for a third.
_DETECTOR_FADES, _VERIFIER_FADES, _EMBEDDER_FADES, _CALLER_FADES = 0.8, 1.0, 1.5, 1.65
# The log-odds of a class that the target has seldom had. Annotated video has one class only.
_OTHER_CLASS = -1.5


class EvidenceFeatures(NamedTuple):
    """The names are the keys of weights.json."""

    detected: _For = 0.0
    detected_in_doubt: _Either = 0.0
    detection_overlap: _For = 0.0
    detection_similarity: _For = 0.0
    detection_margin: _For = 0.0
    detection_lead: _For = 0.0
    detection_outmatched: _Against = 0.0
    misses: _Against = 0.0
    crowding: _Against = 0.0

    verified: _Either = 0.0
    verifier_logit: _For = 0.0
    verifier_trend: _For = 0.0
    verifier_certain: _For = 0.0
    verifier_near: _For = 0.0

    embedded: _Either = 0.0
    embedded_in_doubt: _Either = 0.0
    embedding_similarity: _For = 0.0
    embedding_similarity_in_doubt: _For = 0.0
    embedding_to_first: _For = 0.0
    embedding_margin: _For = 0.0
    embedding_shortfall: _Against = 0.0
    embedding_rival: _Against = 0.0
    embedding_high: _For = 0.0
    embedding_once: _Against = 0.0
    unembedded: _Against = 0.0


def evidence_features(hypothesis: Hypothesis, seconds: float) -> EvidenceFeatures:
    detected, verified, recognised, _, awaits = hypothesis.evidence
    # What the detector holds against a track counts only as far as that was in doubt already.
    doubt, values = 1 - hypothesis.continuity, {}
    if detected:
        fresh = exp((detected.seconds - seconds) / _DETECTOR_FADES)
        hit = fresh * (detected.overlap > 0)
        values |= {
            "detected": hit,
            "detected_in_doubt": hit * doubt,
            "detection_overlap": fresh * detected.overlap,
            "detection_margin": hit * doubt * clip(detected.margin, -0.3, 0.3),
            "detection_similarity": hit * doubt * detected.similarity,
            "detection_lead": hit * doubt * clip(detected.lead, 0, 0.3),
            "detection_outmatched": fresh * doubt * clip(-detected.lead, 0, 0.3),
            "misses": fresh * doubt * min(detected.misses, 4),
            "crowding": hit * doubt * detected.crowding,
        }
    if verified:
        fresh = exp((verified.seconds - seconds) / _VERIFIER_FADES)
        values |= {
            "verified": fresh,
            "verifier_logit": fresh * verified.logit,
            "verifier_trend": fresh * verified.trend,
            "verifier_certain": fresh * clip(3 - verified.shortfall, 0, 3) * clip(verified.logit / 2 - 4, 0, 1),
            "verifier_near": fresh * clip(verified.trend - 3, 0, 6) * hypothesis.lowest,
        }
    if recognised:
        similarity, to_first, margin, shortfall, rival, reliability = recognised.recognition
        weight = reliability * exp((recognised.seconds - seconds) / _EMBEDDER_FADES)
        values |= {
            "embedded": weight,
            "embedded_in_doubt": weight * doubt,
            "embedding_similarity": weight * similarity,
            "embedding_to_first": weight * to_first,
            "embedding_similarity_in_doubt": weight * similarity * doubt,
            "embedding_margin": weight * clip(margin, -0.4, 0.5),
            "embedding_shortfall": weight * max(shortfall, 0),
            "embedding_rival": weight * doubt * rival,
            "embedding_high": weight * clip(similarity - 0.35, 0, 0.3),
            "embedding_once": weight / recognised.looks,
        }
    elif awaits:
        values["unembedded"] = awaits * doubt
    return EvidenceFeatures(**values)


def given_logit(hypothesis: Hypothesis, seconds: float) -> float:
    """The log-odds that need no fit."""
    detected, vouched = hypothesis.evidence.detected, hypothesis.evidence.vouched
    logit = vouched_logit(vouched, seconds) if vouched else 0.0
    if detected and detected.other_class:
        logit += _OTHER_CLASS * (1 - hypothesis.continuity)
    return logit


def vouched_logit(vouched: Vouched, seconds: float) -> float:
    return vouched.logit * exp((vouched.seconds - seconds) / _CALLER_FADES)


def is_recognised(hypothesis: Hypothesis) -> bool:
    """By something better than colour, and as the target rather than any known other."""
    recognised = hypothesis.evidence.recognised
    if not recognised or recognised.looks < 2:
        return False
    recognition = recognised.recognition
    return recognition.reliability * min(recognition.similarity / 0.45, recognition.margin / 0.15, 1.5) >= 1
