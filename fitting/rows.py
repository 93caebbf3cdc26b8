"""From records to each regression's rows: what a candidate was on, and how much it counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kcf_ros.core.tracking.confidence import MISTAKES, regression_name
from kcf_ros.core.tracking.evidence import EvidenceFeatures
from kcf_ros.core.tracking.features import Features, Situation

from .records import Record

NAMES = (*Features._fields, *EvidenceFeatures._fields)
_ROWS = 60_000  # of each regression
# A record counts as so many frames at most, so that no one failure outweighs the rest; and one of
# real video as so many at least.
_LONGEST, _SHORTEST = 150, 100
# Weights of real video, against staged episodes.
_REAL = {
    "sequence": 6,
    "sequence, return": 1,
    "resized return": 0.5,
    "sequence, photo": 0.3,
    "crowd": 4,
    "crowd, return": 2,
    "crowd, photo": 0.6,
}
# The weight of a candidate that was not the answer.
_NOT_BEST = 0.3
# Of a followed box that has been off the target for so many frames. It has been learned by then,
# so only the first frames of a mistake show how to avoid it.
_SETTLED, _FRAMES_TO_SETTLE = 0.1, 10
# Of an unseen target's frames that are covered or soon after, and after a wrong thing was learned.
_DECISIVE, _SPOILED = 3.0, 0.5
# Of a return that the tracker was free to take, and so shows only the hard ones for long.
_CLOSED = 0.15
# Of a followed box on a cover. It is reported for a few frames only, in which all is decided.
_COVERED = 6
# Lessons are staged to be hard, so most mistakes weigh less in use. A stranger who is taken for a
# returning target stays, and weighs more.
_PREVALENCE = {
    "followed clutter": 0.4,
    "followed distractor": 0.8,
    "nearby clutter": 0.8,
    "nearby distractor": 0.7,
    "returning distractor": 2,
}


class Rows(NamedTuple):
    features: np.ndarray
    # From 0, on the regression's mistake, to 1, on the target.
    labels: np.ndarray
    folds: np.ndarray

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, self.features.T, strict=True))

    def only(self, which: np.ndarray) -> Rows:
        return Rows(*(part[which] for part in self))


def rows_of(records: list[Record], only_verified: bool = False) -> dict[str, Rows]:
    """By regression, drawn by their weights."""
    features = np.concatenate([record.features for record in records])
    situations = np.concatenate([record.situations for record in records])
    folds = np.repeat([record.fold for record in records], [len(record.best) for record in records])
    masses = np.hstack([_masses(record) for record in records])
    if only_verified:
        masses *= np.concatenate([record.verified for record in records])
    drawn = {}
    for situation in Situation:
        right, *mistaken = masses * (situations == situation)
        for mistake, wrong in zip(MISTAKES, mistaken, strict=True):
            name = regression_name(situation, mistake)
            weights = right + _PREVALENCE.get(name, 1) * wrong
            # Evenly spaced draws add no noise of their own.
            total = np.cumsum(weights)
            at = np.searchsorted(total, (np.arange(_ROWS) + 0.5) * total[-1] / _ROWS)
            drawn[name] = Rows(features[at], right[at] / weights[at], folds[at])
    return drawn


def _masses(record: Record) -> np.ndarray:
    """Each candidate's weight, shared between the target and each of the `MISTAKES`."""
    showing = np.minimum(record.showing / 0.3, 1)[record.frames]
    right = np.clip(record.overlaps / 0.2 - 0.4, 0, 1) * showing
    has_lookalikes = record.kind.startswith(("crowd", "twin"))
    is_distractor = (record.on_detection > 0.3) | has_lookalikes & (record.overlaps < 0.15)
    is_covered = (record.situations == Situation.FOLLOWED) & (showing < 1)
    clutter = ~is_distractor * np.where(is_covered, _COVERED, 1)
    return _weights(record) * np.array([right, (1 - right) * clutter, (1 - right) * is_distractor])


def _weights(record: Record) -> np.ndarray:
    count = len(record.showing)
    by_record = min(_LONGEST / count, 1)
    if record.kind in _REAL:
        by_record *= _REAL[record.kind] * max(_SHORTEST / count, 1)

    numbers, is_off = np.arange(count), record.answer_overlaps <= 0.1
    last_right = np.maximum.accumulate(numbers * (~is_off & (record.showing >= 0.3)))
    decisive = np.convolve(record.showing < 0.001, np.ones(30))[:count] > 0
    spoiled = np.cumsum(record.learned * is_off) > 4
    by_situation = np.array(
        [
            np.where(numbers - last_right > _FRAMES_TO_SETTLE, _SETTLED, 1),
            np.where(decisive, _DECISIVE, 1) * np.where(spoiled, _SPOILED, 1),
            np.where(np.isin(numbers, record.declining), 1, _CLOSED),
        ]
    )
    by_frame = by_situation[record.situations, record.frames]
    return by_record * by_frame * np.where(record.best, 1, _NOT_BEST)
