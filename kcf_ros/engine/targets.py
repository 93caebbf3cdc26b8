"""Who gets a place, who is primary, and who is lost."""

from __future__ import annotations

import itertools
from collections import deque
from collections.abc import Sequence

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.frame import frame_size
from ..core.recognition.portrait import Portrait
from ..core.tracking.worker import Submit
from .history import HeldFrame, History
from .log import Log
from .networks import Networks
from .settings import NodeSettings
from .target import Chooser, Phase, Target
from .track import BufferedTrack, answer

# Twice the most that `max_targets` allows.
_MOST_DROPPED = 200
# A dropped object is followed until the detector has not reported it for so many seconds.
_DROPPED_SECONDS = 10.0


class Targets:
    def __init__(self, history: History, log: Log, submit: Submit) -> None:
        self.config, self.settings = TrackerConfig(), NodeSettings()
        # Oldest first. A starting target displaces nobody until it has reached the newest frame.
        self.placed: dict[str, Target] = {}
        self.starting: list[Target] = []
        self.primary: Target | None = None
        # They are followed unreported, so that the detector does not start them again.
        self.dropped: deque[Target] = deque(maxlen=_MOST_DROPPED)
        # From the operator's first choice until they resume, the detector makes nobody primary.
        self._operator_leads = False
        self._networks = Networks(submit, log)
        self.parts_for = self._networks.parts_for
        self._history, self._log = history, log
        self._numbers = itertools.count(1)

    @property
    def everyone(self) -> list[Target]:
        return [*self.placed.values(), *self.starting]

    @property
    def has_room(self) -> bool:
        """For the detector."""
        holders = {target.id for target in self.everyone if target.holds_place}
        return len(holders) < self.settings.max_targets

    @property
    def behind(self) -> list[BufferedTrack]:
        """The tracks that have yet to reach the newest frame."""
        return [target.track for target in self.starting]

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        # Also with no target: a missing network must show now, and not at the first box.
        self.parts_for(config)
        for track in (*(target.track for target in self.placed.values()), *self.behind):
            track.tracker.reconfigure(config)
        self.config, self.settings = config, settings
        while len(self.placed) > settings.max_targets:
            self._evict([target for target in self.placed.values() if target is not self.primary])

    def start(
        self, held: HeldFrame, what: Box | Sequence[Portrait], by: Chooser, id: str, class_id: str
    ) -> Target:
        """A known id replaces that target. A bad box raises ValueError, and changes nothing."""
        label = class_id if by is Chooser.DETECTOR else None
        track = BufferedTrack(held, what, self.config, self.parts_for, label)
        taken = {target.id for target in self.everyone}
        id = id or next(name for name in map(str, self._numbers) if name not in taken)
        target = Target(id, class_id, by, track)
        self._operator_leads |= by is Chooser.OPERATOR
        self.starting = [*(other for other in self.starting if other.id != id), target]
        # Boxes may come faster than they catch up, and only the last few could keep a place.
        del self.starting[: -self.settings.max_targets]
        return target

    def choose(self, target: Target) -> None:
        """One that is followed already becomes the operator's latest choice."""
        target.chosen_by, self._operator_leads = Chooser.OPERATOR, True
        if target in self.starting:
            self.starting.append(self.starting.pop(self.starting.index(target)))
        else:
            self.starting = [each for each in self.starting if each.chosen_by is Chooser.DETECTOR]
            self.placed[target.id] = self.placed.pop(target.id)
            self._make_primary(target)

    def resume(self) -> None:
        self._operator_leads = False
        self.dropped.clear()

    def seen_at(self, held: HeldFrame) -> list[tuple[Target, Box]]:
        """Those that were reported on that frame, with their boxes."""
        live = (target for target in self.everyone if target.phase is not Phase.LOST)
        then = ((target, target.track.estimate_at(held)) for target in live)
        return [(target, estimate.box) for target, estimate in then if estimate.visible]

    def knows_whereabouts_at(self, held: HeldFrame) -> bool:
        """If not, any box on that frame may be an object that is followed, or was dropped."""
        size = frame_size(held.read())
        live = (each.track for each in self.everyone if each.phase is not Phase.LOST)
        return all(track.first_number <= held.number for track in live) and all(
            each.track.first_number <= held.number and each.track.size == size
            for each in self.dropped
        )

    def answer(self, held: HeldFrame) -> None:
        running = [
            target
            for target in (*self.placed.values(), *self.dropped)
            if target.track.number < held.number and target.track.is_running
        ]
        unseen = [target for target in running if not target.track.estimate.visible]
        answer([target.track for target in running], held)
        for target in unseen:
            if target.track.estimate.visible and target not in self.dropped:
                self._log.info(f"Target '{target.id}' is back: {target.track.estimate.box}")

    def learn(self) -> None:
        for target in (*self.placed.values(), *self.dropped):
            target.track.learn(self._history.frames[0].number)

    def catch_up(self) -> None:
        """Take the first track that is behind one frame on."""
        for track in self.behind[:1]:
            if held := self._history.after(track.number):
                answer([track], held)
                track.learn(self._history.frames[0].number)
        self.admit()

    def admit(self) -> None:
        """Put to use the tracks that have caught up, in order: the last choice ends up primary."""
        while self.starting and not self._history.after(self.starting[0].track.number):
            self._place(self.starting.pop(0))
        is_open = self.primary is None or not self.primary.holds_place
        if is_open and self.settings.auto_select and not self._operator_leads:
            for target in self.placed.values():
                if target.chosen_by is Chooser.DETECTOR and target.holds_place:
                    self._make_primary(target)
                    break

    def expire(self, now: float) -> None:
        self._networks.report(now)
        timeout = self.settings.lost_timeout
        for target in [each for each in self.dropped if now - each.detected_at > _DROPPED_SECONDS]:
            self.dropped.remove(target)
        for target in self.placed.values():
            if not timeout or target.phase is Phase.LOST or target.track.seen_at is None:
                continue
            # One that is seen on every frame of a slow camera is not lost between them.
            patience = self.settings.input_timeout if target.phase is Phase.TRACKING else 0
            if now - target.track.seen_at > max(timeout, patience):
                self._lose(target, f"not seen for {timeout:g} s")
            elif target.chosen_by is Chooser.DETECTOR and now - target.detected_at > timeout:
                # The tracker would follow one false detection for ever.
                self._lose(target, f"the detector has not seen it for {timeout:g} s")
                target.track.is_abandoned = True

    def drop(self, id: str, now: float) -> bool:
        """Whether there was such a target."""
        leaving = [target for target in self.everyone if target.id == id]
        for target in leaving:
            target.detected_at = now
        self.dropped += [target for target in leaving if target.phase is not Phase.LOST]
        self.starting = [target for target in self.starting if target.id != id]
        if (dropped := self.placed.pop(id, None)) and dropped is self.primary:
            self.primary = None
            live = (target for target in self.placed.values() if target.phase is not Phase.LOST)
            if chosen := [target for target in live if target.chosen_by is Chooser.OPERATOR]:
                self._make_primary(chosen[-1])
            elif self._operator_leads:
                self._log.info("There is no primary target until a choice")
        return bool(leaving)

    def clear(self) -> None:
        self.placed, self.starting, self.primary = {}, [], None
        self.dropped.clear()

    def _place(self, target: Target) -> None:
        by_operator = target.chosen_by is Chooser.OPERATOR
        if by_operator:
            self.placed.pop(target.id, None)
        if len(self.placed) >= self.settings.max_targets:
            yielding = [t for t in self.placed.values() if by_operator or not t.holds_place]
            if not yielding:
                return
            self._evict(yielding)
        self.placed[target.id] = target
        if by_operator:
            self._make_primary(target)

    def _evict(self, candidates: list[Target]) -> None:
        """A lost target, or else an unseen one, or else the oldest."""
        order = (Phase.LOST, Phase.SEARCHING, Phase.TRACKING)
        leaving = min(candidates, key=lambda target: order.index(target.phase))
        del self.placed[leaving.id]
        if leaving is self.primary:
            self.primary = None

    def _lose(self, target: Target, reason: str) -> None:
        target.track.give_up()
        self._log.info(f"Target '{target.id}' is lost: {reason}")

    def _make_primary(self, target: Target) -> None:
        self.primary = target
        self._log.info(f"The primary target is '{target.id}'")
