"""Products of logistic regressions, whose weights keep the signs that their features declare.

A few dozen videos are few lessons, however many frames they have, so the model is kept this small.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

_RIDGE = 1.5e-3

Signs = Mapping[str, int]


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
    factors: Mapping[str, Signs],
    base: Mapping[str, Mapping[str, float]] | None = None,
) -> dict[str, dict[str, float]]:
    """For each factor, the weights of its features and its `bias`. A `base`'s other weights are
    kept, and so the new ones change nothing where their features are 0.
    """
    tables = [np.array([columns[name] for name in signs], float).T for signs in factors.values()]
    is_new = base is None
    scales = [(is_new * table.mean(axis=0), table.std(axis=0) + 1e-2) for table in tables]
    tables = [
        np.column_stack(((table - mean) / spread, np.full(len(table), is_new)))
        for table, (mean, spread) in zip(tables, scales, strict=True)
    ]
    offsets = [
        logits(columns, {**base[name], **dict.fromkeys(inputs, 0)}) if base else 0
        for name, inputs in factors.items()
    ]
    cuts = np.cumsum([table.shape[1] for table in tables])
    ridge = np.full(cuts[-1], _RIDGE)
    ridge[cuts - 1] = 0

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        parts = [
            expit(x @ w + o)
            for x, o, w in zip(tables, offsets, np.split(weights, cuts), strict=False)
        ]
        chance = np.prod(parts, axis=0).clip(1e-12, 1 - 1e-12)
        value = -np.mean(labels * np.log(chance) + (1 - labels) * np.log1p(-chance))
        error = (chance - labels) / (1 - chance) / len(labels)
        slopes = [(error * (1 - part)) @ x for x, part in zip(tables, parts, strict=True)]
        return value + ridge @ weights**2 / 2, np.concatenate(slopes) + ridge * weights

    signs = [sign for factor in factors.values() for sign in (*factor.values(), 0)]
    found, fitted = np.split(solve(loss, signs, 1.0 * (ridge == 0)), cuts), {}
    for (name, inputs), (mean, spread), weights in zip(
        factors.items(), scales, found, strict=False
    ):
        slopes = weights[:-1] / spread
        fitted[name] = rounded((*inputs, "bias"), (*slopes, weights[-1] - slopes @ mean))
        if base:
            fitted[name] = {**base[name], **{each: fitted[name][each] for each in inputs}}
    return fitted


def logits(columns: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    terms = (weight * columns[name] for name, weight in weights.items() if name != "bias")
    return np.add(sum(terms), weights["bias"])


def rounded(names: Sequence[str], values: Sequence[float]) -> dict[str, float]:
    return {name: float(f"{value:.4g}") for name, value in zip(names, values, strict=True)}
