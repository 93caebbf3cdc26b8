"""The fitted model that turns a candidate's features into a probability. `make fit` makes it."""

from __future__ import annotations

import typing
from collections.abc import Mapping
from math import exp, tanh
from operator import mul

from .evidence import EvidenceFeatures, evidence_features, given_logit, is_recognised
from .features import Candidate, Features, Signs
from .types import NO_EVIDENCE

# By factor, and then by feature or `bias`. A feature that is left out has no weight.
Weights = Mapping[str, Mapping[str, float]]


def signs_of(record: type) -> dict[str, dict[str, int]]:
    """By factor, and then by feature."""
    hints = typing.get_type_hints(record, include_extras=True)
    declared = {name: hint.__metadata__[0]._asdict() for name, hint in hints.items()}
    return {
        factor: {
            name: signs[factor] for name, signs in declared.items() if signs[factor] is not None
        }
        for factor in Signs._fields
    }


class Confidence:
    """A box must look like the target, and be that one rather than another like it. Neither can
    make up for the other, so each has a logistic regression of its own.
    """

    def __init__(self, weights: Weights) -> None:
        self._factors = [
            (
                factor["bias"],
                [factor.get(name, 0.0) for name in Features._fields],
                [factor.get(name, 0.0) for name in EvidenceFeatures._fields],
            )
            for factor in weights.values()
        ]

    def __call__(self, candidate: Candidate, seconds: float) -> tuple[float, float]:
        """That it is on the target: by all that is known, and by the frame alone."""
        hypothesis, features = candidate.hypothesis, candidate.features
        logits = [sum(map(mul, weights, features), bias) for bias, weights, _ in self._factors]
        # Nothing in the frame tells the target from a known twin: the odds are even at best.
        most = 0.5 if candidate.is_ambiguous else 1.0
        unaided = _product(logits, most)
        if hypothesis.evidence is NO_EVIDENCE:
            return unaided, unaided
        evidence = evidence_features(hypothesis, seconds)
        pairs = zip(logits, self._factors, strict=True)
        logits = [sum(map(mul, weights, evidence), logit) for logit, (_, _, weights) in pairs]
        score = _product(logits, 1.0 if is_recognised(hypothesis) else most)
        raised = score * exp(given_logit(hypothesis, seconds))
        return raised / (raised + 1 - score + 1e-12), unaided


def _product(logits: list[float], most: float) -> float:
    for logit in logits:
        most *= 0.5 + 0.5 * tanh(logit / 2)
    return most
