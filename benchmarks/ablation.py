"""What each feature is worth, as log loss on videos left out of the fit. Run `make fit` first."""

from __future__ import annotations

from evaluation.videos import FOLDS
from fitting.confidence import fit_without
from fitting.features import PARTS
from fitting.regression import log_loss, logits
from fitting.rows import Rows, rows_of
from fitting.store import WORK, Store


def held_out_loss(rows: Rows, features: list[str]) -> float:
    total = 0.0
    for fold in range(FOLDS):
        own, terms = rows.only(rows.folds == fold), fit_without(rows, fold, features)
        total += log_loss(logits(own.columns, terms), own.labels) * len(own.labels)
    return total / len(rows.labels)


def main() -> None:
    for name, rows in rows_of(Store(WORK).records("robust"), "robust").items():
        features = PARTS["robust"][name]
        print(f"{name}: {(whole := held_out_loss(rows, features)):.4f}")
        for left_out in features:
            loss = held_out_loss(rows, [each for each in features if each != left_out])
            print(f"  without {left_out}: {loss - whole:+.4f}", flush=True)


if __name__ == "__main__":
    main()
