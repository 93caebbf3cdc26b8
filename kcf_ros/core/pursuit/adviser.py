"""A network's second opinion: on whether a box is the target, and on its place and shape."""

from __future__ import annotations

import math

import numpy as np

from ..box import Box
from ..frame import Frame
from ..network import Network
from .light import RELIT
from .opinion import FAIR, SURE, Opinion, choose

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
# The overlap from which the two have the same box.
_CLOSE = 0.7
# Log-odds that a coarse scan must reach, and that a guess off the place loses in the trend.
_STANDS_OUT, _SLID = 3.0, 2.0
_TREND_RATE, _USUAL_RATE = 0.3, 0.1
# In log-odds: the lead that tells the target from its look-alikes, and how theirs fades.
_OVER_RIVAL, _RIVAL_FADING = 1.5, 0.2
# The share of the way to the network's box that one answer asks for, and that one frame goes.
_CORRECTION_RATE, _EASING = 0.6, 0.5
# While the target looks as it first did, the filter's box is the finer. Between these
# likenesses the network's takes over.
_UNCHANGED, _CHANGED = 0.65, 0.1
# Frames between looks, from each score down. A hopeless place is not worth many.
_INTERVALS = (0.97, 8), (0.9, 4), (0.5, 2), (0.1, 6), (0.0, 16)
# Looks that each frame earns, and that can be saved up for a spell of doubt.
_EARNED, _SAVED = 0.45, 30.0
# Those that a scan of the frame leaves for following up what it finds.
_RESERVE = 10
# A scan sees this much wider than a look, so its places lie this many sides apart.
_SCAN_ZOOM, SCAN_STEP = 1.4, 3.9
# The share of the network's change of size that the filter's box takes over.
_SIZE_RATE = 0.4


class Adviser:
    def __init__(self, network: Network, frame: Frame, box: Box) -> None:
        self._network, self._template = network, network.template(frame, box)
        self._frame, self._looks, self._upheaval = 0, _SAVED, 0.0
        # The best that it has thought of anything that was seen beside the target.
        self._rival = 0.0
        # Changes of a box are shifts in its sides, and logs of stretches. This one undoes the
        # network's own idea of where the target ends.
        first, self._usual, _ = choose(network.guess(self._template, frame, box), box)
        self._taste = _change(first, box).clip(-0.25, 0.25)
        # From the filter's box to the reported one. The filter goes on learning at its own
        # place, so nothing jumps.
        self._correction, self._wanted = np.zeros(4), np.zeros(4)

    @property
    def can_look(self) -> bool:
        return self._looks >= 1

    @property
    def has_looks_to_spare(self) -> bool:
        return self._looks >= _RESERVE

    def tick(self) -> None:
        self._frame += 1
        self._looks = min(self._looks + _EARNED, _SAVED)
        self._correction += _EASING * (self._wanted - self._correction)

    def follow_light(self, frame: Frame, box: Box, upheaval: float) -> None:
        """The network knows the target by its colours too, so it is shown it in each new light."""
        if upheaval > max(self._upheaval, RELIT):
            self._template = self._network.template(frame, box)
        self._upheaval = upheaval

    def note_rival(self, frame: Frame, box: Box) -> None:
        self._rival = max(self.ask(frame, box, None).log_odds_here, self._rival - _RIVAL_FADING)

    def may_be_another(self, opinion: Opinion, by_look: bool) -> bool:
        """Of a place away from the last one. `by_look` stands where the network cannot tell."""
        if opinion.trend > max(self._rival, FAIR) + _OVER_RIVAL:
            return False
        return by_look or self._rival > SURE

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
        chosen, log_odds, here = choose(self._network.guess(self._template, frame, box), box)
        chosen = _changed(chosen, self._taste)
        near = max(here, log_odds - _SLID)
        trend = last.trend + _TREND_RATE * (near - last.trend) if last else near
        return Opinion(chosen, log_odds, here, chosen.overlap(box), trend, self._frame)

    def scan(self, frame: Frame, around: Box) -> Opinion | None:
        """A coarse look at a wide view, and a proper one at anything that stands out in it."""
        self._looks -= 1
        wide = around.scaled(_SCAN_ZOOM, _SCAN_ZOOM)
        box, log_odds, _ = choose(self._network.guess(self._template, frame, wide), around, 0)
        if log_odds < _STANDS_OUT:
            return None
        return self.ask(frame, Box.around(*box.centre, around.width, around.height), None)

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
        rate = _CORRECTION_RATE / (1 + math.exp(FAIR - opinion.log_odds))
        self._wanted += rate * (say * _change(box, opinion.box) - self._wanted)

    def take_over(self, box: Box, opinion: Opinion) -> Box:
        """The filter's box, put where the network has the target."""
        shown = self.corrected(box)
        self.forget_correction()
        resize = _SIZE_RATE * opinion.is_sure
        return _changed(shown, _change(shown, opinion.box) * (1, 1, resize, resize))

    def forget_correction(self) -> None:
        self._correction[:] = self._wanted[:] = 0


def _change(box: Box, to: Box) -> np.ndarray:
    shift = np.subtract(to.centre, box.centre) / box[2:]
    return np.concatenate((shift, np.log(np.divide(to[2:], box[2:]))))


def _changed(box: Box, change: np.ndarray) -> Box:
    dx, dy, across, down = change.tolist()
    return box.moved(dx * box.width, dy * box.height).scaled(math.exp(across), math.exp(down))
