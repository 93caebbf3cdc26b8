"""Means and paired differences, with the interval that other recordings would move them in."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import stats

from .figures import Figure
from .videos import recording_of

BySubject = Mapping[str, Figure]


class Interval(NamedTuple):
    mean: float
    half_width: float
    recordings: int

    @property
    def sign(self) -> int:
        """Zero if zero lies within it."""
        return 0 if abs(self.mean) <= self.half_width else int(np.sign(self.mean))


def interval(figures: BySubject, confidence: float) -> Interval:
    """Student's, over recordings. The runs of one recording are not independent of each other."""
    by_recording = defaultdict(list)
    for subject, figure in figures.items():
        by_recording[recording_of(subject)].append(figure.mean)
    means = np.array([np.mean(each) for each in by_recording.values()])
    if len(means) < 2:
        return Interval(means[0] if len(means) else math.nan, math.inf, len(means))
    quantile = stats.t.ppf((1 + confidence) / 2, len(means) - 1)
    return Interval(means.mean(), quantile * means.std(ddof=1) / len(means) ** 0.5, len(means))


def differences(figures: BySubject, baseline: BySubject) -> BySubject:
    """For the subjects that both have."""
    return {
        subject: Figure(figure.mean - baseline[subject].mean, figure.runs)
        for subject, figure in figures.items()
        if subject in baseline
    }
