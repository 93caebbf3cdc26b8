"""Logistic regression, whose weights keep given signs. It is convex, so it has one optimum."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

_RIDGE = 4e-3

# By feature or `bias`.
Terms = Mapping[str, float]


def solve(
    loss: Callable[[np.ndarray], tuple[float, np.ndarray]], signs: Sequence[int], start: np.ndarray
) -> np.ndarray:
    """`loss` gives its gradient too."""
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    options = {"ftol": 1e-7, "maxiter": 200}
    return minimize(loss, start, method="L-BFGS-B", jac=True, bounds=bounds, options=options).x


def fit(
    columns: Mapping[str, np.ndarray],
    labels: np.ndarray,
    signs: Mapping[str, int],
    base: Terms | None = None,
) -> dict[str, float]:
    """The weights of the features in `signs`, and a `bias`. On top of a `base` there is no bias,
    so that the new weights change nothing where their features are 0.
    """
    table, has_bias = np.array([columns[name] for name in signs], float).T, base is None
    mean, spread = has_bias * table.mean(axis=0), table.std(axis=0) + 1e-2
    table = np.column_stack(((table - mean) / spread, np.full(len(table), has_bias)))
    offset, ridge = logits(columns, base) if base else 0, np.append([_RIDGE] * len(signs), 0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        sums = table @ weights + offset
        slopes = (expit(sums) - labels) @ table / len(labels)
        return log_loss(sums, labels) + ridge @ weights**2 / 2, slopes + ridge * weights

    *weights, bias = solve(loss, [*signs.values(), 0], np.zeros(len(ridge)))
    slopes = weights / spread
    terms = rounded([*signs], slopes)
    return terms | rounded(["bias"], [bias - slopes @ mean]) if has_bias else terms


def logits(columns: Mapping[str, np.ndarray], terms: Terms) -> np.ndarray:
    products = (weight * columns[name] for name, weight in terms.items() if name != "bias")
    return np.add(sum(products), terms["bias"])


def log_loss(logits: np.ndarray, labels: np.ndarray) -> float:
    return float(np.mean(np.logaddexp(0, logits) - labels * logits))


def rounded(names: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return {name: float(f"{value:.4g}") for name, value in zip(names, values, strict=True)}
