"""The confidence's weights, for each fold of the videos and for all."""

from __future__ import annotations

from collections.abc import Iterable

from evaluation.videos import FOLDS, in_parallel
from kcf_ros.core.tracking.confidence import Weights

from .features import PARTS, SIGNS
from .records import Record
from .regression import Terms, fit
from .rows import Rows, rows_of

# Good enough to gather the first rows with.
_GUESS = {"peak_change": 2, "sharpness": 0.4, "colour_loss": -5, "texture_change": -5}
FIRST_GUESS: Weights = {
    "robust": {
        "followed": _GUESS | {"distractor_match": -8, "bias": 2},
        "nearby": _GUESS | {"distractor_lead": -3, "distance": -1, "bias": 0.5},
        "returning": _GUESS | {"distractor_lead": -3, "bias": 0},
    }
}


def fit_folds(records: list[Record], part: str, others: list[Weights] | None) -> list[Weights]:
    """The `others` with this part added: fitted without each fold in turn, and then to all."""
    rows, others = rows_of(records, part), others or [{}] * (FOLDS + 1)
    jobs = [
        (rows[name], fold, features, weights["robust"][name] if part == "reid" else None)
        for fold, weights in enumerate(others)
        for name, features in PARTS[part].items()
    ]
    fitted = iter(in_parallel(fit_without, jobs))
    return [{**weights, part: {name: next(fitted) for name in PARTS[part]}} for weights in others]


def fit_without(rows: Rows, fold: int, features: Iterable[str], base: Terms | None = None) -> Terms:
    kept = rows.only(rows.folds != fold)
    return fit(kept.columns, kept.labels, {name: SIGNS[name] for name in features}, base)
