"""Fit the weights behind `Box.at_point`."""

from __future__ import annotations

import numpy as np
from scipy.special import log_softmax, softmax

from .click_examples import Example
from .regression import solve

# The gain in overlap that makes a candidate e times as likely to be the answer.
WANTED_SOFTNESS = 0.06
UNITS, DECAY = 12, 0.01


def fit_click(data: list[Example], seed: int) -> list[list[float]]:
    """The hidden units, by least cross-entropy between softmaxes of the scores and the overlaps."""
    cues, fits, log_counts = (np.array(part, np.float32) for part in zip(*data, strict=True))
    wanted = softmax(fits / WANTED_SOFTNESS + log_counts, axis=1)
    cues = cues.reshape(fits.size, -1)
    mean, spread = cues.mean(axis=0, dtype=float), cues.std(axis=0, dtype=float)
    cues -= mean
    cues /= spread

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, UNITS).astype(np.float32)
        hidden = np.maximum(cues @ weights[:-2] + weights[-2], 0)
        log_chances = log_softmax((hidden @ weights[-1]).reshape(fits.shape) + log_counts, axis=1)
        # The floor keeps clear of the subnormal numbers that processors are slow on.
        error = (np.exp(np.maximum(log_chances, -30)) - wanted).ravel() / len(fits)
        back = (hidden > 0) * error[:, None]
        slopes = np.vstack([cues.T @ back, back.sum(axis=0)]) * weights[-1]
        value = -(wanted * log_chances).sum(dtype=float) / len(fits) + DECAY * flat @ flat / 2
        return value, np.append(slopes, error @ hidden) + DECAY * flat

    start = np.random.default_rng(seed).normal(0, 0.1, (len(mean) + 2) * UNITS)
    weights = solve(loss, [0] * len(start), start).reshape(-1, UNITS)
    weights[:-2] /= spread[:, None]
    weights[-2] -= mean @ weights[:-2]
    return [[float(f"{value:.4g}") for value in unit] for unit in weights.T]
