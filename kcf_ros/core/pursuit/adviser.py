"""A network's second opinion: on whether a place is the target, and on its extent."""

from __future__ import annotations

import numpy as np

from ..box import SMALLEST_SIDE, Box, kept_in
from ..frame import Frame, frame_size
from ..network import Network
from .search import nearest_tile
from .state import Hypothesis, Opinion, State

# Log-odds that plain background does not reach, and that look-alikes seldom do.
SURE, _CERTAIN = 5.0, 10.0
# A look-alike also stays at least this far under the target's usual log-odds.
_SHORTFALL, _USUAL_RATE = 1.5, 0.1
# What a guess loses in log-odds for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 4.0, 2.0
_TREND_RATE, _CORRECTION_RATE = 0.3, 0.6
# While the target is as it first was, the filter's box is the finer. Between these likenesses
# the network's takes over.
_UNCHANGED, _CHANGED = 0.65, 0.1
# Frames between questions: from this score on, and under it.
_CONFIDENT, _RARELY, _OFTEN = 0.95, 8, 2
# After so many frames unseen it scans the frame too, in tiles that lie so many sides apart.
_SCAN_AFTER, _SCAN_STEP = 15, 2.8


class Adviser:
    def __init__(self, network: Network, frame: Frame, box: Box) -> None:
        self._network, self._waited, self._scans = network, 0, 0
        # From the filter's box to the reported one, which eases towards the network's.
        self._correction, self._wanted = np.zeros(4), np.zeros(4)
        # A running mean of the log-odds that the target gets while it is seen.
        self._usual = 0.0
        self.take_template(frame, box)

    def take_template(self, frame: Frame, box: Box) -> None:
        # The network has its own idea of where a target ends, which its first answer shows.
        self._template, self._framing = self._network.template(frame, box), np.zeros(4)
        self._framing = self.ask(frame, Hypothesis(box))[1].change_to(box).clip(-0.25, 0.25)

    def is_certain(self, log_odds: float) -> bool:
        return log_odds > max(_CERTAIN, self._usual - _SHORTFALL)

    def correct(self, box: Box, guess: Box, like_first: float) -> None:
        say = min(max((_UNCHANGED - like_first) / (_UNCHANGED - _CHANGED), 0), 1)
        self._wanted += _CORRECTION_RATE * (say * box.change_to(guess) - self._wanted)

    def corrected(self, box: Box, continues: bool) -> Box:
        """Call once a frame."""
        self._wanted *= continues
        self._correction = continues * (self._correction + self._wanted) / 2
        return box.changed(self._correction)

    def choose(self, frame: Frame, state: State) -> Hypothesis | None:
        """The place to ask about after this frame, if a question is due."""
        self._waited += 1
        if self._waited < (_RARELY if state.score >= _CONFIDENT else _OFTEN):
            return None
        self._waited, self._scans = 0, self._scans + 1 if state.unseen > _SCAN_AFTER else 0
        if state.challenger and not state.challenger.opinion:
            return state.challenger
        if self._scans % 8 == 0 or state.score > 0.3:
            return state.followed
        last = kept_in(state.last_in_scene, *frame_size(frame))
        turn = self._scans - self._scans // 8
        return Hypothesis(nearest_tile(last, frame, turn, [_SCAN_STEP * last.side] * 2)[0])

    def ask(self, frame: Frame, place: Hypothesis) -> tuple[Hypothesis, Box, float]:
        """The place with its new opinion; the guess that follows best from it, and its log-odds."""
        box, (boxes, log_odds) = place.box, self._network.guess(self._template, frame, place.box)
        log_odds, sizes = log_odds.clip(-12, 16), np.maximum(boxes[:, 2:], SMALLEST_SIDE)
        distances = np.hypot(*((boxes[:, :2] + sizes / 2 - box.centre) / box.side).T)
        changes = np.abs(np.log(sizes / box[2:])).sum(axis=1)
        costs = _CHANGE_COST * changes + _DISTANCE_COST * distances * bool(
            place.age or place.followed
        )
        best = int((log_odds - costs).argmax())
        guess = Box(*boxes[best, :2].tolist(), *sizes[best].tolist()).changed(self._framing)
        here = float(log_odds.max(where=distances < 0.4, initial=-12))
        if place.followed and place.streak:
            self._usual += (_USUAL_RATE if self._usual else 1) * (here - self._usual)
        trend = place.opinion.trend if place.opinion else here
        opinion = Opinion(here, trend + _TREND_RATE * (here - trend))
        return (
            place._replace(opinion=opinion),
            kept_in(guess, *frame_size(frame)),
            log_odds.item(best),
        )
