"""The engine without a node: time passes only when it is told to, and no work waits."""

from __future__ import annotations

from collections.abc import Callable

from ..engine.engine import Engine
from ..engine.inputs import Command, Image
from ..engine.report import Report


class Driver:
    """The same calls always give the same reports, each of which goes to `on_report`."""

    def __init__(self, on_report: Callable[[Report], None], now: float = 0.0) -> None:
        self.engine, self.now, self._on_report = Engine(now), now, on_report

    def wait(self, seconds: float) -> None:
        self.now += seconds
        self._on_report(self.engine.tick(self.now))

    def answer(self, image: Image) -> Report:
        report = self.engine.answer(image, self.now)
        self._on_report(report)
        return report

    def send(self, command: Command, catch_up: bool = True) -> None:
        self._on_report(self.engine.command(command, self.now))
        if catch_up:
            self.catch_up()

    def catch_up(self) -> None:
        while self.engine.is_behind:
            self._on_report(self.engine.catch_up())
