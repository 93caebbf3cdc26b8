"""The tracker's answer to one frame."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any

from .box import Box
from .pose import Pose


@dataclasses.dataclass(frozen=True, slots=True)
class Estimate:
    """`box` is the best guess also when `visible` is false; steer only by a visible one.

    It unpacks as box, score and visible. The box is upright, round the target, which has turned
    clockwise by `angle` radians since it was chosen. `size` is the target's own width and height.
    """

    box: Box
    score: float
    visible: bool
    angle: float = 0.0
    size: tuple[float, float] | None = None

    @classmethod
    def of(cls, pose: Pose, score: float, visible: bool) -> Estimate:
        return cls(pose.box, score, visible, pose.angle, (pose.width, pose.height))

    @property
    def pose(self) -> Pose:
        width, height = self.size or self.box[2:]
        return Pose(complex(*self.box.centre), width, height, self.angle)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.box, self.score, self.visible))
