"""Who gets a place, who is primary, and who is lost."""

from __future__ import annotations

import itertools

from ..core.box import Box
from ..core.config import TrackerConfig
from ..tracker import prepare
from .history import HeldFrame, History
from .log import Log
from .motion import Motion
from .settings import NodeSettings
from .target import Chooser, Phase, Target
from .track import Track

# A correction that ends up further than this from a seen target has followed something else.
_SAME_OBJECT = 0.3


class Targets:
    def __init__(self, history: History, log: Log) -> None:
        self.config, self.settings = TrackerConfig(), NodeSettings()
        # Oldest first. A starting target displaces nobody until it has reached the newest frame.
        self.placed: dict[str, Target] = {}
        self.starting: list[Target] = []
        self.primary: Target | None = None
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
    def behind(self) -> list[Track]:
        """The tracks that have yet to reach the newest frame."""
        corrections = (target.correction for target in self.placed.values())
        return [*(target.track for target in self.starting), *filter(None, corrections)]

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        # Also with no target: a missing network must show now, and not at the first box.
        prepare(config)
        for track in (*(target.track for target in self.placed.values()), *self.behind):
            track.tracker.reconfigure(config)
        self.config, self.settings = config, settings
        while len(self.placed) > settings.max_targets:
            self._evict([target for target in self.placed.values() if target is not self.primary])

    def start(self, held: HeldFrame, box: Box, by: Chooser, id: str, class_id: str) -> Target:
        """A known id replaces that target. A bad box raises ValueError, and changes nothing."""
        track = Track(held, box, self.config)
        taken = {target.id for target in self.everyone}
        id = id or next(name for name in map(str, self._numbers) if name not in taken)
        target = Target(id, class_id, by, track)
        self.starting = [*(other for other in self.starting if other.id != id), target]
        # Boxes may come faster than they catch up, and only the last few could keep a place.
        del self.starting[: -self.settings.max_targets]
        return target

    def answer(self, held: HeldFrame) -> None:
        for target in self.placed.values():
            if target.phase is not Phase.LOST and target.track.number < held.number:
                target.track.answer(held)
                target.follow_track()

    def learn(self) -> None:
        for target in self.placed.values():
            target.track.learn(self._history.frames[0].number)

    def catch_up(self) -> None:
        """Take the first track that is behind one frame on."""
        for track in self.behind[:1]:
            if held := self._history.after(track.number):
                track.answer(held)
                track.learn(self._history.frames[0].number)
        self.admit()

    def admit(self) -> None:
        """Put to use the tracks that have caught up, in order: the last choice ends up primary."""
        while self.starting and not self._history.after(self.starting[0].track.number):
            self._place(self.starting.pop(0))
        for target in self.placed.values():
            if target.correction and not self._history.after(target.correction.number):
                self._take_correction(target, target.correction)
        if self.primary is None or not self.primary.holds_place:
            for target in self.placed.values():
                if target.chosen_by is Chooser.DETECTOR and target.holds_place:
                    self._make_primary(target)
                    break

    def expire(self, now: float) -> None:
        timeout = self.settings.lost_timeout
        for target in self.placed.values():
            if not timeout or target.phase is Phase.LOST:
                continue
            # One that is seen on every frame of a slow camera is not lost between them.
            patience = self.settings.input_timeout if target.phase is Phase.TRACKING else 0
            if now - target.track.seen_at > max(timeout, patience):
                self._lose(target, f"not seen for {timeout:g} s")
            elif target.chosen_by is Chooser.DETECTOR and now - (target.detected_at or 0) > timeout:
                # The tracker would follow one false detection for ever.
                self._lose(target, f"the detector has not seen it for {timeout:g} s")

    def drop(self, id: str) -> bool:
        """Whether there was such a target."""
        known = any(target.id == id for target in self.everyone)
        self.starting = [target for target in self.starting if target.id != id]
        if (dropped := self.placed.pop(id, None)) and dropped is self.primary:
            self.primary = None
            live = [target for target in self.placed.values() if target.phase is not Phase.LOST]
            chosen = [target for target in live if target.chosen_by is Chooser.PERSON]
            if live:
                self._make_primary(chosen[-1] if chosen else live[0])
        return known

    def clear(self) -> None:
        self.placed, self.starting, self.primary = {}, [], None

    def _place(self, target: Target) -> None:
        by_person = target.chosen_by is Chooser.PERSON
        if by_person:
            self.placed.pop(target.id, None)
        if len(self.placed) >= self.settings.max_targets:
            yielding = [t for t in self.placed.values() if by_person or not t.holds_place]
            if not yielding:
                return
            self._evict(yielding)
        self.placed[target.id] = target
        target.follow_track()
        if by_person:
            self._make_primary(target)

    def _take_correction(self, target: Target, track: Track) -> None:
        target.correction = None
        box, _, believed = track.estimate
        likeness = target.track.likeness
        if target.phase is Phase.TRACKING:
            believed &= box.overlap(target.track.estimate.box) >= _SAME_OBJECT
            likeness = target.track.likeness_near
        if believed and target.chosen_by is Chooser.PERSON:
            # The look that the person chose must vouch for where the correction has got to.
            reached = (held for held in self._history.frames if held.number == track.number)
            believed = any(likeness(held, box) for held in reached)
        if believed:
            # The step from one box to the other is no motion.
            target.track, target.motion, target.phase = track, Motion(), Phase.TRACKING

    def _evict(self, candidates: list[Target]) -> None:
        """A lost target, or else an unseen one, or else the oldest."""
        order = (Phase.LOST, Phase.SEARCHING, Phase.TRACKING)
        leaving = min(candidates, key=lambda target: order.index(target.phase))
        del self.placed[leaving.id]
        if leaving is self.primary:
            self.primary = None

    def _lose(self, target: Target, reason: str) -> None:
        target.phase = Phase.LOST
        self._log.info(f"Target '{target.id}' is lost: {reason}")

    def _make_primary(self, target: Target) -> None:
        self.primary = target
        self._log.info(f"The primary target is '{target.id}'")
