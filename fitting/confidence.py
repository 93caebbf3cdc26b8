"""The confidence's weights. They are trained on records, each weighed by what is at stake."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from evaluation.videos import FOLDS, in_parallel
from kcf_ros.core.tracking.confidence import FACTORS, Weights
from kcf_ros.core.tracking.evidence import EvidenceFeatures
from kcf_ros.core.tracking.features import Features, Situation
from kcf_ros.core.tracking.signs import signs_of

from .records import Record
from .regression import fit

NAMES = (*Features._fields, *EvidenceFeatures._fields)
# The features of each part. A network's are fitted on top of the others, which it cannot change.
_OF_NETWORK = [name for name in NAMES if name.startswith("verif")]
_OF_EMBEDDER = [name for name in NAMES if "embed" in name]
PARTS = {
    "robust": [name for name in NAMES if name not in (*_OF_NETWORK, *_OF_EMBEDDER)],
    "assisted": _OF_NETWORK,
    "reid": _OF_EMBEDDER,
}
# Good enough to gather the first rows with.
FIRST_GUESS: Weights = {
    "appearance": {
        "peak_change": 2,
        "sharpness": 0.6,
        "colour_contrast": 5,
        "first_bands": 3,
        "usual_colours": -4,
        "edge_strength_change": -5,
        "young": 1,
        "bias": -0.5,
    },
    "identity": {"off_course": -2, "distractor_similarity": -3, "last_score": 2, "bias": 3},
    "returning": {"sharpness": 0.7, "usual_similarity": 7, "rival": -6, "bias": -5},
}
_ROWS = 100_000  # of each situation
# A record counts as so many frames at most, so that no one failure outweighs the rest; and one of
# real video as so many at least.
_LONGEST, _SHORTEST = 150, 100
# Weights of real video, against staged episodes.
_REAL = {
    "sequence": 6,
    "sequence, return": 1,
    "sequence, photo": 0.3,
    "crowd": 2,
    "crowd, return": 1,
    "crowd, photo": 0.3,
}
# Of a candidate that was not the answer; of the frames that are covered or soon after; and of those
# after a wrong thing was learned.
_NOT_BEST, _DECISIVE, _SPOILED = 0.3, 3.0, 0.5
# Of a return that the tracker was free to take, and so shows only the hard ones for long.
_CLOSED = 0.15


class Costs(NamedTuple):
    """Some mistakes last, and cost so much more than their own frame."""

    # A followed target that is dropped, and so no longer learned; and one missed in a crowd.
    dropped: float
    passed_by: float
    # A cover or a passer-by that is followed in its place, and so learned; and a wrong return.
    cover: float
    passer_by: float
    stranger: float


COSTS = Costs(dropped=4.5, passed_by=3.5, cover=8, passer_by=2.2, stranger=1.6)
# The rounds are played more boldly, to make the mistakes that the fit must learn from.
BOLD = Costs(dropped=4, passed_by=2, cover=8, passer_by=1.2, stranger=0.5)


class Rows(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    folds: np.ndarray

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, self.features.T, strict=True))

    def only(self, which: np.ndarray) -> Rows:
        return Rows(*(part[which] for part in self))


def fit_folds(
    records: list[Record], names: Collection[str], bases: list[Weights] | None, costs: Costs
) -> list[Weights]:
    """Without each fold in turn, and then to all."""
    rows = rows_of(records, costs)
    jobs = [(rows, fold, names, bases and bases[fold]) for fold in range(FOLDS + 1)]
    return in_parallel(fit_without, jobs)


def fit_without(
    rows: dict[Situation, Rows], fold: int, names: Collection[str], base: Weights | None
) -> Weights:
    signs, weights = signs_of(Features, EvidenceFeatures), {}
    for situation, every in rows.items():
        factors = {
            factor: {name: sign for name, sign in signs[factor].items() if name in names}
            for factor in FACTORS[situation]
        }
        kept = every.only(every.folds != fold)
        weights |= fit(kept.columns, kept.labels, factors, base)
    return weights


def rows_of(records: list[Record], costs: Costs) -> dict[Situation, Rows]:
    """Drawn by their weights."""
    labels = [_labels(record) for record in records]
    weights = np.concatenate([_weights(*pair, costs) for pair in zip(records, labels, strict=True)])
    situations = np.concatenate([record.situations for record in records])
    folds = np.repeat([record.fold for record in records], [len(record.best) for record in records])
    every = Rows(
        np.concatenate([record.features for record in records]), np.concatenate(labels), folds
    )
    drawn = {}
    for situation in Situation:
        # Evenly spaced draws add no noise of their own.
        total = np.cumsum(weights * (situations == situation))
        marks = (np.arange(_ROWS) + 0.5) * total[-1] / _ROWS
        drawn[situation] = every.only(np.searchsorted(total, marks))
    return drawn


def _labels(record: Record) -> np.ndarray:
    """That each candidate is on the target, and that the target shows."""
    showing = np.minimum(record.showing / 0.3, 1)[record.frames]
    return np.clip(record.overlaps / 0.2 - 0.4, 0, 1) * showing


def _weights(record: Record, labels: np.ndarray, costs: Costs) -> np.ndarray:
    count, kind = len(record.showing), record.kind
    decisive = np.convolve(record.showing < 0.001, np.ones(30))[:count] > 0
    spoiled = np.cumsum(record.learned * (record.answer_overlaps <= 0.1)) > 4
    by_frame = np.where(decisive, _DECISIVE, 1) * np.where(spoiled, _SPOILED, 1)
    by_record = min(_LONGEST / count, 1)
    if kind in _REAL:
        by_record *= _REAL[kind] * max(_SHORTEST / count, 1)

    is_return = record.situations == Situation.RETURNING
    is_held = ~is_return & (record.features[:, NAMES.index("last_score")] > 0.5)
    if_missed = costs.dropped * is_held + costs.passed_by * ~is_return * kind.startswith("crowd")
    taken_over = {"cover": costs.cover, "crowd": costs.passer_by}.get(kind, 0)
    if_taken = taken_over * is_held + costs.stranger * is_return
    cost = 1 + labels * if_missed + (1 - labels) * if_taken
    by_row = np.where(
        is_return,
        np.where(np.isin(record.frames, record.declining), 1, _CLOSED),
        by_frame[record.frames],
    )
    return by_record * by_row * np.where(record.best, 1, _NOT_BEST) * cost
