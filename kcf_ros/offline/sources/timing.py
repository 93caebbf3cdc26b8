"""Times that keep rising, and the newest frames of a source that cannot wait."""

from __future__ import annotations

import contextlib
import math
import queue
import threading
from collections.abc import Iterator
from typing import Any

SILENCE_SECONDS = 5
# A longer step between two stamps is a jump of the clock, as FFmpeg takes it.
JUMP_SECONDS = 10


class Clock:
    """Seconds from `origin`, or from the first stamp. An unlikely step counts as one frame."""

    def __init__(
        self, rate: float, origin: float | None = None, steps: tuple[float, float] = (0, math.inf)
    ) -> None:
        self._period, self._origin, self._steps = 1 / rate, origin, steps
        self._seconds: float | None = None

    def at(self, stamp: float | None) -> float:
        last = self._seconds
        self._seconds = 0.0 if last is None else last + self._period
        if stamp is not None:
            own = None if self._origin is None else stamp - self._origin
            if own is not None and (last is None or self._steps[0] < own - last <= self._steps[1]):
                self._seconds = own
            else:
                self._origin = stamp - self._seconds
        return self._seconds


def newest(items: Iterator[Any]) -> Iterator[Any]:
    """The first item, and then always the latest. `items` must end by raising."""
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    left = threading.Event()

    def take_all() -> None:
        try:
            while not left.is_set() and threading.main_thread().is_alive():
                latest = next(items)
                with contextlib.suppress(queue.Empty):
                    waiting.get_nowait()
                waiting.put(latest)
            raise ValueError("the program is ending")
        except Exception as error:  # It is raised again in the caller's thread.
            waiting.put(error)

    item = next(items)
    threading.Thread(target=take_all).start()
    try:
        while not isinstance(item, Exception):
            yield item
            item = waiting.get()
        raise item
    finally:
        left.set()
