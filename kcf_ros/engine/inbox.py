"""Give each stamped command its own frame, at once or when that frame comes, or refuse it."""

from __future__ import annotations

from collections.abc import Callable

from .history import HeldFrame, History
from .inputs import Choose, Detections, Stamped

WAIT_SECONDS = 5.0
_MOST_WAITING = 100


class Inbox:
    """`act` may also refuse, by raising ValueError."""

    def __init__(
        self,
        history: History,
        act: Callable[[Stamped, HeldFrame], None],
        refuse: Callable[[Stamped, str], None],
    ) -> None:
        self._history, self._act, self._refuse = history, act, refuse
        self._waiting: list[tuple[Stamped, float]] = []

    def submit(self, command: Stamped, received: float, has_input: bool) -> None:
        """Without input, the newest frame is too old to stand for the present."""
        newest = self._history.newest
        wants_newest = not command.stamp and not isinstance(command, Detections)
        held = newest if wants_newest else self._history.find(command.stamp)
        if held and (has_input or held is not newest):
            try:
                self._act(command, held)
            except ValueError as error:
                self._refuse(command, str(error))
        elif held and not wants_newest:
            self._refuse(command, "the camera has sent nothing since its frame")
        elif newest and not wants_newest and command.stamp < newest.stamp:
            self._refuse(command, self._why_no_frame(command.stamp, newest))
        elif sum(type(other) is type(command) for other, _ in self._waiting) >= _MOST_WAITING:
            self._refuse(command, f"{_MOST_WAITING} others wait for a frame. {_advice(command)}")
        else:
            self._waiting.append((command, received))

    def retry(self, now: float, detections: bool) -> bool:
        """For a new frame: the detector's commands, or the others. Returns whether any waited."""
        self.expire(now)
        waiting, self._waiting = self._waiting, []
        for command, received in waiting:
            if isinstance(command, Detections) == detections:
                self.submit(command, received, has_input=True)
            else:
                self._waiting.append((command, received))
        return bool(waiting)

    def expire(self, now: float) -> None:
        while self._waiting and now - self._waiting[0][1] > WAIT_SECONDS:
            command, _ = self._waiting.pop(0)
            reason = f"no frame came within {WAIT_SECONDS:g} s"
            if command.stamp:
                reason += f" with its stamp. {_advice(command)}"
            self._refuse(command, reason)

    def cancel(self, id: str) -> bool:
        """Whether a choice with this id was waiting."""
        named = [pair for pair in self._waiting if isinstance(pair[0], Choose) and pair[0].id == id]
        for pair in named:
            self._waiting.remove(pair)
            self._refuse(pair[0], "it was dropped before its frame came")
        return bool(named)

    def clear(self, reason: str) -> None:
        waiting, self._waiting = self._waiting, []
        for command, _ in waiting:
            if not isinstance(command, Detections):
                self._refuse(command, reason)

    def _why_no_frame(self, stamp: int, newest: HeldFrame) -> str:
        if not stamp:
            return "it has no stamp. The sender must copy its image's stamp"
        if stamp > min(held.stamp for held in self._history.frames):
            return "no frame that came has its stamp. The sender must copy its image's stamp"
        return (
            f"it is too late: its frame, {(newest.stamp - stamp) / 1e9:.1f} s before the newest, "
            "is no longer held (see buffer_seconds), or its stamp is not the image's"
        )


def _advice(command: Stamped) -> str:
    zero = "" if isinstance(command, Detections) else ", or send zero for the newest frame"
    return f"The sender must copy its image's stamp{zero}"
