"""The fitted model that turns a place's inputs into a probability. `make fit` makes its numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping
from operator import mul

from .cues import APPEARANCE, IDENTITY, INPUTS, NETWORK

# A place must look like the target, and be that one rather than another like it. Neither can make
# up for the other, so each has a logistic regression of its own.
FACTORS = {"appearance": APPEARANCE | NETWORK, "identity": IDENTITY | NETWORK}

# By factor, and then by input or `bias`. An input that is left out has no weight.
Weights = Mapping[str, Mapping[str, float]]


class Score:
    def __init__(self, weights: Weights) -> None:
        self._factors = [
            ([factor.get(name, 0.0) for name in INPUTS], factor["bias"])
            for factor in weights.values()
        ]

    def __call__(self, inputs: list[float], support: float = 0.0) -> float:
        """That the place is on the target, with so many log-odds from outside."""
        # Away from the last place, nothing tells the target from a known twin: the odds are even.
        score = 1 - inputs[-1] / 2
        for weights, bias in self._factors:
            score *= 0.5 + 0.5 * math.tanh(sum(map(mul, weights, inputs), bias) / 2)
        if not support:
            return score
        raised = score * math.exp(support)
        return raised / (raised + 1 - score)
