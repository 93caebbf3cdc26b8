"""A detector's late messages, played to the engine together with a walk."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kcf_ros import Box
from kcf_ros.engine.target import Phase, Target

from .crowds import Walk, figures
from .replay import Replay


class Detector(NamedTuple):
    """It reads every so many frames, and answers so many later."""

    boxes: Sequence[list[Box]]
    every: int
    late: int


def recorded(walk: Walk) -> Detector:
    """At 5 Hz, and 150 ms late."""
    return Detector(walk.detections, max(round(walk.rate / 5), 1), round(walk.rate * 0.15))


def made_up(walk: Walk, random: np.random.Generator, every: int) -> Detector:
    """The truth, 8% off in place and size, and missed one time in ten."""
    boxes = [
        [Box(*row).changed(random.uniform(-0.08, 0.08, 4))] * (row[2] > 0 and random.random() > 0.1)
        for row in walk.truth.tolist()
    ]
    return Detector(boxes, every, every * 3 // 5)


def play(node: Replay, walk: Walk, detector: Detector) -> Iterator[tuple[Target, int]]:
    """After each frame: the chosen target, and the frame that the detector last answered."""
    stamps, answered = [], 0
    for index, frame in enumerate(walk.frames):
        stamps.append(node.show(frame))
        if not index:
            node.choose(stamps[0], Box(*walk.truth[0].tolist()), "chosen")
        elif index >= detector.late and (index - detector.late) % detector.every == 0:
            answered = index - detector.late
            node.detect(stamps[answered], detector.boxes[answered], "person")
        yield node.engine.targets.placed["chosen"], answered


def followed(walk: Walk, detector: Detector | None, **parameters: object) -> dict[str, float]:
    """The figures of a chosen target, with this detector or none."""
    node, reported, overlaps = Replay(walk.rate, **parameters), [], []
    silent = Detector([], 1, len(walk.frames))
    for (target, _), truth in zip(play(node, walk, detector or silent), walk.truth, strict=True):
        box, _, visible = target.track.estimate
        reported.append(visible and target.phase is not Phase.LOST)
        overlaps.append(box.overlap(Box(*truth)) if truth[2] > 0 else 0)
    return figures(np.array(reported), np.array(overlaps), walk)
