"""An embedder's vectors for the target and for others, and what a new one says by comparison.

Nothing is taken on trust from a model. Its cosines are measured against those that it gives this
target and the things round it, and it counts for as much as it has told the two apart.
"""

from __future__ import annotations

import statistics
from collections import deque
from typing import NamedTuple, Protocol

import numpy as np

from ..box import clip
from ..frame import Frame
from ..pose import Pose

_FIRST_VIEWS, _MOST_VIEWS, _MOST_OTHERS, _MOST_SAMPLES = 6, 24, 48, 24
_FEWEST_IMPOSTORS = 3


class Embedder(Protocol):
    """It keeps nothing of a target, so that any number of trackers can share it."""

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        """A row of unit length for each pose."""


class Recognition(NamedTuple):
    """Cosines, on a scale where 0 is what others usually get and 1 is the same picture."""

    similarity: float = 0.0
    # The similarity less that to the nearest known other, and less the target's usual one.
    margin: float = 0.0
    shortfall: float = 0.0
    # From 0 to 1.
    reliability: float = 0.0
    separation: float = 0.0
    rival: float = 0.0


class Embeddings:
    def __init__(self) -> None:
        self._views: list[np.ndarray] = []
        self._others: deque[np.ndarray] = deque(maxlen=_MOST_OTHERS)
        # Cosines to the views that there were, of the target and of other things.
        self._genuine: deque[float] = deque(maxlen=_MOST_SAMPLES)
        self._impostors: deque[float] = deque(maxlen=_MOST_SAMPLES)

    def add_view(self, embedding: np.ndarray) -> None:
        if self._views:
            # The latest view is too like this one to say anything of a return.
            self._genuine.append(float((np.array(self._views[:-2] or self._views[:1]) @ embedding).max()))
        self._views.append(embedding)
        if len(self._views) > _MOST_VIEWS:
            del self._views[_FIRST_VIEWS]

    def add_other(self, embedding: np.ndarray, is_known: bool) -> None:
        """One that is not known to be another only shows what the model gives to most things."""
        if self._views:
            self._impostors.append(float((np.array(self._views) @ embedding).max()))
        if is_known:
            self._others.append(embedding)

    def recognise(self, embedding: np.ndarray) -> Recognition:
        if not self._genuine or len(self._impostors) < _FEWEST_IMPOSTORS:
            return Recognition()
        usual, impostor = statistics.fmean(self._genuine), statistics.fmean(self._impostors)
        unit = max(1 - impostor, 1e-4)
        nearest = np.sort(np.array(self._views) @ embedding)[-3:]
        cosine = float(nearest.mean() + nearest[-1]) / 2
        other = float((np.array(self._others) @ embedding).max()) if self._others else impostor
        spread = float(np.std(self._genuine) + np.std(self._impostors)) + 0.05 * unit
        separation = (usual - impostor) / spread
        return Recognition(
            similarity=(cosine - impostor) / unit,
            margin=(cosine - max(other, impostor)) / unit,
            shortfall=(usual - cosine) / unit,
            reliability=clip(separation - 0.8, 0, 1),
            separation=separation,
            rival=(max(self._impostors) - impostor) / unit,
        )
