"""Give each stamped command its own frame, at once or when that frame comes, or refuse it."""

from __future__ import annotations

import math
from collections.abc import Callable

from .history import HeldFrame, History
from .inputs import Choose, Detections, Load, Stamped

WAIT_SECONDS = 5.0
_MOST_WAITING = 100
REPLACED = "a later choice replaced it"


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
        if held and (has_input or held is not newest) and not _is_unread(command):
            try:
                self._act(command, held)
                if not isinstance(command, Detections):
                    self.overtake_loads()
            except ValueError as error:
                self._refuse(command, str(error))
        elif held and not wants_newest:
            self._refuse(command, "the camera has sent nothing since its frame")
        elif newest and not wants_newest and command.stamp < newest.stamp:
            self._refuse(command, self._why_no_frame(command.stamp, newest))
        elif sum(type(other) is type(command) for other, _ in self._waiting) >= _MOST_WAITING:
            self._refuse(command, f"{_MOST_WAITING} others wait for a frame. {_advice(command)}")
        else:
            # A camera may take any time to start, and a saved target does not grow stale.
            is_patient = isinstance(command, Load) and not newest
            self._waiting.append((command, math.inf if is_patient else received))

    def overtake_loads(self) -> None:
        """Those that wait must not undo a choice that was made after them."""
        self._refuse_if(lambda command, _: REPLACED if isinstance(command, Load) else "")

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
        self._refuse_if(lambda command, received: _why_hopeless(command, now - received))

    def cancel(self, id: str) -> bool:
        """Whether a choice with this id was waiting."""

        def why(command: Stamped, _: float) -> str:
            is_named = isinstance(command, Choose | Load) and command.id == id
            return "it was dropped before its frame came" if is_named else ""

        return self._refuse_if(why)

    def clear(self, reason: str) -> None:
        waiting, self._waiting = self._waiting, []
        for command, _ in waiting:
            if not isinstance(command, Detections):
                self._refuse(command, reason)

    def _refuse_if(self, why: Callable[[Stamped, float], str]) -> bool:
        """Those that wait for which `why` gives a reason. Returns whether there were any."""
        judged = [(pair, why(*pair)) for pair in self._waiting]
        self._waiting = [pair for pair, reason in judged if not reason]
        for (command, _), reason in judged:
            if reason:
                self._refuse(command, reason)
        return len(self._waiting) < len(judged)

    def _why_no_frame(self, stamp: int, newest: HeldFrame) -> str:
        if not stamp:
            return "it has no stamp. The sender must copy its image's stamp"
        if stamp > min(held.stamp for held in self._history.frames):
            return "no frame that came has its stamp. The sender must copy its image's stamp"
        return (
            f"it is too late: its frame, {(newest.stamp - stamp) / 1e9:.1f} s before the newest, "
            "is no longer held (see buffer_seconds), or its stamp is not the image's"
        )


def _is_unread(command: Stamped) -> bool:
    return isinstance(command, Load) and not command.saved.done()


def _why_hopeless(command: Stamped, waited: float) -> str:
    if isinstance(command, Load) and command.saved.done() and command.saved.exception():
        return str(command.saved.exception())
    if waited <= WAIT_SECONDS:
        return ""
    if _is_unread(command):
        return f"its file was not read within {WAIT_SECONDS:g} s"
    advice = f" with its stamp. {_advice(command)}" if command.stamp else ""
    return f"no frame came within {WAIT_SECONDS:g} s{advice}"


def _advice(command: Stamped) -> str:
    zero = "" if isinstance(command, Detections) else ", or send zero for the newest frame"
    return f"The sender must copy its image's stamp{zero}"
