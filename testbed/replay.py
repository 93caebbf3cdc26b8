"""The node's decisions without DDS: frames and boxes go in by hand, on a made-up clock."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from kcf_ros import Box
from kcf_ros.parameter_file import resolve
from kcf_ros.ros.handoff import Detected, Handoff
from kcf_ros.ros.history import History, Shot
from kcf_ros.ros.targets import Target, Targets

RATE = 30


class Replay:
    def __init__(self, **parameters: Any) -> None:
        self.history = History()
        self.log: list[str] = []
        self.targets = Targets(self.history, self.log.append)
        self.targets.configure(*resolve(parameters))
        self._handoff = Handoff(self.targets)
        self._count = 0

    @property
    def seen(self) -> dict[str, Box]:
        return {t.id: t.track.estimate.box for t in self.targets.current.values() if t.visible}

    def show(self, frame: np.ndarray) -> Shot:
        self._count += 1
        now, settings = self._count / RATE, self.targets.settings
        shot = self.history.add(round(now * 1e9), now, frame.nbytes, lambda: frame)
        self.targets.step(shot, frame)
        self.history.trim(now, settings.buffer_seconds, settings.buffer_megabytes)
        return shot

    def choose(self, shot: Shot, box: Box, id: str = "") -> Target:
        target = self.targets.start(shot, box, id, "", by_person=True)
        self.catch_up()
        return target

    def detect(
        self, shot: Shot, boxes: Iterable[Box], class_id: str = "toy", score: float = 0.9
    ) -> None:
        self._handoff.take(shot, [Detected(box, class_id, score) for box in boxes])
        self.catch_up()

    def catch_up(self) -> None:
        while self.targets.late:
            self.targets.catch_up()
