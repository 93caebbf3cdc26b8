"""The fitted model that turns a candidate's features into a probability. `make fit` makes it."""

from __future__ import annotations

from collections.abc import Mapping
from math import exp, tanh
from operator import mul
from typing import NamedTuple

from .evidence import (
    EvidenceFeatures,
    evidence_features,
    given_logit,
    is_recognised,
    is_refuted,
    is_verified,
)
from .features import Candidate, Features, Situation
from .types import CONFIRMED, NO_EVIDENCE

# By part, by regression, and by feature or `bias`. A feature that is left out has no weight. The
# part `assisted` scores a box that the network has just looked at, `robust` any other, and `reid`
# is added to either.
Weights = Mapping[str, Mapping[str, Mapping[str, float]]]
# The regressions whose product is the score. A box at hand must look like the target, and
# be that one rather than another like it. Neither can make up for the other.
FACTORS = {
    Situation.AT_HAND: ("appearance", "identity"),
    Situation.RETURNING: ("returning",),
}


class _Regression(NamedTuple):
    bias: float
    of_features: list[float]
    of_evidence: list[float]

    def logit(self, features: Features) -> float:
        return sum(map(mul, self.of_features, features), self.bias)


class Confidence:
    def __init__(self, weights: Weights) -> None:
        self._robust = _regressions(weights, "robust")
        self._assisted = _regressions(weights, "assisted" if "assisted" in weights else "robust")

    def __call__(self, candidate: Candidate, seconds: float) -> tuple[float, float]:
        """That it is on the target: by all that is known, and by the frame alone."""
        hypothesis, features = candidate.hypothesis, candidate.features
        factors = self._robust[candidate.situation]
        # Nothing in the frame tells the target from a known twin: the odds are even at best.
        most = 0.5 if candidate.is_ambiguous else 1.0
        unaided = _product([each.logit(features) for each in factors], most)
        if hypothesis.evidence is NO_EVIDENCE:
            return unaided, unaided
        if is_verified(hypothesis, seconds):
            factors = self._assisted[candidate.situation]
        evidence = evidence_features(hypothesis, seconds)
        logits = [
            sum(map(mul, each.of_evidence, evidence), each.logit(features)) for each in factors
        ]
        if is_recognised(hypothesis):
            most = 1.0
        elif hypothesis.hits < CONFIRMED and is_refuted(hypothesis):
            most = 0.5
        score = _product(logits, most)
        raised = score * exp(given_logit(hypothesis, seconds))
        return raised / (raised + 1 - score + 1e-12), unaided


def _regressions(weights: Weights, part: str) -> dict[Situation, list[_Regression]]:
    def regression(factor: str) -> _Regression:
        by_name = {**weights[part][factor], **weights.get("reid", {}).get(factor, {})}
        return _Regression(
            by_name["bias"],
            [by_name.get(name, 0.0) for name in Features._fields],
            [by_name.get(name, 0.0) for name in EvidenceFeatures._fields],
        )

    return {situation: [*map(regression, factors)] for situation, factors in FACTORS.items()}


def _product(logits: list[float], most: float) -> float:
    for logit in logits:
        most *= 0.5 + 0.5 * tanh(logit / 2)
    return most
