"""What happens on each frame: the classic loop, and the one that can doubt itself."""

from __future__ import annotations

import math

import numpy as np

from ..box import Box, kept_in
from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.locator import Locator
from ..filter.rates import Rates
from ..frame import Frame, frame_size
from .search import Search
from .trust import Trust, Verdict

# Margins over `min_score`: to be learned, to need no search, and to return after being unseen.
_TO_LEARN, _TO_BE_SURE, _TO_RETURN = 0.027, 0.08, 0.07
# A return far from the last place must score this much more.
_FAR_COST = 0.075
# How far under `min_score` a target may return after a clear rise, or be sized while unseen.
_NEAR_MISS = 0.055
_CLEAR_RISE = 0.175
_OVER_RIVALS = 1.1
# A look-alike that scores this in passing cannot be told from the target once it is followed.
_TWIN_SCORE = 0.7
# The lead that another place needs to be reported, and to be followed while nothing is seen.
_LEAD_TO_REPORT, _LEAD_TO_FOLLOW = 0.1, 0.15
_PASSES_TO_RETURN = 2
_MOMENTUM = 0.4
_UNSEEN_SCORE_RATE = 0.12
_SIZE_PULL = 0.1


class ClassicPursuit:
    """As published: move to the peak and learn there, whatever the score."""

    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.response: np.ndarray | None = None
        self._locator, self._box = Locator(frame, box, config), box

    def step(self, frame: Frame, config: TrackerConfig) -> Estimate:
        sighting = self._locator.locate(frame, self._box)
        zoom = self._locator.fit_size(sighting)
        self._locator.learn(sighting, zoom, Rates(config.update_rate))
        self._locator.learn_colours(sighting, Rates(config.update_rate))
        self._box, self.response = sighting.box, sighting.response
        score = min(max(sighting.peak, 0.0), 1.0)
        return Estimate(self._box, score, score >= config.min_score)

    def assess(self, frame: Frame, box: Box) -> float:
        return min(max(self._locator.look(frame, box).peak, 0.0), 1.0)


class GuardedPursuit:
    """Locate, judge, search if in doubt, and learn only what is trusted."""

    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.response: np.ndarray | None = None
        self._frame_size, self._config = frame_size(frame), config
        self._locator = Locator(frame, box, config)
        self._trust = Trust(self._locator.look(frame, box))
        self._search = Search(self._locator, self._trust)
        # The place that is followed, seen or not; where the target was last seen; and a place
        # elsewhere that passed on the last frame, and must pass again.
        self._box = self._last_seen = box
        self._challenger: Box | None = None
        # A first look is off centre, so a promising place gets a second.
        self._retry: Box | None = None
        self._expected_move = (0.0, 0.0)
        self._learned = self._unseen = self._passes = 0
        # What the followed place has scored while the target was unseen.
        self._unseen_score = 0.0
        if config.search:
            self._search.watch(frame, box, config.min_score)

    def step(self, frame: Frame, config: TrackerConfig) -> Estimate:
        self._config = config
        expected = self._box.moved(*self._expected_move)
        verdict = self._trust.judge(self._locator.locate(frame, expected))
        visible = self._is_visible(verdict)
        doubtful = verdict.score < config.min_score + _TO_BE_SURE if visible else not self._passes
        if config.search and (doubtful or self._challenger):
            verdict, visible = self._try_elsewhere(frame, verdict, visible)
        elif config.search and visible:
            self._search.watch(frame, verdict.sighting.box, config.min_score)

        if visible:
            self._accept(verdict)
        else:
            self._coast(verdict)
        self.response = verdict.sighting.response
        guess = self._box if visible else self._challenger or self._box
        return Estimate(guess, verdict.score, visible)

    def assess(self, frame: Frame, box: Box) -> float:
        return self._trust.judge(self._locator.look(frame, box)).score

    def _is_visible(self, verdict: Verdict) -> bool:
        if not self._unseen:
            return verdict.score >= self._config.min_score
        self._passes = self._passes + 1 if verdict.score >= self._bar(verdict) else 0
        return self._passes >= _PASSES_TO_RETURN

    def _bar(self, verdict: Verdict) -> float:
        """What a returning target must score."""
        bar = self._config.min_score + _TO_RETURN
        if self._unseen > 5:
            # Where nothing resembled the target, a clear rise is enough.
            bar = min(
                bar, max(self._unseen_score + _CLEAR_RISE, self._config.min_score - _NEAR_MISS)
            )
        bar += self._distance_cost(verdict)
        if verdict.sighting.box.overlap(self._last_seen) > 0.1:
            return bar
        rival = self._trust.rival_score
        return math.inf if rival > _TWIN_SCORE else max(bar, rival * _OVER_RIVALS)

    def _distance_cost(self, verdict: Verdict) -> float:
        last = self._last_seen
        sides = math.dist(verdict.sighting.box.centre, last.centre) / last.side
        return _FAR_COST * min(sides / (2 + self._unseen / 5), 1)

    def _try_elsewhere(
        self, frame: Frame, followed: Verdict, visible: bool
    ) -> tuple[Verdict, bool]:
        """Judge one other place, and return the better of the two."""
        confirming, self._challenger = self._challenger, None
        here = followed.sighting.box
        retry, self._retry = self._retry, None
        box = (
            confirming
            or retry
            or self._search.candidate(frame, self._last_seen, here, self._unseen)
        )
        other = box and self._trust.judge(self._locator.look(frame, box))
        if not other or other.sighting.box.overlap(here) > 0.3:
            return followed, visible
        # A look-alike that is only followed must not keep the target from its own place.
        at_home = not visible and other.sighting.box.overlap(self._last_seen) > 0.5
        leads = at_home or other.score >= followed.score + _LEAD_TO_REPORT
        if leads and other.score >= self._bar(other):
            if confirming:
                return other, True
            self._challenger = other.sighting.box
        elif not visible:
            lead = other.score - self._distance_cost(other)
            if lead > followed.score - self._distance_cost(followed) + _LEAD_TO_FOLLOW:
                self._passes = 0
                return other, False
            if not retry and other.score > followed.score:
                self._retry = other.sighting.box
        return followed, visible

    def _accept(self, verdict: Verdict) -> None:
        sighting, rates = verdict.sighting, Rates(self._config.update_rate, self._learned)
        zoom = self._locator.fit_size(sighting)
        if verdict.score >= self._config.min_score + _TO_LEARN and self._trust.is_typical(verdict):
            self._locator.learn(sighting, zoom, rates)
            # The two slow learners take turns, which evens out the time a frame.
            if self._learned % 2:
                self._locator.learn_colours(sighting, rates.times(2))
            else:
                self._trust.memory.learn(verdict.look, rates.times(2))
            self._learned += 1
        self._trust.note(verdict, rates)
        self._retry = None
        (x, y), (before_x, before_y) = sighting.box.centre, self._box.centre
        share = _MOMENTUM if not self._unseen and sighting.box.overlap(self._box) else 0.0
        self._expected_move = share * (x - before_x), share * (y - before_y)
        self._box = self._last_seen = sighting.box
        self._unseen = self._passes = 0

    def _coast(self, verdict: Verdict) -> None:
        """Keep following the best guess, for the target may only have turned or dimmed."""
        self._unseen += 1
        self._expected_move = (0.0, 0.0)
        if not self._passes:
            rate = max(_UNSEEN_SCORE_RATE, 1 / self._unseen)
            self._unseen_score += rate * (verdict.score - self._unseen_score)
        sighting = verdict.sighting
        if verdict.score > self._config.min_score - _NEAR_MISS:
            self._locator.fit_size(sighting)
        # On background the size would wander off, so it is drawn back to the last one seen.
        pull = (self._last_seen.side / sighting.box.side) ** _SIZE_PULL
        self._box = kept_in(sighting.box.scaled(pull, pull), *self._frame_size)
