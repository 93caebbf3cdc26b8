"""An embedder's vectors for the target and for others, and what a new one says by comparison.

Nothing is taken on trust from a model. Its cosines are measured against those that it gives this
target and the things round it, and it counts for as much as it has told the two apart.
"""

from __future__ import annotations

import math
import statistics
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ..box import clip
from ..frame import Frame
from ..pose import Pose

_FIRST_VIEWS, _MOST_VIEWS, _MOST_OTHERS, _MOST_SAMPLES = 6, 24, 48, 24
_LIKE_FIRST = 0.55
# Cosines that differ by no more than this many of their spreads tell nothing.
_NO_SEPARATION, _LEAST_SPREAD = 0.8, 0.05


class Embedder(Protocol):
    """It keeps nothing of a target, so that any number of trackers can share it."""

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        """A row of unit length for each pose."""


class Recognition(NamedTuple):
    """Cosines, on a scale where 0 is what others usually get and 1 is the same picture."""

    # To the nearest views, and to the nearest of the first ones.
    similarity: float = 0.0
    to_first: float = 0.0
    # The similarity less that to the nearest known other, and how far it is under the usual one.
    margin: float = 0.0
    shortfall: float = 0.0
    # From 0 to 1: how clearly the model has told this target from others.
    reliability: float = 0.0


class Embeddings:
    def __init__(self) -> None:
        self._views: list[np.ndarray] = []
        self._others: deque[np.ndarray] = deque(maxlen=_MOST_OTHERS)
        # Cosines to the views that there were, of the target and of other things.
        self._genuine: deque[float] = deque(maxlen=_MOST_SAMPLES)
        self._impostors: deque[float] = deque(maxlen=_MOST_SAMPLES)

    @property
    def reliability(self) -> float:
        if not (self._genuine and self._impostors):
            return 0.0
        usual, impostor = statistics.fmean(self._genuine), statistics.fmean(self._impostors)
        spread = _deviation(self._genuine, usual) + _deviation(self._impostors, impostor)
        spread += _LEAST_SPREAD * max(1 - impostor, 0) + 1e-5
        return clip((usual - impostor) / spread - _NO_SEPARATION, 0, 1)

    def enrol(self, embedding: np.ndarray) -> None:
        """A view that is known to be the target's."""
        self._note_genuine(embedding)
        self._views.append(embedding)

    def add_view(self, embedding: np.ndarray) -> None:
        """Of a track that is sure. It must be like the first ones, or a slide would be learned."""
        recognition = self.recognise(embedding)
        self._note_genuine(embedding)
        if recognition.to_first > _LIKE_FIRST and recognition.margin > 0:
            self._views.append(embedding)
            if len(self._views) > _MOST_VIEWS:
                del self._views[_FIRST_VIEWS]

    def add_other(self, embedding: np.ndarray, is_known: bool) -> None:
        """One that is not known to be another only shows what the model gives to most things."""
        if self._views:
            self._impostors.append(_nearest(self._views, embedding))
        if is_known:
            self._others.append(embedding)

    def recognise(self, embedding: np.ndarray) -> Recognition:
        if not (self._genuine and self._impostors):
            return Recognition()
        usual, impostor = statistics.fmean(self._genuine), statistics.fmean(self._impostors)
        unit = max(1 - impostor, 1e-4)
        cosines = np.array(self._views) @ embedding
        cosine = float(np.sort(cosines)[-3:].mean() + cosines.max()) / 2
        other = _nearest(self._others, embedding) if self._others else impostor
        return Recognition(
            similarity=(cosine - impostor) / unit,
            to_first=(float(cosines[:_FIRST_VIEWS].max()) - impostor) / unit,
            margin=(cosine - max(other, impostor)) / unit,
            shortfall=(usual - cosine) / unit,
            reliability=self.reliability,
        )

    def _note_genuine(self, embedding: np.ndarray) -> None:
        if self._views:
            # The latest views are too like this one to say anything of a return.
            self._genuine.append(_nearest(self._views[:-2] or self._views[:1], embedding))


def _deviation(values: Sequence[float], mean: float) -> float:
    return math.dist(values, [mean] * len(values)) / math.sqrt(len(values))


def _nearest(known: Sequence[np.ndarray], embedding: np.ndarray) -> float:
    return float((np.array(known) @ embedding).max())
