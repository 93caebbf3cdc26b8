"""The loop that can doubt itself: predict, propose, score, decide, and after the answer learn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from ..box import Box
from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.alignment import refine, resized
from ..filter.appearance import EDGES, FIRST
from ..filter.learning import TAUGHT, rates
from ..frame import Frame, frame_size
from ..network import Network
from .adviser import SURE, Adviser
from .camera import Thumbnail
from .cues import measure
from .decision import CONFIRMED, decide
from .model import RELIT, Model
from .proposals import SOURCES, Source, carried, distinct, predict
from .score import Score
from .search import Search, best_in_tile
from .state import SAME_BOX, SAME_PLACE, Candidate, Hypothesis, Opinion, State

# The taper hides part of a target that has moved this many sides of the window.
_FAR_MOVE = 0.27
# What is this much more like the first view than the followed place is, is no distractor.
_OVER_FOLLOWED = 0.15


class Parts(NamedTuple):
    """What the loop is made of. An ablation leaves one out."""

    score: Score
    network: Network | None = None
    sources: tuple[Source, ...] = SOURCES


class Pursuit:
    """After `answer`, `candidates` holds each place that was scored, and `decision` the outcome."""

    def __init__(self, frame: Frame, box: Box, config: TrackerConfig, parts: Parts) -> None:
        self._size, self._parts, self._follows_size = frame_size(frame), parts, config.scale
        self.model = model = Model(frame, box, config)
        self.state = State(Hypothesis(box, True, 0, CONFIRMED, 1.0), None, box, box, box)
        self.candidates = (first,) = self._measure(frame, [self.state.followed], self.state)
        self.location = first.location
        model.note_levels(first.levels, 1)
        self._thumbnail, self._search = Thumbnail(frame), Search()
        self._adviser = Adviser(parts.network, frame, box) if parts.network else None
        # Slow sources run after the answer, so their proposals wait for the next frame.
        self._waiting: list[Hypothesis] = []
        # Where there is one distractor there may be a row of them.
        known = [box]
        while (
            config.search and len(known) <= 4 and (found := best_in_tile(frame, box, known, model))
        ):
            known.append(found)
            self._note_distractors(
                frame, self._measure(frame, [Hypothesis(found)], self.state), first
            )

    def answer(self, frame: Frame, config: TrackerConfig, thumbnail: Thumbnail | None) -> Estimate:
        size, (score, _, sources) = self._size, self._parts
        before, self._thumbnail = self._thumbnail, thumbnail or Thumbnail(frame)
        camera = self._thumbnail.change_since(before)
        self.model.follow(camera)
        state = predict(self.state, camera, size)
        proposals = [source(state, camera, size) for source in sources]
        proposals += [carried(each, camera, size) for each in self._waiting]
        self.candidates = self._measure(frame, distinct(proposals) or [state.followed], state)
        scores = [score(each.inputs, each.hypothesis.support) for each in self.candidates]
        self.decision = decide(state, self.candidates, scores, config.min_score, self._sized)
        self.state, self.location = self.decision.state, self.decision.best.location
        box = self.state.followed.box
        if self._adviser:
            box = self._adviser.corrected(box, self.decision.best.hypothesis.followed)
        return Estimate(box, self.state.score, not self.state.unseen)

    def learn(self, frame: Frame, config: TrackerConfig) -> None:
        (_, best, weight), model = self.decision, self.model
        if weight:
            shares = rates(config.update_rate, weight, model.learned)
            model.learn(best.location, self.state.followed.box, shares)
            model.note_levels(best.levels, shares.levels)
            model.learned += weight
        if weight > 0.5:
            self._note_distractors(frame, self.candidates, best)
        self._waiting = self._search.propose(frame, self.state, model) if config.search else []
        if self._adviser and (place := self._adviser.choose(frame, self.state)):
            self._consult(frame, self._adviser, place, config)

    @property
    def standing(self) -> tuple[float, float]:
        """The support in the latest score, and for how many frames its place has been followed."""
        return self.state.followed.support, self.state.followed.age

    def assess(self, frame: Frame, box: Box) -> float:
        followed = self.state.followed
        place = followed if box.overlap(followed.box) > SAME_PLACE else Hypothesis(box)
        (found,) = self._measure(frame, [place._replace(box=box)], self.state)
        return self._parts.score(found.inputs)

    def vouch(self, support: float, elsewhere: float, frames_ago: int) -> None:
        followed = self.state.followed
        followed = followed._replace(support=support if followed.age >= frames_ago else elsewhere)
        self.state = self.state._replace(followed=followed, support_elsewhere=elsewhere)

    def move(self, frames: Sequence[Frame], box: Box, teach: bool, config: TrackerConfig) -> None:
        locator = self.model.locator
        if teach:
            (location,) = locator.locate(frames[0], [box])
            self.model.learn(location, box, rates(config.update_rate, TAUGHT))
        for frame in frames[1:]:
            box = locator.locate(frame, [box])[0].box
        state, followed = self.state, self.state.followed
        if box.overlap(followed.box) < SAME_PLACE:
            followed = Hypothesis(box, True, 0, CONFIRMED - 1, 1.0)
            state = state._replace(course=(0.0, 0.0), move=(0.0, 0.0), score=1.0)
        self.state = State(followed._replace(box=box), None, box, box, box, *state[5:])

    def _measure(self, frame: Frame, places: list[Hypothesis], state: State) -> list[Candidate]:
        locate, colour_say = self.model.locator.locate, 1 - self.model.relit
        candidates: list[Candidate] = []
        locations = locate(frame, [place.box for place in places], colour_say)
        for place, location in zip(places, locations, strict=True):
            if location.box.distance(location.window) > _FAR_MOVE:
                (location,) = locate(frame, [location.box], colour_say)
            # The filter may take two proposals to one place.
            if place.followed or all(
                location.box.overlap(c.location.box) < SAME_BOX for c in candidates
            ):
                candidates.append(measure(place, location, self.model, state))
        return candidates

    def _sized(self, best: Candidate, score: float) -> Box:
        box, last, size = best.location.box, self.state.last_in_scene, self._size
        if not self._follows_size:
            return Box.around(*box.centre, *self.state.last_in_frame[2:])
        box = refine(box, best.descriptor, self.model.templates, best.likeness, score**2, size)
        if score > 0.5:
            return box
        # On background the size would wander off, so it is drawn back to the last one seen.
        return resized(
            box, (last.width / box.width) ** 0.1, (last.height / box.height) ** 0.1, size
        )

    def _note_distractors(self, frame: Frame, others: list[Candidate], target: Candidate) -> None:
        for other in others:
            if other.hypothesis.age > 1 or other.location.box.overlap(target.location.box) > 0.1:
                continue
            # A first window is off centre, so a likely place is measured again.
            if other.levels.like_usual > target.levels.like_usual / 2:
                (other,) = self._measure(frame, [Hypothesis(other.location.box)], self.state)
            apart = other.location.box.overlap(target.location.box) <= 0.1
            if apart and other.levels.like_first < target.levels.like_first + _OVER_FOLLOWED:
                self.model.note_distractor(other)

    def _consult(
        self, frame: Frame, adviser: Adviser, place: Hypothesis, config: TrackerConfig
    ) -> None:
        if self.model.relit > RELIT and not self.state.unseen:
            adviser.take_template(frame, self.state.followed.box)
        asked, guess, log_odds = adviser.ask(frame, place)
        if place is self.state.followed:
            self.state = self.state._replace(followed=asked)
        elif place is self.state.challenger:
            self.state = self.state._replace(challenger=asked)
        state = self.state
        if adviser.is_certain(log_odds) and state.unseen:
            # A target that has turned is like none of its templates, and must be learned anew.
            (found,) = self._measure(frame, [Hypothesis(guess)], state)
            if not found.may_be_twin:
                self.move([frame], guess, True, config)
        elif log_odds > SURE and guess.overlap(state.followed.box) < SAME_PLACE:
            opinion, support = Opinion(log_odds, log_odds), state.support_elsewhere
            self._waiting.insert(0, Hypothesis(guess, opinion=opinion, support=support))
        elif log_odds > SURE and not state.unseen:
            adviser.correct(state.followed.box, guess, self.decision.best.likeness[FIRST][EDGES])
