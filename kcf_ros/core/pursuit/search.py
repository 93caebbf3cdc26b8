"""Where to look besides the place that is followed: one other place a frame, at most."""

from __future__ import annotations

from collections import deque

import numpy as np

from ..box import Box, kept_in
from ..filter.colour import ColourModel
from ..frame import Frame, frame_size
from .adviser import SCAN_STEP, Adviser
from .cues import measure, resemblance
from .history import LookAlike
from .judge import Candidate, Judge, Trail
from .proposals import TILE_STEP, propose

SAME_PLACE = 0.3  # in overlap
# A target that has been away for long may be nearer or farther by now, and is in no hurry.
_LONG_AWAY = 10
_ZOOMS = (1.3, 1 / 1.3), (1.6, 1 / 1.6)
# The scores from which a place is judged again on the next frame, and shown to the network.
_PROMISING, _WORTH_ASKING = 0.24, 0.05
_WATCH_EVERY, _FIRST_WATCH = 12, 4
# Shares of the target's own resemblance, from which a look-alike is taken seriously.
_WORTH_GOING_ON, _LIKELY = 0.45, 0.65
# The network scans the frame after this many frames unseen.
_SCAN_AFTER = 30
# A proposal is judged if it is no more than this far under the level of the earlier ones.
_SLACK = 0.1
_LEVEL_RATE = 0.1


class Search:
    def __init__(self, judge: Judge, colours: ColourModel, adviser: Adviser | None) -> None:
        self._judge, self._colours, self._adviser = judge, colours, adviser
        self._memory, self._history = judge.memory, judge.history
        self._turn = self._scans = self._watch_turn = self._until_watch = 0
        self._tried: deque[Box] = deque(maxlen=4)
        self._level = 0.0

    def challenger(self, frame: Frame, followed: Candidate) -> Trail | None:
        """Another place that may be the target, to be judged again on the next frame."""
        return self._proposed(frame, followed) or self._scanned(frame)

    @property
    def _is_scanning(self) -> bool:
        return self._history.unseen > _SCAN_AFTER

    def _scanned(self, frame: Frame) -> Trail | None:
        """A target that has turned is like none of its memories, but the network may know it."""
        adviser = self._adviser
        if not (adviser and adviser.has_looks_to_spare and self._is_scanning):
            return None
        last = kept_in(self._history.last_place, *frame_size(frame))
        place, _ = _tile(last, frame, self._scans, (SCAN_STEP * last.side,) * 2)
        self._scans += 1
        opinion = adviser.scan(frame, place)
        return Trail.pointed_at(opinion) if opinion and opinion.is_sure else None

    def _proposed(self, frame: Frame, followed: Candidate) -> Trail | None:
        box = self._next_place(frame, followed.trail.box)
        if box is None:
            return None
        other = self._judge.near(frame, Trail(box), box)
        found, cues = other.trail, other.evidence.cues
        if found.box.overlap(followed.trail.box) >= SAME_PLACE:
            return None
        self._history.note_searched(cues)
        worth_asking = _PROMISING if self._is_scanning else _WORTH_ASKING
        if self._adviser and other.score > worth_asking and self._adviser.can_look:
            opinion = self._adviser.ask(frame, found.box, None)
            if opinion.is_sure:
                return Trail.pointed_at(opinion)
            return None if other.may_be_another else found._replace(opinion=opinion)
        promising = other.score > max(_PROMISING, followed.score * 0.7)
        return found if promising and not other.may_be_another else None

    def watch(self, frame: Frame, target: Box, frames: int = 1) -> None:
        """While the target is seen, note its look-alikes: now and then, in one tile."""
        self._turn = self._scans = 0
        self._tried.clear()
        self._until_watch -= frames
        if self._until_watch > 0:
            return
        self._until_watch = _WATCH_EVERY
        turn, self._watch_turn = self._watch_turn, self._watch_turn + 1
        tile, tiles = _tile(target, frame, turn % 2 * (turn // 2 + 1))
        # Where there is one look-alike there may be a row of them, so the first watch goes on.
        passed = [target]
        for _ in range(1 if turn else _FIRST_WATCH):
            found = self._look_alike(frame, tile, passed)
            if found is None:
                return
            if found.box.overlap(target) < 0.1:
                self._note(frame, found, 1 / tiles)
            if found.resemblance < _WORTH_GOING_ON * resemblance(self._history.usual):
                return
            passed.append(found.box)

    def _look_alike(self, frame: Frame, tile: Box, passed: list[Box]) -> LookAlike | None:
        proposal = propose(frame, tile, passed, self._memory, self._colours)
        if proposal is None:
            return None
        box, locator = proposal.box, self._judge.locator
        # A first look is off centre, so a likely place gets a second.
        for _ in range(2):
            location = locator.locate(frame, box)
            box = location.box
            resembles = resemblance(measure(location, locator, self._memory).cues)
            if resembles < _LIKELY * resemblance(self._history.usual):
                break
        return LookAlike(box, resembles)

    def _note(self, frame: Frame, found: LookAlike, sweep_share: float) -> None:
        history = self._history
        history.note_look_alike(found, sweep_share)
        least = max(
            0.9 * history.look_alikes[0].resemblance, _WORTH_GOING_ON * resemblance(history.usual)
        )
        if self._adviser and found.resemblance >= least:
            self._adviser.note_rival(frame, found.box)

    def _next_place(self, frame: Frame, followed: Box) -> Box | None:
        """Odd turns go round all tiles in order, and even ones to the last place and its tile."""
        turn, self._turn = self._turn, self._turn + 1
        last = kept_in(self._history.last_place, *frame_size(frame))
        if turn % 4 == 2:
            return last if followed.overlap(last) < SAME_PLACE else None
        tile, tiles = _tile(last, frame, turn % 2 * (turn // 2 + 1))
        sweep = turn // (2 * tiles if turn % 2 else 4)
        zooms = _ZOOMS[sweep % 2] if self._history.unseen > _LONG_AWAY else ()
        found = propose(frame, tile, (followed, *self._tried), self._memory, self._colours, zooms)
        self._tried.append(found.box if found else followed)
        if found is None:
            return None
        # Most tiles hold nothing, so only a proposal above the usual level is worth judging.
        self._level += (_LEVEL_RATE if turn else 1) * (found.rank - self._level)
        return found.box if found.rank >= self._level - _SLACK or turn < _LONG_AWAY else None


def _tile(box: Box, frame: Frame, rank: int, steps: tuple[float, ...] = ()) -> tuple[Box, int]:
    """The box moved to the middle of the tile of this rank in distance, and how many there are."""
    across, down = (
        step * np.arange(-round(start / step), round((size - start) / step) + 1)
        for start, size, step in zip(
            box.centre,
            frame_size(frame),
            steps or (box.width * TILE_STEP, box.height * TILE_STEP),
            strict=True,
        )
    )
    moves = (across[:, None] + 1j * down).ravel()
    move = complex(moves[np.abs(moves).argsort(kind="stable")[rank % len(moves)]])
    return box.moved(move.real, move.imag), len(moves)
