"""What each feature is worth, as log loss on videos left out of the fit. Run `make fit` first."""

from __future__ import annotations

import numpy as np
from scipy.special import expit

from evaluation.videos import FOLDS
from fitting.confidence import COSTS, PARTS, Rows, fit_without, rows_of
from fitting.regression import logits
from fitting.store import WORK, Store
from kcf_ros.core.tracking.confidence import FACTORS
from kcf_ros.core.tracking.features import Situation


def log_losses(rows: dict[Situation, Rows], names: list[str]) -> np.ndarray:
    """In each situation."""
    losses = np.zeros(len(rows))
    for fold in range(FOLDS):
        weights = fit_without(rows, fold, names, None)
        for situation, every in rows.items():
            own = every.only(every.folds == fold)
            factors = [expit(logits(own.columns, weights[name])) for name in FACTORS[situation]]
            chances = np.prod(factors, axis=0).clip(1e-4, 1 - 1e-4)
            each = own.labels * np.log(chances) + (1 - own.labels) * np.log1p(-chances)
            losses[situation] -= each.sum() / len(every.labels)
    return losses


def main() -> None:
    rows, names = rows_of(Store(WORK).records("robust"), COSTS), PARTS["robust"]
    print("| Left out |", *(f"{situation.name.capitalize()} |" for situation in rows))
    whole = log_losses(rows, names)
    print("| Nothing |", *(f"{loss:.4f} |" for loss in whole))
    for left_out in names:
        losses = log_losses(rows, [name for name in names if name != left_out])
        print(f"| {left_out} |", *(f"{loss:+.4f} |" for loss in losses - whole), flush=True)


if __name__ == "__main__":
    main()
