"""What the engine has to say: events once each, and problems for as long as they stand."""

from __future__ import annotations

import math
from typing import NamedTuple

_SECONDS_TO_NEW_TEXT, _SECONDS_TO_SAME_TEXT = 5.0, 60.0


class Line(NamedTuple):
    text: str
    warning: bool


def printable(text: str) -> str:
    """Ids and classes come from the network, and must not start a line or steer a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


class Log:
    def __init__(self) -> None:
        # By subject, for the diagnostics.
        self.problems: dict[str, str] = {}
        self._lines: list[Line] = []
        self._said: dict[str, tuple[str, float]] = {}

    def info(self, text: str) -> None:
        self._lines.append(Line(printable(text), False))

    def warn(self, text: str) -> None:
        self._lines.append(Line(printable(text), True))

    def problem(self, subject: str, text: str, now: float) -> None:
        """May be called on every frame."""
        self.problems[subject] = printable(text)
        said, when = self._said.get(subject, ("", -math.inf))
        if now - when >= (_SECONDS_TO_SAME_TEXT if text == said else _SECONDS_TO_NEW_TEXT):
            self._said[subject] = (text, now)
            self.warn(text)

    def solved(self, subject: str) -> None:
        self.problems.pop(subject, None)

    def take(self) -> list[Line]:
        lines, self._lines = self._lines, []
        return lines
