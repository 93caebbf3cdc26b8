"""A detector's late messages, played to the engine together with a walk."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kcf_ros import Box

from .crowds import Walk
from .replay import Replay


class Detector(NamedTuple):
    """It reads every so many frames, and answers so many later."""

    boxes: Sequence[list[Box]]
    every: int
    late: int

    def answered(self, index: int) -> int | None:
        """The frame whose boxes come just after this one, if any do."""
        read = index - self.late
        return read if index and read >= 0 and read % self.every == 0 else None


def recorded(walk: Walk) -> Detector:
    """At 5 Hz, and 150 ms late."""
    return Detector(walk.detections, max(round(walk.rate / 5), 1), round(walk.rate * 0.15))


def made_up(
    truth: Sequence[Box | None], random: np.random.Generator, every: int, missed: float = 0.1
) -> Detector:
    """The truth, 8% off in place and size."""

    def found(box: Box) -> Box:
        dx, dy, across, down = random.uniform(-0.08, 0.08, 4)
        return box.moved(dx * box.width, dy * box.height).scaled(1 + across, 1 + down)

    boxes = [[found(box)] if box and random.random() > missed else [] for box in truth]
    return Detector(boxes, every, every * 3 // 5)


def followed(
    walk: Walk, detector: Detector | None, **parameters: Any
) -> tuple[np.ndarray, np.ndarray]:
    """For each frame, whether a chosen target is reported, and its best guess's overlap."""
    node, stamps, reported, overlaps = Replay(walk.rate, **parameters), [], [], []
    for index, (frame, truth) in enumerate(zip(walk.frames, walk.truth.tolist(), strict=True)):
        stamps.append(node.show(frame))
        if not index:
            node.choose(stamps[0], Box(*truth), "chosen")
        estimate = node.engine.targets.placed["chosen"].track.estimate
        reported.append(estimate.visible)
        overlaps.append(estimate.box.overlap(Box(*truth)) if truth[2] > 0 else 0)
        if detector and (read := detector.answered(index)) is not None:
            node.detect(stamps[read], detector.boxes[read], "person")
    return np.array(reported), np.array(overlaps)
