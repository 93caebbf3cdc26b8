"""Recent frames, kept so that a late box can start on the frame that it was drawn on."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Callable
from typing import Any

from ..core.frame import Frame

# A frame that was dropped on its way here is stood in for by a neighbour this near, in ns.
_STAND_IN = 50_000_000


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


@dataclasses.dataclass
class Shot:
    """One good image. `read` gives its frame; a compressed image stays compressed till then."""

    number: int
    stamp: int
    arrival: float
    size: int
    read: Callable[[], Frame]
    processed: bool = True


class History:
    def __init__(self) -> None:
        self._shots: deque[Shot] = deque()
        self._bytes = 0

    @property
    def newest(self) -> Shot | None:
        return self._shots[-1] if self._shots else None

    def add(self, stamp: int, arrival: float, size: int, read: Callable[[], Frame]) -> Shot:
        shot = Shot(self._shots[-1].number + 1 if self._shots else 0, stamp, arrival, size, read)
        self._shots.append(shot)
        self._bytes += size
        return shot

    def trim(self, now: float, seconds: float, megabytes: float) -> None:
        """Drop the oldest frames, but never the newest."""
        while len(self._shots) > 1 and (
            self._bytes > megabytes * 1e6 or now - self._shots[0].arrival > seconds
        ):
            self._bytes -= self._shots.popleft().size

    def find(self, stamp: int) -> Shot | None:
        """The newest frame with this stamp, since a bag that loops repeats them."""
        if not self._shots:
            return None
        shot = min(reversed(self._shots), key=lambda shot: abs(shot.stamp - stamp))
        stamps = [shot.stamp for shot in self._shots]
        between = min(stamps) <= stamp <= max(stamps)
        return shot if between and abs(shot.stamp - stamp) <= _STAND_IN else None

    def after(self, number: int) -> Shot | None:
        """The next processed frame that is still held."""
        if self._shots:
            for index in range(max(number + 1 - self._shots[0].number, 0), len(self._shots)):
                if self._shots[index].processed:
                    return self._shots[index]
        return None

    @property
    def oldest_number(self) -> int:
        return self._shots[0].number if self._shots else 0
