"""What a tracker is given in one run: a clip, a way to start, and perhaps a detector."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kcf_ros import Box

from .clips import Clip


class Detector(NamedTuple):
    """It reads every so many frames, and answers so many later."""

    boxes: Sequence[list[Box]]
    every: int
    late: int

    @classmethod
    def recorded(cls, clip: Clip) -> Detector:
        """The clip's own boxes, at 5 Hz and 150 ms late."""
        return cls(clip.detections, max(round(clip.rate / 5), 1), round(clip.rate * 0.15))

    @classmethod
    def simulated(
        cls, clip: Clip, random: np.random.Generator, every: int, missed: float = 0.1
    ) -> Detector:
        """The truth, up to 8% off in place and size, and late by 0.6 of the period."""

        def found(number: int) -> list[Box]:
            box = clip.box(number)
            if not box or clip.showing[number] <= 0.5 or random.random() < missed:
                return []
            dx, dy, across, down = random.uniform(-0.08, 0.08, 4)
            return [box.moved(dx * box.width, dy * box.height).scaled(1 + across, 1 + down)]

        return cls([found(number) for number in range(clip.length)], every, every * 3 // 5)

    def answered(self, number: int) -> int | None:
        """The frame whose boxes come just after this one, if any do."""
        read = number - self.late
        return read if number and read >= 0 and read % self.every == 0 else None


class Trial(NamedTuple):
    """It starts from the true first box, unless it has another box, a click or a photo."""

    clip: Clip
    detector: Detector | None = None
    box: Box | None = None
    click: tuple[float, float] | None = None
    photo: np.ndarray | None = None

    @property
    def first_box(self) -> Box:
        return self.box or Box(*self.clip.truth[0].tolist())

    @property
    def suits_any_tracker(self) -> bool:
        return self.detector is None and self.click is None and self.photo is None
