"""A network's second opinion: on whether a box is the target, and on its place and shape."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..box import SMALLEST_SIDE, Box
from ..frame import Frame
from ..network import Guesses, Network
from .light import RELIT

# Inputs of the score, with their signs as in `CUES`.
OPINION = {
    "asked": 0,
    "network": 1,
    "network_here": 1,
    "agreement": 1,
    "network_trend": 1,
    "opinion_age": 0,
    "network_usual": 0,
}
# What a guess loses in log-odds for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 4.0, 2.0
# Overlaps; and a distance, in sides.
_SAME_OBJECT, _CLOSE, _APART = 0.3, 0.7, 0.15
# Log-odds. Plain background reaches the first at times, and look-alikes the second.
_FAIR, _SURE = 4.0, 6.0
_TREND_RATE, _USUAL_RATE = 0.3, 0.1
# The share of the way to the network's box that one answer asks for, and that one frame goes.
_CORRECTION_RATE, _EASING = 0.6, 0.5
# While the target looks as it first did, the filter's box is the finer. Between these
# likenesses the network's takes over.
_UNCHANGED, _CHANGED = 0.65, 0.1
# Frames between looks, from each score down. A hopeless place is not worth many.
_INTERVALS = (0.97, 8), (0.9, 4), (0.5, 2), (0.0, 6)
# Looks that each frame earns, and that can be saved up for a spell of doubt.
_EARNED, _SAVED = 0.45, 30.0
# The share of the network's change of size that the filter's box takes over.
_SIZE_RATE = 0.4


class Opinion(NamedTuple):
    """What the network said when it was last shown a place."""

    box: Box
    log_odds: float
    # Of its best guess that lies on the place, and the overlap of `box` with the place.
    log_odds_here: float
    agreement: float
    # A running mean of `log_odds_here`.
    trend: float
    frame: int

    @property
    def is_fair(self) -> bool:
        return self.log_odds > _FAIR

    @property
    def is_sure(self) -> bool:
        return self.log_odds > _SURE

    @property
    def agrees(self) -> bool:
        return self.agreement >= _SAME_OBJECT

    def outvotes(self, box: Box) -> bool:
        return self.is_sure and math.dist(self.box.centre, box.centre) > _APART * box.side

    def on_own_box(self) -> Opinion:
        return self._replace(log_odds_here=self.log_odds, agreement=1, trend=self.log_odds)


class Adviser:
    def __init__(self, network: Network, frame: Frame, box: Box) -> None:
        self._network, self._template = network, network.template(frame, box)
        self._frame, self._looks, self._upheaval = 0, _SAVED, 0.0
        # Changes of a box are shifts in its sides, and logs of stretches. This one undoes the
        # network's own idea of where the target ends.
        first, self._usual, _ = _choose(network.guess(self._template, frame, box), box)
        self._taste = _change(first, box).clip(-0.25, 0.25)
        # From the filter's box to the reported one. The filter goes on learning at its own
        # place, so nothing jumps.
        self._correction, self._wanted = np.zeros(4), np.zeros(4)

    @property
    def can_look(self) -> bool:
        return self._looks >= 1

    def tick(self) -> None:
        self._frame += 1
        self._looks = min(self._looks + _EARNED, _SAVED)
        self._correction += _EASING * (self._wanted - self._correction)

    def follow_light(self, frame: Frame, box: Box, upheaval: float) -> None:
        """The network knows the target by its colours too, so it is shown it in each new light."""
        if upheaval > max(self._upheaval, RELIT):
            self._template = self._network.template(frame, box)
        self._upheaval = upheaval

    def is_due(self, last: Opinion | None, score: float) -> bool:
        if last is None:
            return self.can_look
        interval = next(frames for least, frames in _INTERVALS if score >= least)
        # A network that sees the target, but not quite where the filter does, is worth hearing.
        if last.is_sure and (last.agreement < _CLOSE or score < 0.5):
            interval = 1
        return self.can_look and self._frame - last.frame >= interval

    def ask(self, frame: Frame, box: Box, last: Opinion | None) -> Opinion:
        self._looks -= 1
        chosen, log_odds, here = _choose(self._network.guess(self._template, frame, box), box)
        chosen = _changed(chosen, self._taste)
        trend = last.trend + _TREND_RATE * (here - last.trend) if last else here
        return Opinion(chosen, log_odds, here, chosen.overlap(box), trend, self._frame)

    def cues(self, opinion: Opinion | None) -> list[float]:
        """The values of `OPINION`."""
        if opinion is None:
            return [0, 0, 0, 0, 0, 0, self._usual]
        _, log_odds, here, agreement, trend, frame = opinion
        return [1, log_odds, here, agreement, trend, min(self._frame - frame, 10), self._usual]

    def corrected(self, box: Box) -> Box:
        return _changed(box, self._correction)

    def learn(self, box: Box, opinion: Opinion, likeness: float) -> None:
        """From an opinion that agrees with the filter's box, which is this like the first."""
        self._usual += _USUAL_RATE * (opinion.log_odds_here - self._usual)
        say = min(max((_UNCHANGED - likeness) / (_UNCHANGED - _CHANGED), 0), 1)
        rate = _CORRECTION_RATE / (1 + math.exp(_FAIR - opinion.log_odds))
        self._wanted += rate * (say * _change(box, opinion.box) - self._wanted)

    def take_over(self, box: Box, opinion: Opinion) -> Box:
        """The filter's box, put where the network has the target."""
        shown = self.corrected(box)
        self.forget_correction()
        return _changed(shown, _change(shown, opinion.box) * (1, 1, _SIZE_RATE, _SIZE_RATE))

    def forget_correction(self) -> None:
        self._correction[:] = self._wanted[:] = 0


def _change(box: Box, to: Box) -> np.ndarray:
    shift = np.subtract(to.centre, box.centre) / box[2:]
    return np.concatenate((shift, np.log(np.divide(to[2:], box[2:]))))


def _changed(box: Box, change: np.ndarray) -> Box:
    dx, dy, across, down = change.tolist()
    return box.moved(dx * box.width, dy * box.height).scaled(math.exp(across), math.exp(down))


def _choose(guesses: Guesses, box: Box) -> tuple[Box, float, float]:
    """The guess that follows best from this box, its log-odds, and those of the best on the box."""
    boxes, log_odds = guesses.boxes, guesses.log_odds.clip(-12, 16)
    sizes = np.maximum(boxes[:, 2:], SMALLEST_SIDE)
    shifts = (boxes[:, :2] + sizes / 2 - box.centre) / box.side
    distances = np.hypot(shifts[:, 0], shifts[:, 1])
    changes = np.abs(np.log(sizes / box[2:])).sum(axis=1)
    merits = log_odds - _DISTANCE_COST * distances - _CHANGE_COST * changes
    best, here = int(merits.argmax()), float(log_odds.max(where=distances < 0.4, initial=-12))
    return Box(*boxes[best, :2].tolist(), *sizes[best].tolist()), log_odds.item(best), here
