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
_LOOKS = {"peak_change": 2, "sharpness": 0.4, "mismatch": -4, "texture_change": -5}
_IS = {"first_similarity": 4, "distractor_similarity": -2, "runner_up": -2}
FIRST_GUESS: Weights = {
    "robust": {
        "followed clutter": _LOOKS | {"bias": 2},
        "followed distractor": _IS | {"bias": 3},
        "nearby clutter": _LOOKS | {"bias": 0},
        "nearby distractor": _IS | {"distance": -1, "bias": 1},
        "returning clutter": _LOOKS | {"bias": -1},
        "returning distractor": _IS | {"bias": 0},
    }
}


def fit_folds(records: list[Record], part: str, others: list[Weights] | None) -> list[Weights]:
    """The `others` with this part added: fitted without each fold in turn, and then to all."""
    rows, others = rows_of(records, part == "assisted"), others or [{}] * (FOLDS + 1)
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
