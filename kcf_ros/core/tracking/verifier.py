"""A Siamese network's second opinion: on whether a box is on the target, and on its extent."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..box import SMALLEST_SIDE, clip
from ..filter.descriptor import EDGES, FIRST
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Offset, Pose
from ..recognition.portrait import Portrait
from .features import Candidate
from .jobs import RETRY_AFTER, Job, Jobs
from .redetection import Tiles
from .types import SAME_PLACE, Observation, Scan, Source, Status, TrackState

# A logit that plain background does not reach.
_SURE = 5.0
# Past this change of the picture, the template is taken anew.
_OUTDATED = 0.5
# What a guess loses in logit for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 4.0, 2.0
# While the target is as it first was, the filter's box is the finer. Between these similarities
# the network's takes over.
_UNCHANGED, _CHANGED = 0.65, 0.1
# Seconds between questions: from this score on, and under it.
_CONFIDENT, _RARELY, _OFTEN = 0.95, 0.25, 0.06
# After so many seconds unseen it scans the frame too, in tiles that lie so many sides apart.
_SCAN_AFTER, _SCAN_STEP = 0.5, 2.8


class _Question(NamedTuple):
    seconds: float
    # The filter's box, or a tile's middle.
    pose: Pose
    is_hypothesis: bool
    # From 0 to 1: the network's say in its extent.
    say: float


class _Answer(NamedTuple):
    # At the pose that was asked about; and the guess that follows best from it, with its own.
    logit: float
    guess: Pose
    guess_logit: float


class Verifier:
    def __init__(self, network: Network, jobs: Jobs, frame: Frame, pose: Pose) -> None:
        self._network, self._jobs = network, jobs
        self._asked_at, self._scans = -math.inf, 0
        self._pending: tuple[_Question, Job[_Answer]] | None = None
        self._view: _View | None = None
        self._is_outdated, self._retry_at = False, -math.inf
        self._template: Job[_View] | None = jobs.start(
            partial(_View, network, frame, pose), frame, starts_track=True
        )

    def renew(self, frame: Frame, state: TrackState, change: float, first: Portrait) -> None:
        """Take a template if there is none, or if the picture's `change` has outdated it."""
        self._collect_template(state.seconds)
        if self._template:
            return
        is_seen = state.status is Status.TRACKING
        self._is_outdated |= change > _OUTDATED and is_seen
        if state.seconds < self._retry_at:
            return
        if self._is_outdated and is_seen:
            pose = state.best.pose
        elif not self._view:
            frame, pose = first.picture, Pose.of(first.box)
        else:
            return
        self._template = self._jobs.start(partial(_View, self._network, frame, pose), frame)

    def _collect_template(self, seconds: float) -> None:
        if self._template and self._template.is_done:
            view, self._template = self._jobs.result(self._template, "a template"), None
            if view:
                self._view, self._is_outdated = view, False
            else:
                self._retry_at = seconds + RETRY_AFTER

    def ask(self, frame: Frame, state: TrackState, best: Candidate) -> None:
        """If a question is due."""
        self._collect_template(state.seconds)
        wait = _RARELY if state.best.score >= _CONFIDENT else _OFTEN
        if not self._view or self._template or self._pending:
            return
        if state.seconds - self._asked_at < wait:
            return
        self._asked_at = state.seconds
        self._scans = self._scans + 1 if state.time_unseen > _SCAN_AFTER else 0
        unasked = [each for each in state.hypotheses[1:] if each.age and not each.evidence.verified]
        if unasked:
            question = _Question(state.seconds, unasked[0].pose, True, 1.0)
        elif self._scans % 8 == 0 or state.best.score > 0.3:
            unchanged = best.compared.templates[FIRST][EDGES]
            say = clip((_UNCHANGED - unchanged) / (_UNCHANGED - _CHANGED), 0, 1)
            question = _Question(state.seconds, state.best.pose, True, say)
        else:
            last = state.last_seen.pose
            tiles = Tiles(last, frame_size(frame), _SCAN_STEP * last.side * (1 + 1j))
            tile = tiles.at(self._scans - self._scans // 8)
            question = _Question(state.seconds, tile, False, 1.0)
        look = partial(self._view.look, frame, question.pose, question.is_hypothesis)
        self._pending = question, self._jobs.start(look, frame)

    def collect(self) -> Scan | None:
        if not (self._pending and self._pending[1].is_done):
            return None
        (question, job), self._pending = self._pending, None
        if not (answer := self._jobs.result(job, "an answer")):
            return None
        (logit, guess, guess_logit), pose = answer, question.pose
        is_there = question.is_hypothesis and guess.overlap(pose) > SAME_PLACE
        found = []
        if question.is_hypothesis:
            say = question.say * (is_there and guess_logit > _SURE)
            drawn = Offset().plus(Offset.between(pose, guess), say).apply(pose)
            found.append(Observation(drawn, logit))
        if guess_logit > _SURE and not is_there:
            found.append(Observation(guess, guess_logit))
        return Scan(Source.VERIFIER, question.seconds, found)


class _View:
    """The network with its template of the target. All of this runs on the worker."""

    def __init__(self, network: Network, frame: Frame, pose: Pose) -> None:
        self._network, self._template = network, network.template(frame, pose)
        # The network has its own idea of where a target ends, which its first answer shows.
        self._framing = Offset()
        framing = Offset.between(self.look(frame, pose, True).guess, pose)
        self._framing = Offset(
            *(complex(clip(v.real, -0.25, 0.25), clip(v.imag, -0.25, 0.25)) for v in framing)
        )

    def look(self, frame: Frame, pose: Pose, is_hypothesis: bool) -> _Answer:
        centres, sizes, logits = self._network.guess(self._template, frame, pose)
        logits, sizes = logits.clip(-12, 16), np.maximum(sizes, SMALLEST_SIDE)
        distances = np.abs(centres - pose.centre) / pose.side
        changes = np.abs(np.log(sizes / (pose.width, pose.height))).sum(axis=1)
        best = int(
            (logits - _CHANGE_COST * changes - _DISTANCE_COST * distances * is_hypothesis).argmax()
        )
        width, height = sizes[best].tolist()
        guess = self._framing.apply(Pose(centres.item(best), width, height, pose.angle))
        here = float(logits.max(where=distances < 0.4, initial=-12))
        return _Answer(here, guess.kept_in(*frame_size(frame)), logits.item(best))
