"""The fitted model that turns a candidate's features into a probability. `make fit` makes it."""

from __future__ import annotations

from collections.abc import Mapping
from math import exp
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
from .types import NO_EVIDENCE

# By part, by regression, and by feature or `bias`. A feature that is left out has no weight. The
# part `assisted` scores a box that the network has just looked at, `robust` any other, and `reid`
# is added to either.
Weights = Mapping[str, Mapping[str, Mapping[str, float]]]
# The ways in which a box can be wrong: it is on a cover or the background, or on a look-alike. In
# each situation, one logistic regression tells the target from each.
MISTAKES = "clutter", "distractor"
_LARGEST_EXPONENT = 50


def regression_name(situation: Situation, mistake: str) -> str:
    return f"{situation.name.lower()} {mistake}"


class _Regression(NamedTuple):
    bias: float
    # Of `Features`, and then of `EvidenceFeatures`.
    weights: list[float]

    def odds_against(self, features: tuple[float, ...]) -> float:
        return exp(min(-sum(map(mul, self.weights, features), self.bias), _LARGEST_EXPONENT))


class Confidence:
    def __init__(self, weights: Weights) -> None:
        self._robust = _regressions(weights, "robust")
        self._assisted = _regressions(weights, "assisted" if "assisted" in weights else "robust")

    def __call__(self, candidate: Candidate, seconds: float) -> float:
        """The probability that it is on the target. The odds of all mistakes add up."""
        hypothesis, situation = candidate.hypothesis, candidate.situation
        features: tuple[float, ...] = candidate.features
        if hypothesis.evidence is not NO_EVIDENCE:
            features += evidence_features(hypothesis, seconds)
        regressions = self._assisted if is_verified(hypothesis, seconds) else self._robust
        against = sum([each.odds_against(features) for each in regressions[situation]])
        # Where nothing tells the target from a known other, that one is as likely.
        is_doubted = situation is not Situation.FOLLOWED and is_refuted(hypothesis)
        if (candidate.is_ambiguous or is_doubted) and not is_recognised(hypothesis):
            against += 1
        return 1 / (1 + against * exp(-given_logit(hypothesis, seconds)))


def _regressions(weights: Weights, part: str) -> list[list[_Regression]]:
    """By situation."""

    def regression(name: str) -> _Regression:
        terms = {**weights[part][name], **weights.get("reid", {}).get(name, {})}
        names = *Features._fields, *EvidenceFeatures._fields
        return _Regression(terms["bias"], [terms.get(each, 0.0) for each in names])

    return [
        [regression(regression_name(situation, mistake)) for mistake in MISTAKES]
        for situation in Situation
    ]
