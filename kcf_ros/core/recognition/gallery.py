"""What is remembered of the target's appearance, and of the things that were seen beside it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .. import _native
from ..filter.descriptor import (
    BAND_COLOURS,
    FIRST,
    LENGTH,
    RECENT,
    SIMILARITY,
    USUAL,
    compare,
)
from .embeddings import Embeddings
from .portrait import Portrait

# Views after the first. The earliest few are never replaced.
_MOST_VIEWS, _KEPT_VIEWS, _MOST_DISTRACTORS = 5, 2, 16
# What a distractor's similarity to the target keeps each time that another is noted.
_FADING = 0.997
# From this similarity to the target on, nothing tells a distractor from it.
_TWIN = 0.65
# From this similarity on, two distractors are one.
_SAME = 0.7
# What is this much more like the first view than the reported box is, may be the target itself.
_OVER_REPORTED = 0.15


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
        # Each distractor's similarity to the usual template, when it was noted.
        self._threats: list[float] = []
        self.has_twin = False
        self.embeddings = Embeddings()

    @property
    def own(self) -> np.ndarray:
        """The descriptors of the templates and the views."""
        return self._rows[: self._views_end]

    @property
    def distractors(self) -> np.ndarray:
        return self._rows[self._views_end : self._views_end + len(self._threats)]

    def compare(self, descriptor: np.ndarray) -> Comparison:
        end = self._views_end
        rows = compare(descriptor, self._rows[: end + len(self._threats)])[0]
        return Comparison(
            rows[: FIRST + 1].tolist(),
            np.maximum.reduce(rows[FIRST:end]).tolist(),
            np.maximum.reduce(rows[end:], initial=0).tolist(),
        )

    def learn(self, descriptor: np.ndarray, recent: float, usual: float) -> None:
        _native.absorb(self.templates[RECENT], descriptor, recent)
        _native.absorb(self.templates[USUAL], descriptor, usual)

    def relight(self, descriptor: np.ndarray, rate: float) -> None:
        """Views stay as they were, but for the light that they are seen in."""
        colours = self.own[:, BAND_COLOURS]
        colours += rate * (descriptor[BAND_COLOURS] - colours)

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

    def add_distractor(self, descriptor: np.ndarray, reported: Comparison) -> None:
        """It takes the place of itself, or else of the one that is least like the target."""
        end, threats = self._views_end, self._threats
        compared = compare(descriptor[None], self._rows[: end + len(threats)])[0, :, SIMILARITY]
        if compared[FIRST] > reported.templates[FIRST][SIMILARITY] + _OVER_REPORTED:
            return
        threats[:] = [each * _FADING for each in threats]
        threat, row = compared.item(USUAL), len(threats)
        if threats and compared[end:].max() > _SAME:
            row = int(compared[end:].argmax())
        elif row == _MOST_DISTRACTORS:
            row = threats.index(min(threats))
            if threats[row] > threat:
                return
        threats[row : row + 1], self._rows[end + row] = [threat], descriptor
        self.has_twin = max(threats) > _TWIN
