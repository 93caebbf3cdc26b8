"""The node's engine without DDS: frames and commands go in by hand, on a made-up clock."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from kcf_ros import Box
from kcf_ros.core.tracking.track import Parts
from kcf_ros.engine.inputs import Choose, Detection, Detections, Image
from kcf_ros.engine.report import Report
from kcf_ros.offline.driver import Driver
from kcf_ros.parameter_file import resolve


class Replay(Driver):
    """A report's header is its image's stamp. `parts` stand in for the shipped ones."""

    def __init__(self, rate: float = 30, parts: Parts | None = None, **parameters: Any) -> None:
        self.reports: list[Report] = []
        super().__init__(lambda report: self.reports.append(report), now=100.0)
        self.period = 1 / rate
        if parts:
            self.engine.targets.parts_for = lambda _: parts
        self.engine.configure(*resolve(parameters))

    @property
    def log(self) -> str:
        return "\n".join(line.text for report in self.reports for line in report.log)

    @property
    def seen(self) -> dict[str, Box]:
        """On the last frame that was answered."""
        report = next(report for report in reversed(self.reports) if report.seen is not None)
        return {target.id: target.box for target in report.seen or []}

    @property
    def primary(self) -> tuple[str | None, str]:
        """Its id, and the state."""
        target = self.engine.targets.primary
        return target and target.id, self.engine.state

    def show(self, frame: np.ndarray, stamp: int | None = None) -> int:
        """Returns the frame's stamp."""
        self.wait(self.period)
        stamp = round(self.now * 1e9) if stamp is None else stamp
        self.answer(Image(stamp, frame, lambda: frame, stamp))
        self.engine.learn()
        return stamp

    def choose(self, stamp: int, box: Box, id: str = "") -> None:
        self.send(Choose(box, stamp, id))

    def detect(
        self, stamp: int, boxes: Iterable[Box], class_id: str = "toy", score: float = 0.9
    ) -> None:
        self.send(Detections([Detection(box, class_id, score) for box in boxes], stamp))
