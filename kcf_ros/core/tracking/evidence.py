"""What the other sources have said of a hypothesis, as features. Each is 0 where one is silent.

To add a kind of evidence: keep it in a field of `Evidence`, from `association.py`; turn it into
features here; name them in `fitting/features.py`; and run `make fit`.
"""

from __future__ import annotations

from math import exp
from typing import NamedTuple

from ..box import clip
from .types import Hypothesis, Vouched

# Seconds after which a source's word counts for a third, and for which the verifier's holds.
_DETECTOR_FADES, _EMBEDDER_FADES, _CALLER_FADES, _VERIFIER_HOLDS = 0.8, 1.5, 1.65, 0.6
# The log-odds of a class that the target has seldom had. Annotated video has one class only.
_OTHER_CLASS = -1.5
# The similarity and the margin from which an embedder is taken to know the target.
_KNOWN_SIMILARITY, _KNOWN_MARGIN = 0.45, 0.15


class EvidenceFeatures(NamedTuple):
    """The names are the keys of weights.json."""

    # How like the target its detection is, since a stranger is detected too; how much more than the
    # others are; and how often it has had none.
    detected: float = 0.0
    detection_margin: float = 0.0
    misses: float = 0.0

    # See `Verdict`; and the overlap of the network's box with the filter's.
    network_logit: float = 0.0
    network_change: float = 0.0
    network_similarity: float = 0.0
    network_overlap: float = 0.0

    # All in step with the embedder's reliability: see `Recognition`.
    embedded: float = 0.0
    embedding_similarity: float = 0.0
    embedding_margin: float = 0.0
    embedding_shortfall: float = 0.0
    unembedded: float = 0.0


def evidence_features(hypothesis: Hypothesis, seconds: float) -> EvidenceFeatures:
    evidence = hypothesis.evidence
    values: dict[str, float] = {}
    if detected := evidence.detected:
        weight = exp((detected.seconds - seconds) / _DETECTOR_FADES)
        values |= {
            "detected": weight * max(detected.similarity, 0),
            "detection_margin": weight * clip(detected.margin, 0, 0.3),
            "misses": weight * min(detected.misses, 4),
        }
    if verified := evidence.verified:
        values |= {
            "network_logit": clip(verified.verdict.logit, -2, 12),
            "network_change": clip(verified.verdict.change, -8, 0),
            "network_similarity": verified.verdict.similarity,
            "network_overlap": verified.overlap,
        }
    if recognised := evidence.recognised:
        recognition = recognised.recognition
        weight = recognition.reliability * exp((recognised.seconds - seconds) / _EMBEDDER_FADES)
        values |= {
            "embedded": weight,
            "embedding_similarity": weight * clip(recognition.similarity, 0, 0.65),
            "embedding_margin": weight * clip(recognition.margin, -0.4, 0.5),
            "embedding_shortfall": weight * max(recognition.shortfall, 0),
        }
    else:
        values["unembedded"] = evidence.awaits_embedder
    return EvidenceFeatures(**values)


def is_verified(hypothesis: Hypothesis, seconds: float) -> bool:
    """Whether the network has looked at it lately."""
    verified = hypothesis.evidence.verified
    return verified is not None and seconds - verified.seconds < _VERIFIER_HOLDS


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
