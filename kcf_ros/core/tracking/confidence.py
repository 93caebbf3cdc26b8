"""The fitted model that turns a candidate's features into a probability. `make fit` makes it."""

from __future__ import annotations

from collections.abc import Mapping
from math import exp, tanh
from operator import mul

from .evidence import EvidenceFeatures, evidence_features, given_logit, is_recognised, is_refuted
from .features import Candidate, Features, Situation
from .types import CONFIRMED, NO_EVIDENCE

# By regression, and then by feature or `bias`. A feature that is left out has no weight.
Weights = Mapping[str, Mapping[str, float]]
# The regressions whose product is the score. A box at hand must look like the target, and
# be that one rather than another like it. Neither can make up for the other.
FACTORS = {
    Situation.AT_HAND: ("appearance", "identity"),
    Situation.RETURNING: ("returning",),
}


class Confidence:
    def __init__(self, weights: Weights) -> None:
        self._factors = {
            situation: [
                (
                    weights[factor]["bias"],
                    [weights[factor].get(name, 0.0) for name in Features._fields],
                    [weights[factor].get(name, 0.0) for name in EvidenceFeatures._fields],
                )
                for factor in factors
            ]
            for situation, factors in FACTORS.items()
        }

    def __call__(self, candidate: Candidate, seconds: float) -> tuple[float, float]:
        """That it is on the target: by all that is known, and by the frame alone."""
        hypothesis, features = candidate.hypothesis, candidate.features
        factors = self._factors[candidate.situation]
        logits = [sum(map(mul, weights, features), bias) for bias, weights, _ in factors]
        # Nothing in the frame tells the target from a known twin: the odds are even at best.
        most = 0.5 if candidate.is_ambiguous else 1.0
        unaided = _product(logits, most)
        if hypothesis.evidence is NO_EVIDENCE:
            return unaided, unaided
        evidence = evidence_features(hypothesis, seconds)
        pairs = zip(logits, factors, strict=True)
        logits = [sum(map(mul, weights, evidence), logit) for logit, (_, _, weights) in pairs]
        if is_recognised(hypothesis):
            most = 1.0
        elif hypothesis.hits < CONFIRMED and is_refuted(hypothesis):
            most = 0.5
        score = _product(logits, most)
        raised = score * exp(given_logit(hypothesis, seconds))
        return raised / (raised + 1 - score + 1e-12), unaided


def _product(logits: list[float], most: float) -> float:
    for logit in logits:
        most *= 0.5 + 0.5 * tanh(logit / 2)
    return most
