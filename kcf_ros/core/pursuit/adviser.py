"""A network's second opinion: on whether a box is the target, and on its place and shape."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..box import Box
from ..frame import Frame
from ..network import Guesses, Network

OPINION = {
    "asked": 0,
    "network": 0,
    "network_here": 1,
    "agreement": 1,
    "network_trend": 1,
    "opinion_age": 0,
    "network_usual": 0,
}
# What a guess loses in log-odds for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 2.0, 3.0
_SAME_OBJECT = 0.3
_SURE = 2.0
_TREND_RATE, _USUAL_RATE = 0.3, 0.1
# The share of the way to the network's box that one answer asks for, and that one frame goes.
_CORRECTION_RATE, _EASING = 0.6, 0.5
# Looks that each frame earns, and that can be saved up for a spell of doubt.
_EARNED, _SAVED = 0.3, 8.0
_ASK_EVERY = 6
_HOPELESS, _SETTLED = 0.1, 0.9


class Opinion(NamedTuple):
    """What the network said when it was last shown a candidate."""

    box: Box
    log_odds: float
    # Of its best guess that lies on the candidate, and the overlap of `box` with the candidate.
    log_odds_here: float
    agreement: float
    # A running mean of `log_odds_here`.
    trend: float
    frame: int

    @property
    def is_sure(self) -> bool:
        return self.log_odds > _SURE

    @property
    def points_elsewhere(self) -> bool:
        return self.is_sure and self.agreement < _SAME_OBJECT

    def on_own_box(self) -> Opinion:
        return self._replace(log_odds_here=self.log_odds, agreement=1, trend=self.log_odds)


class Adviser:
    def __init__(self, network: Network, frame: Frame, box: Box) -> None:
        self._network, self._template = network, network.template(frame, box)
        self._frame, self._looks, self._usual = 0, _SAVED, 8.0
        # From the filter's box to the reported one: shifts in sides, and logs of stretches. The
        # filter goes on learning at its own place, so nothing jumps.
        self._correction, self._wanted = np.zeros(4), np.zeros(4)

    def tick(self) -> None:
        self._frame += 1
        self._looks = min(self._looks + _EARNED, _SAVED)
        self._correction += _EASING * (self._wanted - self._correction)

    @property
    def can_look(self) -> bool:
        return self._looks >= 1

    def is_due(self, last: Opinion | None, score: float) -> bool:
        """On every frame while it could go either way, as far as the saved looks last."""
        if last is None:
            return self.can_look
        in_doubt = _HOPELESS < score < _SETTLED
        return self.can_look and (in_doubt or self._frame - last.frame >= _ASK_EVERY)

    def ask(self, frame: Frame, box: Box, last: Opinion | None) -> Opinion:
        self._looks -= 1
        guesses = self._network.guess(self._template, frame, box)
        chosen, log_odds, here = _choose(guesses, box)
        trend = last.trend + _TREND_RATE * (here - last.trend) if last else here
        return Opinion(chosen, log_odds, here, chosen.overlap(box), trend, self._frame)

    def cues(self, opinion: Opinion | None) -> list[float]:
        """The values of `OPINION`."""
        if opinion is None:
            return [0, 0, 0, 0, 0, 0, self._usual]
        _, log_odds, here, agreement, trend, frame = opinion
        return [1, log_odds, here, agreement, trend, min(self._frame - frame, 10), self._usual]

    def corrected(self, box: Box) -> Box:
        dx, dy, across, down = self._correction.tolist()
        return box.moved(dx * box.width, dy * box.height).scaled(math.exp(across), math.exp(down))

    def learn(self, box: Box, opinion: Opinion, visible: bool) -> None:
        """From an opinion on the place that the filter has in this box."""
        if visible:
            self._usual += _USUAL_RATE * (opinion.log_odds_here - self._usual)
        if opinion.agreement >= _SAME_OBJECT and (visible or opinion.is_sure):
            seen = opinion.box
            shift = np.subtract(seen.centre, box.centre) / box[2:]
            measured = np.concatenate((shift, np.log(np.divide(seen[2:], box[2:]))))
            rate = _CORRECTION_RATE / (1 + math.exp(-opinion.log_odds / 2))
            self._wanted += rate * (measured - self._wanted)

    def forget_correction(self) -> None:
        self._correction[:] = self._wanted[:] = 0


def _choose(guesses: Guesses, box: Box) -> tuple[Box, float, float]:
    """The guess that follows best from this box, its log-odds, and those of the best on the box."""
    boxes, log_odds = guesses.boxes, guesses.log_odds.clip(-12, 16)
    sizes = np.maximum(boxes[:, 2:], 1)
    shifts = (boxes[:, :2] + sizes / 2 - box.centre) / box.side
    distances = np.hypot(shifts[:, 0], shifts[:, 1])
    changes = np.abs(np.log(sizes / box[2:])).sum(axis=1)
    best = int((log_odds - _DISTANCE_COST * distances - _CHANGE_COST * changes).argmax())
    here = log_odds.max(where=distances < 0.4, initial=-12)
    return Box(*boxes[best, :2].tolist(), *sizes[best].tolist()), log_odds.item(best), float(here)
