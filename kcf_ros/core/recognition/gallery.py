"""What is remembered of the target's appearance, and of the things that were seen beside it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..filter.descriptor import (
    BAND_COLOURS,
    FIRST,
    LENGTH,
    LIGHTNESS,
    RECENT,
    SIMILARITY,
    USUAL,
    compare,
)
from ..pose import Pose
from .embeddings import Embeddings
from .portrait import Portrait

# Views after the first. The earliest few are never replaced.
_MOST_VIEWS, _KEPT_VIEWS, _MOST_DISTRACTORS = 5, 2, 8
# What a distractor's similarity keeps each time that another is noted.
_FADING = 0.99


class Distractor(NamedTuple):
    """Something that is known not to be the target, and how like its usual template it was."""

    pose: Pose
    to_usual: float


class Comparison(NamedTuple):
    """A descriptor against the gallery. Each list has the columns of `compare`."""

    templates: list[list[float]]
    # The highest of each column over the target's views, the first included, and over distractors.
    views: list[float]
    distractors: list[float]


class Gallery:
    """The recent and the usual template follow whatever is reported. Views are taken only while
    the track is sure, so they outlast a mistake.
    """

    def __init__(self, descriptor: np.ndarray, portrait: Portrait) -> None:
        # The three templates, the views, and the distractors.
        self._rows = np.zeros((FIRST + 1 + _MOST_VIEWS + _MOST_DISTRACTORS, LENGTH), np.float32)
        self._rows[: FIRST + 1] = descriptor
        self._views_end = FIRST + 1
        self.templates = self._rows[: FIRST + 1]
        self.portraits = [portrait]
        self.distractors: list[Distractor] = []
        self.embeddings = Embeddings()

    @property
    def own(self) -> np.ndarray:
        """The descriptors of the templates and the views."""
        return self._rows[: self._views_end]

    def compare(self, descriptor: np.ndarray) -> Comparison:
        end = self._views_end
        rows = compare(descriptor, self._rows[: end + len(self.distractors)])[0].tolist()
        return Comparison(
            rows[: FIRST + 1],
            [*map(max, rows[FIRST], *rows[FIRST:end])],
            [*map(max, _NOTHING, _NOTHING, *rows[end:])],
        )

    def lightness_change(self, descriptor: np.ndarray) -> float:
        """The least from any view, as a share of the light that the two have."""
        now = descriptor.item(LIGHTNESS)
        known = self._rows[USUAL : self._views_end, LIGHTNESS].tolist()
        return min([abs(now - then) / (now + then + 0.1) for then in known])

    def learn(self, descriptor: np.ndarray, recent: float, usual: float) -> None:
        _native.absorb(self.templates[RECENT], descriptor, recent)
        _native.absorb(self.templates[USUAL], descriptor, usual)

    def relight(self, descriptor: np.ndarray, rate: float) -> None:
        """Views stay as they were, but for the light that they are seen in."""
        own = self.own
        for part in BAND_COLOURS, LIGHTNESS:
            own[:, part] += rate * (descriptor[part] - own[:, part])

    def add_view(self, descriptor: np.ndarray, portrait: Portrait) -> None:
        end, rows = self._views_end, self._rows
        if len(self.portraits) > _MOST_VIEWS:
            oldest = FIRST + 1 + _KEPT_VIEWS
            rows[oldest : end - 1] = rows[oldest + 1 : end]
            del self.portraits[1 + _KEPT_VIEWS]
        else:
            rows[end + 1 :] = rows[end:-1]
            self._views_end += 1
        rows[self._views_end - 1] = descriptor
        self.portraits.append(portrait)

    def add_distractor(self, pose: Pose, descriptor: np.ndarray, compared: Comparison) -> None:
        """It takes the place of itself, or else of the weakest."""
        found = Distractor(pose, compared.templates[USUAL][SIMILARITY])
        known = [Distractor(at, alike * _FADING) for at, alike in self.distractors]
        self.distractors = known
        same = (row for row, old in enumerate(known) if old.pose.overlap(pose) > 0.3)
        row = next(same, len(known))
        if row == _MOST_DISTRACTORS:
            row = min(range(row), key=lambda row: known[row].to_usual)
            if known[row].to_usual > found.to_usual:
                return
        known[row : row + 1], self._rows[self._views_end + row] = [found], descriptor


_NOTHING = [0.0] * (SIMILARITY + 1)
