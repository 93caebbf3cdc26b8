"""What the engine returns. Vectors are in the camera's optical frame."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.box import Box
from ..imaging.lens import Vector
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


class Report(NamedTuple):
    """`seen` is None unless a frame was answered. `position` is the primary target's.

    `header` is that of the image which both are about: a depth image that comes after its own
    image gives a position alone.
    """

    state: str
    log: list[Line]
    header: Any = None
    seen: list[SeenTarget] | None = None
    position: Position | None = None
