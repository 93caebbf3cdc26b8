"""The targets being followed: who gets a place, who is primary, and who is lost."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Callable

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.frame import Frame
from .history import History, Shot
from .settings import NodeSettings
from .track import Track


@dataclasses.dataclass(eq=False)
class Target:
    id: str
    class_id: str
    by_person: bool
    track: Track
    lost: bool = False
    # Where and when the detector last agreed with it.
    confirmed: tuple[Box, float] | None = None

    @property
    def visible(self) -> bool:
        return not self.lost and self.track.estimate.visible

    @property
    def state(self) -> str:
        return "lost" if self.lost else "tracking" if self.visible else "searching"


class Targets:
    """A track that starts on an old frame waits among the `late` until it has caught up."""

    def __init__(self, history: History, log: Callable[[str], None]) -> None:
        self.config, self.settings = TrackerConfig(), NodeSettings()
        self.current: dict[str, Target] = {}
        self.late: dict[str, Target] = {}
        self.primary_id: str | None = None
        self._history, self._log = history, log
        self._numbers = itertools.count(1)

    @property
    def primary(self) -> Target | None:
        return None if self.primary_id is None else self.current[self.primary_id]

    @property
    def has_room(self) -> bool:
        live = {target.id for target in self.current.values() if not target.lost}
        return len(live | self.late.keys()) < self.settings.max_targets

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        self.config, self.settings = config, settings
        for target in (*self.current.values(), *self.late.values()):
            target.track.tracker.reconfigure(config)
        self._shrink_to(settings.max_targets, keep=self.primary_id)

    def start(self, shot: Shot, box: Box, id: str, class_id: str, by_person: bool) -> Target:
        """Start a target, or restart the one with this id. A bad box changes nothing."""
        track = Track(shot, shot.read(), box, self.config)
        if not id:
            taken = self.current.keys() | self.late.keys()
            id = next(name for name in map(str, self._numbers) if name not in taken)
        target = Target(id, class_id, by_person, track)
        self.late.pop(id, None)
        self.late[id] = target
        # Boxes may come faster than they catch up, and only the last few could keep a place.
        for surplus in [t for t in self.late.values() if t.by_person][: -self.settings.max_targets]:
            del self.late[surplus.id]
        self._admit_those_on_time()
        return target

    def correct(self, target: Target, shot: Shot, box: Box) -> None:
        """Restart a target's track. The old one serves until the new one has caught up."""
        track = Track(shot, shot.read(), box, self.config)
        self.late[target.id] = dataclasses.replace(target, track=track, lost=False)
        self._admit_those_on_time()

    def step(self, shot: Shot, frame: Frame) -> None:
        self.expire(shot.arrival)
        for target in self.current.values():
            if not target.lost and target.track.number < shot.number:
                target.track.step(shot, frame, self._history)

    def catch_up(self) -> None:
        """Take the first late track one frame on."""
        track = next(iter(self.late.values())).track
        if shot := self._history.after(track.number):
            track.step(shot, shot.read(), self._history)
        self._admit_those_on_time()

    def expire(self, now: float) -> None:
        timeout = self.settings.lost_timeout
        for target in self.current.values():
            if timeout and not target.lost and now - target.track.last_seen > timeout:
                # One that is seen on every frame of a slow camera is not lost between them.
                stale = now - target.track.last_seen > self.settings.input_timeout
                if stale or not target.visible:
                    self.lose(target, f"not seen for {timeout:g} s")

    def lose(self, target: Target, reason: str) -> None:
        target.lost = True
        self._log(f"Target '{target.id}' is lost: {reason}")

    def drop(self, id: str) -> bool:
        """Whether there was such a target."""
        dropped = [group.pop(id, None) for group in (self.current, self.late)]
        if id == self.primary_id:
            self.primary_id = None
            live = [target for target in self.current.values() if not target.lost]
            heirs = [target for target in live if target.by_person][::-1] or live
            if heirs:
                self._make_primary(heirs[0])
        return any(dropped)

    def clear(self) -> None:
        self.current.clear()
        self.late.clear()
        self.primary_id = None

    def fill_primary(self) -> None:
        """Unless the primary target is tracked or searched for, take the detector's first."""
        if self.primary is None or self.primary.lost:
            for target in self.current.values():
                if not target.by_person and not target.lost:
                    self._make_primary(target)
                    return

    def _admit_those_on_time(self) -> None:
        # In order, so that the last choice is admitted last.
        while self.late:
            target = next(iter(self.late.values()))
            if self._history.after(target.track.number):
                return
            del self.late[target.id]
            self._admit(target)

    def _admit(self, target: Target) -> None:
        if target.confirmed and target.id in self.current:
            self.current[target.id] = target  # A correction keeps its place in the order.
        elif target.by_person and not target.confirmed:
            self.current.pop(target.id, None)
            self._shrink_to(self.settings.max_targets - 1, keep=None)
            self.current[target.id] = target
            self._make_primary(target)
        elif self.has_room:
            self._shrink_to(self.settings.max_targets - 1, keep=None)
            self.current[target.id] = target
        if not target.by_person:
            self.fill_primary()

    def _shrink_to(self, count: int, keep: str | None) -> None:
        while len(self.current) > count:
            others = (target for target in self.current.values() if target.id != keep)
            leaving = min(others, key=lambda target: (not target.lost, target.visible))
            del self.current[leaving.id]
            if leaving.id == self.primary_id:
                self.primary_id = None

    def _make_primary(self, target: Target) -> None:
        if target.id != self.primary_id:
            self.primary_id = target.id
            self._log(f"The primary target is '{target.id}'")
