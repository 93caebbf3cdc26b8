"""The records that a step passes along."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..box import Box
from ..filter.locator import Location

# The overlap from which two boxes are on the same thing, and of much the same size too.
SAME_PLACE, SAME_BOX = 0.3, 0.5


class Opinion(NamedTuple):
    """What the network said of a place: its latest log-odds, and their running mean."""

    log_odds: float
    trend: float


class Hypothesis(NamedTuple):
    """A place that may be the target's, and what it carries from frame to frame."""

    box: Box
    # Whether it continues the last frame's best guess.
    followed: bool = False
    # On how many frames it has been scored, and on how many in a row it has reached `min_score`.
    age: int = 0
    streak: int = 0
    # Its lowest score since it was last seen.
    lowest: float = 0.0
    # Running means: of its peak's sharpness, and of its place in the scene.
    sharpness: float = 0.0
    wake: Box | None = None
    opinion: Opinion | None = None
    # The log-odds that a caller from outside adds to its score.
    support: float = 0.0


class Candidate(NamedTuple):
    """A hypothesis on one frame: where the filter has taken it, and what speaks for it there."""

    hypothesis: Hypothesis
    location: Location
    descriptor: np.ndarray
    # To each of the model's templates.
    likeness: list[list[float]]
    # The cues of which the model keeps the usual level, and the inputs of the score.
    levels: Levels
    inputs: list[float]

    @property
    def may_be_twin(self) -> bool:
        return bool(self.inputs[-1])


class Levels(NamedTuple):
    like_usual: float
    like_first: float
    edge_strength: float
    # These depend on the light.
    colour_contrast: float
    first_chroma: float
    first_bands: float
    usual_colours: float


class State(NamedTuple):
    # The best guess, seen or not, and one elsewhere that may take over.
    followed: Hypothesis
    challenger: Hypothesis | None
    # Where it was last seen: carried along with the scene, and fixed in the frame. A camera that
    # follows the target keeps it at the second.
    last_in_scene: Box
    last_in_frame: Box
    # Where a steady course through the scene puts it, and that course in pixels a frame.
    on_course: Box
    course: tuple[float, float] = (0.0, 0.0)
    # Running means of its move in the frame, and of its growth.
    move: tuple[float, float] = (0.0, 0.0)
    growth: float = 0.0
    score: float = 1.0
    # Frames since it was chosen, and since it was last seen.
    age: int = 0
    unseen: int = 0
    # The support that a place gets which the caller has said nothing of.
    support_elsewhere: float = 0.0
