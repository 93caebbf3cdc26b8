"""Where to look besides the place that is followed: one other place a frame, at most."""

from __future__ import annotations

from collections import deque

from ..box import Box
from ..filter.locator import Locator
from ..frame import Frame, frame_size
from .proposals import Sweep, propose
from .trust import Trust

# A target that has been away for long may be nearer or farther by now.
_LONG_AWAY = 30
_ZOOMS = (1, 1, 1.4, 1, 1 / 1.4)
# In frames: between returns to the last place, and between looks for look-alikes.
_HOME_EVERY, _WATCH_EVERY = 3, 10


class Search:
    def __init__(self, locator: Locator, trust: Trust) -> None:
        self._locator, self._trust = locator, trust
        self._sweep: Sweep | None = None
        self._turn = self._watch_turn = 0
        self._suspect: Box | None = None
        self._until_watch = 0
        self._tried: deque[Box] = deque(maxlen=4)

    def candidate(self, frame: Frame, last_seen: Box, followed: Box, unseen: int) -> Box | None:
        """The next place to try. The sweep widens from `last_seen` until `watch` is called."""
        if unseen % _HOME_EVERY == _HOME_EVERY - 1 and followed.overlap(last_seen) < 0.3:
            return last_seen
        if self._sweep is None:
            self._tried.clear()
            self._sweep, self._turn = Sweep(last_seen, *frame_size(frame)), 0
        turn, self._turn = self._turn, self._turn + 1
        zoom = _ZOOMS[turn % len(_ZOOMS)] if unseen > _LONG_AWAY else 1
        box = self._propose(
            frame, self._sweep.box_at(turn).scaled(zoom, zoom), followed, *self._tried
        )
        self._tried.append(box or followed)
        return box

    def watch(self, frame: Frame, target: Box, min_score: float) -> None:
        """While the target is in sight, whatever else resembles it is known not to be it."""
        self._sweep = None
        self._until_watch -= 1
        suspect, self._suspect = self._suspect, None
        if not suspect and self._until_watch > 0:
            return
        self._until_watch = _WATCH_EVERY
        sweep = Sweep(target, *frame_size(frame))
        box = suspect or self._propose(frame, sweep.box_at(self._watch_turn), target)
        self._watch_turn += not suspect
        rival = box and self._trust.judge(self._locator.look(frame, box))
        if rival and rival.sighting.box.overlap(target) < 0.1:
            self._trust.note_rival(rival, 1 / len(sweep))
            # A first look is off centre, and scores less than a second one will.
            if not suspect and rival.score > min_score:
                self._suspect = rival.sighting.box

    def _propose(self, frame: Frame, around: Box, *avoid: Box) -> Box | None:
        return propose(frame, around, avoid, self._trust.memory, self._locator.colours)
