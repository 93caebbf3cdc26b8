"""What a session's thread hands to the window."""

from __future__ import annotations

import dataclasses
import queue
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.box import Box
from ..draw import Mark

SCORES_SHOWN = 200


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    frame: np.ndarray
    index: int
    state: str
    marks: tuple[Mark, ...] = ()
    scores: tuple[float, ...] = ()
    milliseconds: float | None = None
    response: np.ndarray | None = None
    # What its session knows the frame by.
    header: Any = None
    detector_boxes: tuple[tuple[Box, bool], ...] = ()
    # How many frames after this one are tracked already.
    later_results: int = 0


def in_tenths(box: Box) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in box._asdict().items())


class Session:
    """Does its work on one thread of its own, so that the window never waits."""

    def __init__(self) -> None:
        self.view: View | None = None
        # Text for the user, and whether it is an error.
        self.notes: queue.SimpleQueue[tuple[str, bool]] = queue.SimpleQueue()
        self._orders: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._closing = False
        self._thread = threading.Thread(target=self._serve)

    def begin(self) -> None:
        self._thread.start()

    def order(self, action: Callable[..., None], *arguments: Any) -> None:
        """Have the session's thread do this."""
        self._orders.put(lambda: action(*arguments))

    def close(self) -> None:
        self._closing = True
        self._thread.join()

    def work(self) -> None:
        """Do what is due between orders, or wait a few milliseconds."""
        raise NotImplementedError

    def _serve(self) -> None:
        while not self._closing:
            try:
                (self.work if self._orders.empty() else self._orders.get())()
            except Exception as error:  # Whatever it is, the window must say it and live on.
                self.notes.put((str(error), True))
