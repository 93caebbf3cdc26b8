"""The fitted model that turns a place's inputs into a probability. `fitting` makes its numbers."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np


class ScoreModel:
    """A logistic regression, from its weights by input and for `bias`."""

    def __init__(self, weights: Mapping[str, float], inputs: Sequence[str]) -> None:
        self._weights = np.array([weights[name] for name in inputs], np.float32)
        self._bias = weights["bias"]

    def __call__(self, inputs: np.ndarray) -> float:
        """That the place is on the target."""
        return 0.5 + 0.5 * math.tanh((float(inputs.dot(self._weights)) + self._bias) / 2)
