"""What each feature is worth, as log loss on videos left out of the fit. Run `make fit` first."""

from __future__ import annotations

import pickle

import numpy as np
from scipy.special import expit

from fitting.confidence import NAMES, PARTS, fit_folds, rows_of
from fitting.regression import logits
from fitting.trials import Trial
from fitting.videos import FOLDS, WORK


def log_loss(done: list[Trial], names: list[str]) -> float:
    features, labels, folds = rows_of(done)
    columns, chances = dict(zip(NAMES, features.T, strict=True)), np.zeros(len(labels))
    for fold, weights in enumerate(fit_folds(done, names)[:FOLDS]):
        factors = [expit(logits(columns, factor)) for factor in weights.values()]
        chances[folds == fold] = np.prod(factors, axis=0)[folds == fold]
    chances = chances.clip(1e-4, 1 - 1e-4)
    return -np.mean(labels * np.log(chances) + (1 - labels) * np.log1p(-chances))


def main() -> None:
    done, names = pickle.loads((WORK / "robust.pickle").read_bytes()), PARTS["robust"]
    print(f"Log loss with every feature: {(whole := log_loss(done, names)):.4f}")
    for left_out in names:
        loss = log_loss(done, [name for name in names if name != left_out])
        print(f"Without {left_out}: {loss - whole:+.4f}", flush=True)


if __name__ == "__main__":
    main()
