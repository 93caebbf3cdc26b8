"""What the engine returns. Vectors are in the camera's optical frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.box import Box
from ..core.estimate import Estimate
from ..core.frame import Frame
from ..core.pose import Pose
from ..imaging.lens import Vector
from .inputs import Choice
from .log import Line


class Position(NamedTuple):
    """Metres, and their 3 x 3 covariance."""

    point: Vector
    covariance: tuple[Vector, Vector, Vector]


class Velocity(NamedTuple):
    """Of the line of sight in rad/s, and of the target in m/s if it has a range."""

    angular: Vector
    linear: Vector | None


class SeenTarget(NamedTuple):
    id: str
    class_id: str
    box: Box
    score: float
    primary: bool
    ray: Vector | None
    position: Position | None
    velocity: Velocity | None
    # The turned box that `box` is round.
    pose: Pose


class DetectorBox(NamedTuple):
    box: Box
    class_id: str
    # The target that it is believed to be, if any.
    id: str


class TargetStatus(NamedTuple):
    id: str
    phase: str
    chosen_by: str
    primary: bool
    estimate: Estimate
    # False while its box is of another size of frame.
    on_frame: bool
    why_unseen: str


class Status(NamedTuple):
    """All that the debug image and the diagnostics show."""

    state: str
    stopped: bool
    # The newest, and the primary target's filter's response on it.
    frame: Frame | None
    response: np.ndarray | None
    targets: list[TargetStatus]
    detector_boxes: list[DetectorBox]
    # Images by their fate: answered, skipped, repeated, broken or missed.
    counts: Counter[str]
    problems: dict[str, str]


class Outcome(NamedTuple):
    """Of a choice: its target's id, and box on the frame with this stamp; or why it is refused.

    A loaded target has no box until it has been seen.
    """

    choice: Choice
    id: str = ""
    box: Box | None = None
    stamp: int = 0
    refusal: str = ""


class Report(NamedTuple):
    """`seen` is None unless a frame was answered. `position` is the primary target's.

    `header` is that of the image which both are about: a depth image that comes after its own
    image gives a position alone. Each choice has one of the `outcomes` of one report, perhaps a
    later one. `image_size` is the width and height of the last frame that was answered.
    """

    state: str
    log: list[Line]
    header: Any = None
    seen: list[SeenTarget] | None = None
    position: Position | None = None
    outcomes: Sequence[Outcome] = ()
    image_size: tuple[int, int] | None = None
