"""Which frame a box belongs to."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Callable

from .history import History, Shot

WAIT_SECONDS = 5.0
_MOST_WAITING = 100


@dataclasses.dataclass
class Request:
    """A stamp of zero asks for the newest frame. `act` raises ValueError to refuse."""

    what: str
    stamp: int
    received: float
    act: Callable[[Shot], None]


class Requests:
    """Gives each request its frame: at once, or when that frame comes."""

    def __init__(self, history: History, refuse: Callable[[str, str], None]) -> None:
        self._history, self._refuse = history, refuse
        self._waiting: deque[Request] = deque()

    def submit(self, request: Request, fresh: bool) -> None:
        """`fresh` says whether the newest frame is recent enough to stand for the present."""
        newest = self._history.newest
        shot = self._history.find(request.stamp) if request.stamp else newest
        if shot and (fresh or shot is not newest):
            self._act(request, shot)
        elif newest and request.stamp and request.stamp <= newest.stamp:
            age = (newest.stamp - request.stamp) / 1e9
            self._refuse(
                request.what,
                f"its frame, {age:.2f} s before the newest, is no longer held or is stale "
                "(see buffer_seconds and buffer_megabytes)",
            )
        elif len(self._waiting) >= _MOST_WAITING:
            self._refuse(request.what, f"{_MOST_WAITING} others already wait for a frame")
        else:
            self._waiting.append(request)

    def retry(self, now: float) -> None:
        """Call when a frame has come."""
        self.expire(now)
        for _ in range(len(self._waiting)):
            self.submit(self._waiting.popleft(), fresh=True)

    def expire(self, now: float) -> None:
        while self._waiting and now - self._waiting[0].received > WAIT_SECONDS:
            request = self._waiting.popleft()
            frame = "frame with its stamp" if request.stamp else "frame"
            self._refuse(request.what, f"no {frame} came within {WAIT_SECONDS:g} s")

    def clear(self) -> None:
        self._waiting.clear()

    def _act(self, request: Request, shot: Shot) -> None:
        try:
            request.act(shot)
        except ValueError as error:
            self._refuse(request.what, str(error))
