"""What the engine takes. Stamps are in nanoseconds; `now` and arrivals are steady seconds."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple

from ..core.box import Box
from ..core.frame import Frame
from ..core.tracking.worker import inline
from ..saved.target_file import SavedTarget


class Image(NamedTuple):
    """`read` decodes the bytes in `data` or raises ValueError. `header` comes back in reports."""

    stamp: int
    data: Any
    read: Callable[[], Frame]
    header: Any = None
    compressed: bool = False


class Choose(NamedTuple):
    """The operator's box. With an id and no size, it chooses that target as it is.

    A stamp of zero means the newest frame; `source` names it in the log. `header` comes back in
    its outcome, and so does a click's.
    """

    box: Box
    stamp: int = 0
    id: str = ""
    class_id: str = ""
    source: str = "Target"
    header: Any = None


class Click(NamedTuple):
    x: float
    y: float
    stamp: int = 0
    source: str = "Click"
    header: Any = None


class Select(NamedTuple):
    """The nearest thing near the middle, by a detector or by depth; else what is at the centre."""

    stamp: int = 0
    source: str = "Select"
    header: Any = None


class Load(NamedTuple):
    """A saved target, which is searched for until it is seen. Its file may still be being read.

    It has its place among the choices from now on. If the reading raises ValueError, it is refused.
    """

    saved: Future[SavedTarget]
    id: str = ""
    stamp: int = 0
    source: str = "Load"
    header: Any = None

    @classmethod
    def of(cls, saved: SavedTarget, id: str = "") -> Load:
        """One that has been read."""
        return cls(inline(lambda: saved), id)


class Detection(NamedTuple):
    box: Box
    class_id: str
    score: float


def by_score(score: float) -> float:
    """A key to sort by. NaN, which is in no order with anything, counts as the lowest."""
    return -math.inf if math.isnan(score) else score


class Detections(NamedTuple):
    """All that a detector found on one frame."""

    found: Sequence[Detection]
    stamp: int


class Drop(NamedTuple):
    id: str


class Stop(NamedTuple):
    """Drop every target, and ignore the detector until the operator chooses or resumes."""


class Resume(NamedTuple):
    """Let the detector start targets again, dropped objects too."""


Choice = Choose | Click | Select | Load
Stamped = Choice | Detections
Command = Stamped | Drop | Stop | Resume
