"""What the other sources have said of a hypothesis, as features. Each is 0 where one is silent.

To add a kind of evidence: keep it in a field of `Evidence`, from `association.py`; turn it into
features here; and run `make fit`.
"""

from __future__ import annotations

from math import exp
from typing import Annotated, NamedTuple

from ..box import clip
from .signs import ON_RETURN, Against, Either, For, Looks
from .types import Hypothesis, Vouched

# Seconds after which a source's word counts for a third.
_DETECTOR_FADES, _VERIFIER_FADES, _EMBEDDER_FADES, _CALLER_FADES = 0.8, 0.6, 1.5, 1.65
# The log-odds of a class that the target has seldom had. Annotated video has one class only.
_OTHER_CLASS = -1.5
# The verifier's logit that says nothing either way.
_NEUTRAL = 4.5
# The similarity and the margin from which an embedder is taken to know the target.
_KNOWN_SIMILARITY, _KNOWN_MARGIN = 0.45, 0.15


class EvidenceFeatures(NamedTuple):
    """The names are the keys of weights.json. What the detector and the verifier hold against a
    hypothesis counts only as far as it was in doubt already, so they cannot break a sure track.
    """

    # It has a detection; that is more like the target than the others are, which says nothing of
    # identity, since some stranger leads while the target is hidden; and it has had none.
    detected: For = 0.0
    detection_lead: Annotated[Looks, ON_RETURN] = 0.0
    misses: Annotated[Against, ON_RETURN] = 0.0

    # The latest logit above and below the neutral one, and its running mean above that.
    verifier_for: Annotated[For, ON_RETURN] = 0.0
    verifier_against: Annotated[Against, ON_RETURN] = 0.0
    verifier_trend: For = 0.0

    # All in step with the embedder's reliability: see `Recognition`.
    embedded: Annotated[Either, ON_RETURN] = 0.0
    embedded_in_doubt: Either = 0.0
    embedding_similarity: Annotated[For, ON_RETURN] = 0.0
    embedding_high: Annotated[For, ON_RETURN] = 0.0
    embedding_low: Annotated[Against, ON_RETURN] = 0.0
    embedding_margin: Annotated[For, ON_RETURN] = 0.0
    embedding_shortfall: Annotated[Against, ON_RETURN] = 0.0
    unembedded: Annotated[Against, ON_RETURN] = 0.0


def evidence_features(hypothesis: Hypothesis, seconds: float) -> EvidenceFeatures:
    evidence, doubt = hypothesis.evidence, 1 - hypothesis.continuity
    values: dict[str, float] = {}
    if detected := evidence.detected:
        weight = doubt * exp((detected.seconds - seconds) / _DETECTOR_FADES)
        values |= {
            "detected": weight * detected.is_hit,
            "detection_lead": weight * clip(detected.lead, 0, 0.3),
            "misses": weight * min(detected.misses, 4),
        }
    if verified := evidence.verified:
        weight = exp((verified.seconds - seconds) / _VERIFIER_FADES)
        values |= {
            "verifier_for": weight * clip(verified.logit - _NEUTRAL, 0, 7),
            "verifier_against": weight * doubt * clip(_NEUTRAL - verified.logit, 0, 7),
            "verifier_trend": weight * clip(verified.trend - _NEUTRAL, 0, 7) * hypothesis.lowest,
        }
    if recognised := evidence.recognised:
        recognition = recognised.recognition
        weight = recognition.reliability * exp((recognised.seconds - seconds) / _EMBEDDER_FADES)
        values |= {
            "embedded": weight,
            "embedded_in_doubt": weight * doubt,
            "embedding_similarity": weight * doubt * recognition.similarity,
            "embedding_high": weight * clip(recognition.similarity - 0.35, 0, 0.3),
            "embedding_low": weight * clip(0.3 - recognition.similarity, 0, 1),
            "embedding_margin": weight * clip(recognition.margin, -0.4, 0.5),
            "embedding_shortfall": weight * max(recognition.shortfall, 0),
        }
    elif evidence.awaits_embedder:
        values["unembedded"] = evidence.awaits_embedder * doubt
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
    """By something better than colour, twice, and as the target rather than any known other."""
    recognised = hypothesis.evidence.recognised
    if not recognised or recognised.looks < 2:
        return False
    found = recognised.recognition
    return (
        found.reliability * min(found.similarity / _KNOWN_SIMILARITY, found.margin / _KNOWN_MARGIN)
        >= 1
    )


def is_refuted(hypothesis: Hypothesis) -> bool:
    """By an embedder that tells the target from others, and finds it no liker than those."""
    recognised = hypothesis.evidence.recognised
    if not recognised:
        return False
    return recognised.recognition.reliability > 0.5 and recognised.recognition.similarity < 0
