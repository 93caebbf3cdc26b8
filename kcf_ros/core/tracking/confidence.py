"""The fitted model that turns a candidate's features into a probability. `make fit` makes it."""

from __future__ import annotations

from collections.abc import Mapping
from math import exp
from operator import mul
from typing import NamedTuple

from .evidence import NO_EVIDENCE, SILENCE, EvidenceFeatures
from .features import Candidate, Features, Situation

# By part, by situation, and by feature or `bias`. A feature that is left out has no weight. The
# part `assisted` scores a box that the network has just looked at, `robust` any other, and `reid`
# is added to either.
Weights = Mapping[str, Mapping[str, Mapping[str, float]]]
NAMES = (*Features._fields, *EvidenceFeatures._fields)
_LARGEST_EXPONENT = 50


class _Regression(NamedTuple):
    bias: float
    # In the order of `NAMES`.
    weights: list[float]


class Confidence:
    def __init__(self, weights: Weights) -> None:
        self._robust = _regressions(weights, "robust")
        self._assisted = _regressions(weights, "assisted" if "assisted" in weights else "robust")

    def __call__(self, candidate: Candidate, seconds: float) -> float:
        """The probability that it is on the target."""
        evidence, situation = candidate.hypothesis.evidence, candidate.situation
        features: tuple[float, ...] = candidate.features
        if candidate.evidence is not SILENCE:
            features += candidate.evidence
        bias, weights = (self._assisted if evidence.is_verified(seconds) else self._robust)[
            situation
        ]
        against = exp(min(-sum(map(mul, weights, features), bias), _LARGEST_EXPONENT))
        # Where nothing tells the target from a known other, that one is as likely.
        if evidence is NO_EVIDENCE:
            return 1 / (1 + against + candidate.is_ambiguous)
        is_followed = situation is Situation.FOLLOWED
        if candidate.is_ambiguous or (evidence.is_refuted and not is_followed):
            against += not evidence.is_recognised
        return 1 / (1 + against * exp(-evidence.given_logit(seconds, is_followed)))


def _regressions(weights: Weights, part: str) -> dict[Situation, _Regression]:
    found = {}
    for situation in Situation:
        terms = {
            **weights[part][situation.value],
            **weights.get("reid", {}).get(situation.value, {}),
        }
        found[situation] = _Regression(terms["bias"], [terms.get(name, 0.0) for name in NAMES])
    return found
