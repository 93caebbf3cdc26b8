"""From records to each regression's rows: what a candidate was on, and how much it counts."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from kcf_ros.core.tracking.confidence import NAMES
from kcf_ros.core.tracking.features import Situation

from .records import Record

_ROWS = 60_000  # of each regression
# A record counts as so many frames at most, so that no one failure outweighs the rest; and one of
# real video as so many at least.
_LONGEST, _SHORTEST = 150, 100
# Weights of real video, against staged episodes.
_REAL = {
    "sequence": 15,
    "sequence, return": 1,
    "sequence, photo": 0.3,
    "crowd": 8,
    "crowd, return": 1.5,
    "crowd, photo": 0.4,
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
# `assisted` plays half as many covers.
_COVERED = {"robust": 8, "assisted": 16}
# Lessons are staged to be hard, so other mistakes are rarer in use, by these factors.
_PREVALENCE = {"followed": 0.55, "nearby": 0.7, "returning": 0.75}


class Rows(NamedTuple):
    features: np.ndarray
    # From 0 to 1, which is on the target.
    labels: np.ndarray
    folds: np.ndarray

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(NAMES, self.features.T, strict=True))

    def only(self, which: np.ndarray) -> Rows:
        return Rows(*(part[which] for part in self))


def rows_of(records: list[Record], part: str) -> dict[str, Rows]:
    """By situation, drawn by their weights."""
    features = np.concatenate([record.features for record in records])
    situations = np.concatenate([record.situations for record in records])
    folds = np.repeat([record.fold for record in records], [len(record.best) for record in records])
    right, wrong, covered = np.hstack([_masses(record) for record in records])
    preset = "assisted" if part == "assisted" else "robust"
    counted = np.concatenate([record.verified for record in records]) | (preset == "robust")
    drawn = {}
    for name in (situation.value for situation in Situation):
        weights = right + _PREVALENCE[name] * wrong + _COVERED[preset] * covered
        weights *= (situations == name) * counted
        # Evenly spaced draws add no noise of their own.
        total = np.cumsum(weights)
        at = np.searchsorted(total, (np.arange(_ROWS) + 0.5) * total[-1] / _ROWS)
        drawn[name] = Rows(features[at], right[at] / weights[at], folds[at])
    return drawn


def _masses(record: Record) -> np.ndarray:
    """Each candidate's weight, shared between being right, wrong, and followed onto a cover."""
    showing = np.minimum(record.showing / 0.3, 1)[record.frames]
    right = np.clip(record.overlaps / 0.2 - 0.4, 0, 1) * showing
    is_followed = record.situations == Situation.FOLLOWED.value
    is_covered = is_followed & (showing < 1) & (record.kind == "cover")
    return _weights(record) * np.array([right, (1 - right) * ~is_covered, (1 - right) * is_covered])


def _weights(record: Record) -> np.ndarray:
    count = len(record.showing)
    by_record = min(_LONGEST / count, 1)
    if record.kind in _REAL:
        by_record *= _REAL[record.kind] * max(_SHORTEST / count, 1)

    numbers, is_off = np.arange(count), record.answer_overlaps <= 0.1
    last_right = np.maximum.accumulate(numbers * (~is_off & (record.showing >= 0.3)))
    decisive = np.convolve(record.showing < 0.001, np.ones(30))[:count] > 0
    spoiled = np.cumsum(record.learned * is_off) > 4
    by_situation = {
        Situation.FOLLOWED: np.where(numbers - last_right > _FRAMES_TO_SETTLE, _SETTLED, 1),
        Situation.NEARBY: np.where(decisive, _DECISIVE, 1) * np.where(spoiled, _SPOILED, 1),
        Situation.RETURNING: np.where(np.isin(numbers, record.declining), 1, _CLOSED),
    }
    by_frame = sum(
        weights[record.frames] * (record.situations == situation.value)
        for situation, weights in by_situation.items()
    )
    return by_record * by_frame * np.where(record.best, 1, _NOT_BEST)
