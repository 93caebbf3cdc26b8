"""Logistic regression whose weights keep the signs that their inputs declare.

A few dozen sequences are few lessons, however many frames they have. A model with a hidden layer
did worse than this one on sequences that it had not seen.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from kcf_ros.core.pursuit.cues import RESEMBLANCE

_RIDGE = 2e-3
_ROWS = 80_000

Weights = dict[str, float]


def first_guess(signs: Mapping[str, int]) -> Weights:
    """Good enough to gather the first rows with."""
    weights = {f"{cue}_change": 14 * part for cue, part in RESEMBLANCE.items()}
    weights |= {"distance_in_frame": -1.0, "was_seen": 1.0, "young": 3.0, "bias": 3.0}
    return {name: weights.get(name, 0.0) for name in (*signs, "bias")}


def fit(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, signs: Mapping[str, int]
) -> Weights:
    rows = np.random.default_rng(0).choice(len(inputs), _ROWS, p=weights / weights.sum())
    found = _fit_one(inputs[rows].astype(float), labels[rows], np.array([*signs.values(), 0]))
    return {name: float(f"{x:.4g}") for name, x in zip((*signs, "bias"), found, strict=True)}


def calibrated(
    model: Weights, inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray
) -> Weights:
    """The same ranking, with the slope and bias that suit these rows (Platt's scaling)."""
    rows = np.random.default_rng(0).choice(len(inputs), _ROWS, p=weights / weights.sum())
    log_odds = inputs[rows] @ np.array([*model.values()])[:-1]
    slope, bias = _fit_one(log_odds[:, None], labels[rows], np.array((1, 0)))
    return {name: float(f"{slope * x:.4g}") for name, x in model.items()} | {"bias": round(bias, 3)}


def _fit_one(inputs: np.ndarray, labels: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Newton's method, each step solved within the signs by coordinate descent."""
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0) + 1e-3
    x = np.column_stack(((inputs - mean) / spread, np.ones(len(inputs))))
    ridge, weights = np.append(np.full(len(mean), _RIDGE), 0), np.zeros(len(signs))
    for _ in range(8):
        guesses = 0.5 + 0.5 * np.tanh(x @ weights / 2)
        slope = x.T @ (guesses - labels) / len(x) + ridge * weights
        curvature = (x.T * (guesses * (1 - guesses))) @ x / len(x) + np.diag(ridge)
        for index in [*range(len(signs))] * 100:
            wanted = weights[index] - slope[index] / curvature[index, index]
            step = (wanted if wanted * signs[index] >= 0 else 0) - weights[index]
            weights[index] += step
            slope += step * curvature[index]
    slopes = weights[:-1] / spread
    return np.append(slopes, weights[-1] - slopes @ mean)
