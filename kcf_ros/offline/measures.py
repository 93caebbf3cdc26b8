"""A run's figures: OTB's one-pass measures, how far its reports can be trusted, and its time."""

from __future__ import annotations

import dataclasses
import math
from typing import NamedTuple

import numpy as np

from ..core.box import Box
from ..core.estimate import Estimate

OVERLAPS = np.linspace(0, 1, 21)
DISTANCES = np.arange(51)
_PRECISE_PIXELS = 20
_ON_TARGET = 0.1


class Outcome(NamedTuple):
    """For each frame: whether it shows the target, whether a box is reported, and the overlap."""

    present: np.ndarray
    reported: np.ndarray
    overlaps: np.ndarray

    @property
    def success(self) -> np.ndarray:
        """For each frame with the target, and each of the OVERLAPS."""
        return self.overlaps[self.present, None] > OVERLAPS

    @property
    def on_target(self) -> np.ndarray:
        return self.overlaps > _ON_TARGET

    @property
    def wrong(self) -> np.ndarray:
        return self.reported & ~self.on_target

    def held(self, least_overlap: float = _ON_TARGET) -> np.ndarray:
        """For each frame with the target."""
        return (self.reported & (self.overlaps > least_overlap))[self.present]

    def during(self, frames: slice) -> Outcome:
        return Outcome(*(column[frames] for column in self))


@dataclasses.dataclass
class Run:
    """The first estimate is the given box, which took no time."""

    estimates: list[Estimate]
    seconds: list[float] = dataclasses.field(default_factory=list)

    @property
    def reported(self) -> np.ndarray:
        return np.array([estimate.visible for estimate in self.estimates])

    def overlaps(self, truth: np.ndarray) -> np.ndarray:
        """Zero where the target is absent."""
        pairs = zip(self.estimates, truth.tolist(), strict=True)
        return np.array([found.box.overlap(Box(*row)) if row[2] > 0 else 0 for found, row in pairs])


def measure(run: Run, truth: np.ndarray) -> dict[str, np.ndarray]:
    """Numbers, and the `success_curve` and `precision_curve` that two of them come from."""
    present, reported = truth[:, 2] > 0, run.reported
    outcome = Outcome(present, reported, run.overlaps(truth))
    centres = np.array([estimate.box.centre for estimate in run.estimates])
    misses = np.linalg.norm(centres - truth[:, :2] - truth[:, 2:] / 2, axis=1)
    success = outcome.success.mean(axis=0)
    precision = (misses[present, None] <= DISTANCES).mean(axis=0)
    ms = np.array(run.seconds or [math.nan] * max(len(reported) - 1, 1)) * 1e3
    working = ms[reported[1:]] if reported[1:].any() else math.nan
    return {
        "auc": success.mean(),
        "precision": precision[_PRECISE_PIXELS],
        "held": outcome.held().mean(),
        "wrong": outcome.wrong.mean(),
        "ms": np.median(working),
        "mean_ms": ms.mean(),
        "p99_ms": np.percentile(ms, 99),
        "success_curve": success,
        "precision_curve": precision,
    }


def mean_of(figures: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Each run counts the same, however long; a figure that a run lacks is left out."""
    means = {}
    for name in figures[0]:
        values = [run[name] for run in figures]
        means[name] = np.mean([v for v in values if not np.isnan(v).any()] or values, axis=0)
    return means
