"""What happens on each frame: the classic loop, and the one that can doubt itself."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .box import Box, kept_in
from .config import TrackerConfig
from .frame import Frame, frame_size
from .locator import Locator
from .rates import Rates
from .search import Sweep, propose
from .trust import Trust, Verdict
from .tuning import K


class Estimate(NamedTuple):
    """`box` is the best guess also when `visible` is false; steer only by a visible one."""

    box: Box
    score: float
    visible: bool


class ClassicPursuit:
    """As published: move to the peak and learn there, whatever the score."""

    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.response: np.ndarray | None = None
        self._locator, self._box = Locator(frame, box, config), box

    def step(self, frame: Frame, config: TrackerConfig) -> Estimate:
        sighting = self._locator.locate(frame, self._box)
        zoom = self._locator.fit_size(sighting)
        self._locator.learn(sighting, zoom, Rates(config.update_rate))
        self._box, self.response = sighting.box, sighting.response
        score = min(max(sighting.peak, 0.0), 1.0)
        return Estimate(self._box, score, score >= config.min_score)

    def assess(self, frame: Frame, box: Box) -> float:
        return min(max(self._locator.look(frame, box).peak, 0.0), 1.0)


class GuardedPursuit:
    """Locate, judge, search if in doubt, and learn only what is trusted."""

    def __init__(self, frame: Frame, box: Box, config: TrackerConfig) -> None:
        self.response: np.ndarray | None = None
        self._size, self._config = frame_size(frame), config
        self._locator = Locator(frame, box, config)
        self._trust = Trust(self._locator.look(frame, box))
        # The place that is followed, seen or not; where the target was last seen; and a place
        # elsewhere that passed on the last frame, and must pass again.
        self._box = self._last_seen = box
        self._challenger: Box | None = None
        self._suspect: Box | None = None
        self._sweep: Sweep | None = None
        self._frames = self._learned = self._unseen = self._passes = 0
        self._search_turn = self._watch_turn = 0
        self._velocity = (0.0, 0.0)
        self._level = 0.0
        if config.search:
            self._watch(frame)

    def step(self, frame: Frame, config: TrackerConfig) -> Estimate:
        self._config = config
        self._frames += 1
        verdict = self._trust.judge(self._locator.locate(frame, self._box.moved(*self._velocity)))
        visible = self._is_visible(verdict)
        doubtful = verdict.score < config.min_score + K.doubt if visible else not self._passes
        searching = config.search and (doubtful or self._challenger is not None)
        if searching:
            verdict, visible = self._search(frame, verdict, visible)

        if visible:
            self._accept(verdict)
        else:
            self._coast(verdict)
        self.response = verdict.sighting.response
        if visible and config.search and not searching:
            self._sweep = None
            if self._suspect or self._frames % K.watch == 0:
                self._watch(frame)
        guess = self._box if visible else self._challenger or self._box
        return Estimate(guess, verdict.score, visible)

    def assess(self, frame: Frame, box: Box) -> float:
        return self._judge(frame, box).score

    def _judge(self, frame: Frame, box: Box) -> Verdict:
        return self._trust.judge(self._locator.look(frame, box))

    def _is_visible(self, verdict: Verdict) -> bool:
        if not self._unseen:
            return verdict.score >= self._config.min_score
        self._passes = self._passes + 1 if verdict.score >= self._bar(verdict) else 0
        return self._passes >= K.conf

    def _bar(self, verdict: Verdict) -> float:
        """What a returning target must score. Away from its place it must beat its look-alikes."""
        bar = (
            self._config.min_score
            + K.near
            + self._distance_cost(verdict)
            - K.relax * min(self._unseen / K.relaxt, 1)
        )
        if self._unseen > 5:
            bar = min(
                bar,
                max(
                    self._level + K.rise + self._distance_cost(verdict),
                    self._config.min_score - K.floor,
                ),
            )
        if verdict.sighting.box.overlap(self._last_seen) > 0.1:
            return bar
        return max(bar, self._trust.rival_score * 1.1)

    def _distance_cost(self, verdict: Verdict) -> float:
        sides = (
            math.dist(verdict.sighting.box.centre, self._last_seen.centre) / self._last_seen.side
        )
        return K.far * min(sides / (2 + self._unseen / 5), 1)

    def _search(self, frame: Frame, followed: Verdict, visible: bool) -> tuple[Verdict, bool]:
        """Try one other place, and return the better of the two."""
        confirming, self._challenger = self._challenger, None
        box = confirming or self._next_candidate(frame, followed.sighting.box, visible)
        other = box and self._judge(frame, box)
        if not other or other.sighting.box.overlap(followed.sighting.box) > 0.3:
            return followed, visible
        if other.score >= max(self._bar(other), followed.score + K.gain):
            if confirming:
                return other, True
            self._challenger = other.sighting.box
        elif not visible:
            lead = other.score - self._distance_cost(other)
            if lead > followed.score - self._distance_cost(followed) + K.adopt:
                self._passes = 0
                return other, False
        return followed, visible

    def _next_candidate(self, frame: Frame, followed: Box, visible: bool) -> Box | None:
        if self._sweep is None:
            self._sweep, self._search_turn = Sweep(self._last_seen, *self._size), 0
        if (
            not visible
            and self._unseen % K.home == K.home - 1
            and followed.overlap(self._last_seen) < 0.3
        ):
            return self._last_seen
        turn, self._search_turn = self._search_turn, self._search_turn + 1
        zoom = (1, 1, K.zoom, 1, 1 / K.zoom)[turn % 5] if self._unseen > 5 else 1
        around = self._sweep.box_at(turn).scaled(zoom, zoom)
        return propose(frame, around, followed, self._trust.memory, self._locator.colours)

    def _watch(self, frame: Frame) -> None:
        """While the target is in sight, whatever else resembles it is known not to be it."""
        sweep = Sweep(self._box, *self._size)
        suspect, self._suspect = self._suspect, None
        self._watch_turn += not suspect
        around = sweep.box_at(self._watch_turn - 1)
        box = suspect or propose(
            frame, around, self._box, self._trust.memory, self._locator.colours
        )
        if box:
            rival = self._judge(frame, box)
            if rival.sighting.box.overlap(self._box) < 0.1:
                self._trust.note_rival(rival, 1 / len(sweep))
                # A first look is off centre, and scores less than a second one will.
                if not suspect and rival.score > self._config.min_score:
                    self._suspect = rival.sighting.box

    def _accept(self, verdict: Verdict) -> None:
        sighting, rates = verdict.sighting, Rates(self._config.update_rate, self._learned)
        zoom = self._locator.fit_size(sighting) if self._frames % K.severy == 0 else None
        if verdict.score >= self._config.min_score + K.lrn and self._trust.is_typical(verdict):
            self._locator.learn(sighting, zoom, rates)
            self._trust.memory.learn(verdict.look, rates)
            self._learned += 1
        self._trust.note(verdict, rates)
        (x, y), (u, v) = sighting.box.centre, self._box.centre
        self._velocity = (
            (K.vel * (x - u), K.vel * (y - v))
            if not self._unseen and sighting.box.overlap(self._box)
            else (0.0, 0.0)
        )
        self._box = self._last_seen = sighting.box
        self._unseen = self._passes = 0

    def _coast(self, verdict: Verdict) -> None:
        """Keep following the best guess, for the target may only have turned or dimmed."""
        self._unseen += 1
        if not self._passes:
            self._level += max(K.lvl, 1 / self._unseen) * (verdict.score - self._level)
        self._velocity = (0.0, 0.0)
        sighting = verdict.sighting
        if verdict.score > self._config.min_score - K.fz:
            self._locator.fit_size(sighting)
        growth = sighting.box.side / self._last_seen.side
        correction = min(max(growth, 0.5), 2) / growth
        self._box = kept_in(sighting.box.scaled(correction, correction), *self._size)
