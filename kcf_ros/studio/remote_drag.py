"""A box that is drawn on a frozen picture while the camera goes on."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..core.box import Box
from ..core.frame import Frame
from ..tracker import Tracker
from .view import View

_BACKLOG_BYTES = 512_000_000
_MOST_CARRIES = 3


class Received(NamedTuple):
    number: int
    header: Any
    read: Callable[[], Frame]
    size: int
    arrival: float


class Drag:
    """Keeps what arrives, to carry the box to the present if the node's own frame is gone."""

    def __init__(self, recent: Iterable[Received]) -> None:
        self.is_drawn = self.is_carried = False
        self._backlog = deque(recent)
        self._carries = 0

    def add(self, frame: Received) -> None:
        self._backlog.append(frame)
        if sum(each.size for each in self._backlog) > _BACKLOG_BYTES:
            self._backlog = deque(list(self._backlog)[::-2][::-1])

    def draw(self, view: View, box: Box) -> Box:
        """The box as it is tracked; ValueError if it cannot be."""
        self._tracker, self.is_drawn = Tracker(view.frame, box), True
        self._backlog = deque(each for each in self._backlog if each.number > view.index)
        return self._tracker.box

    def carry(self) -> bool:
        """Whether it can be carried on. If so, call `step` while it `is_carried`."""
        self._carries += 1
        self.is_carried = self.is_drawn and bool(self._backlog) and self._carries <= _MOST_CARRIES
        return self.is_carried

    def step(self) -> tuple[Any, Box] | None:
        """One frame on. At the newest, its header and the box; or ValueError if that is unseen."""
        frame = self._backlog.popleft()
        estimate = self._tracker.update(frame.read())
        self.is_carried = bool(self._backlog)
        if self.is_carried:
            return None
        if not estimate.visible:
            raise ValueError("The target went out of sight during the drag. Drag again.")
        return frame.header, estimate.box
