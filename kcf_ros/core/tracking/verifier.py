"""A Siamese network that leads the box, and says whether it is on the target."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..box import SMALLEST_SIDE
from ..filter.alignment import resized
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Offset, Pose
from ..recognition.portrait import Portrait
from .jobs import RETRY_AFTER, Job, Jobs
from .redetection import Tiles
from .types import LIKELY_LOGIT, Observation, Scan, Source, Status, TrackState, Verdict

# The share of what is usual that each look at the reported box replaces.
_USUAL_RATE = 0.12
# The spread, in the box's sides, over which the backbone's features are pooled; and within which
# so many of the best guesses give the logit.
_POOLED, _GUESSES = 0.3, 4
# The share of its first answer's offset that is taken off each later one, and the largest offset.
_FRAMING, _LARGEST_FRAMING = 0.7, 0.25
# From this overlap on, a guess is of the thing that was asked about.
_THERE = 0.1
# Past this change of the picture, the template is taken anew.
_OUTDATED = 0.5
# What a guess loses in logit for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 8.0, 4.0
# Seconds between questions: from this score and peak on, and under either.
_CONFIDENT, _GOOD_PEAK, _RARELY, _OFTEN = 0.85, 0.35, 0.25, 0.06
# After so many seconds unseen it scans the frame too, in tiles that lie so many sides apart.
_SCAN_AFTER, _SCAN_STEP = 0.5, 2.8


class _Question(NamedTuple):
    seconds: float
    # The filter's box, or a tile's middle.
    pose: Pose
    hypothesis: int | None = None
    is_reported: bool = False


class _Answer(NamedTuple):
    """The guess that follows best from the pose that was asked about."""

    guess: Pose
    logit: float
    # The backbone's mean features: in that box, and in the whole view.
    features: np.ndarray
    background: np.ndarray


class Verifier:
    def __init__(self, network: Network, jobs: Jobs, frame: Frame, pose: Pose) -> None:
        self._network, self._jobs = network, jobs
        self._asked_at, self._scans = -math.inf, 0
        self._unlearned: _Answer | None = None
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

    def ask(self, frame: Frame, state: TrackState, peak: float) -> None:
        """If a question is due."""
        self._collect_template(state.seconds)
        wait = _RARELY if state.best.score >= _CONFIDENT and peak > _GOOD_PEAK else _OFTEN
        if not self._view or self._template or self._pending:
            return
        if state.seconds - self._asked_at < wait:
            return
        self._asked_at = state.seconds
        self._scans = self._scans + 1 if state.time_unseen > _SCAN_AFTER else 0
        unasked = [each for each in state.hypotheses[1:] if each.age and not each.evidence.verified]
        if unasked:
            question = _Question(state.seconds, unasked[0].pose, unasked[0].id)
        elif self._scans % 8 == 0 or state.best.score > 0.3:
            is_reported = state.status is Status.TRACKING
            question = _Question(
                state.seconds, state.best.reported_pose, state.best.id, is_reported
            )
        else:
            last = state.last_seen.pose
            tiles = Tiles(last, frame_size(frame), _SCAN_STEP * last.side * (1 + 1j))
            tile = tiles.at(self._scans - self._scans // 8)
            question = _Question(state.seconds, tile)
        look = partial(self._view.look, frame, question.pose, question.hypothesis is not None)
        self._pending = question, self._jobs.start(look, frame)

    def collect(self) -> Scan | None:
        if not (self._pending and self._pending[1].is_done):
            return None
        (question, job), self._pending = self._pending, None
        if not (self._view and (answer := self._jobs.result(job, "an answer"))):
            return None
        verdict, asked = self._view.memory.verdict(answer), question.hypothesis
        if asked is not None and answer.guess.overlap(question.pose) > _THERE:
            self._unlearned = answer if question.is_reported else None
            found = [Observation(answer.guess, asked, verdict=verdict)]
        else:
            self._unlearned, found = None, []
            if asked is not None:
                nothing = self._view.memory.verdict(answer._replace(logit=min(answer.logit, 0)))
                found = [Observation(question.pose, asked, verdict=nothing._replace(similarity=0))]
            if answer.logit > LIKELY_LOGIT:
                found.append(Observation(answer.guess, verdict=verdict))
        return Scan(Source.VERIFIER, question.seconds, found)

    def learn(self, weight: float) -> None:
        """The look that was last collected, if it was at the reported box."""
        if self._view and self._unlearned:
            self._view.memory.learn(self._unlearned, weight)


class _Memory:
    """What the network usually makes of the target."""

    def __init__(self, first: _Answer) -> None:
        _, self._logit, self._features, self._background = first
        self._looks = 0.0

    def verdict(self, answer: _Answer) -> Verdict:
        similarity = _cosine(answer.features - self._background, self._features - self._background)
        return Verdict(answer.logit, answer.logit - self._logit, similarity)

    def learn(self, answer: _Answer, weight: float) -> None:
        self._looks += weight
        rate = weight * max(_USUAL_RATE, 1 / (self._looks + 1))
        self._logit += rate * (answer.logit - self._logit)
        self._features = self._features + rate * (answer.features - self._features)
        self._background = self._background + rate * (answer.background - self._background)


def _cosine(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other) / (math.sqrt(float(one @ one) * float(other @ other)) + 1e-6)


class _View:
    """The network with its template of the target. It is made, and looks, on the worker."""

    def __init__(self, network: Network, frame: Frame, pose: Pose) -> None:
        self._network, self._template = network, network.template(frame, pose)
        # The network has its own idea of where a target ends, which its first answer shows.
        self._framing = Offset()
        first = self.look(frame, pose, True)
        self._framing = Offset.between(first.guess, pose).within(_LARGEST_FRAMING).scaled(_FRAMING)
        self.memory = _Memory(first)

    def look(self, frame: Frame, pose: Pose, is_hypothesis: bool) -> _Answer:
        centres, sizes, logits, points, features = self._network.guess(self._template, frame, pose)
        logits, sizes = logits.clip(-12, 16), np.maximum(sizes, SMALLEST_SIDE)
        distances = np.abs(centres - pose.centre) / pose.side
        changes = np.abs(np.log(sizes / (pose.width, pose.height))).sum(axis=1)
        best = int(
            (logits - _CHANGE_COST * changes - _DISTANCE_COST * distances * is_hypothesis).argmax()
        )
        width, height = sizes[best].tolist()
        # The filter takes this box, so it must be of a size that can be tracked.
        there = pose._replace(centre=centres.item(best))
        guess = resized(there, width / pose.width, height / pose.height, frame_size(frame))
        steps = (points - guess.centre) / guess.axis
        spreads = [max(_POOLED * side, guess.side / 8) for side in (width, height)]
        shares = np.exp(-((steps.real / spreads[0]) ** 2 + (steps.imag / spreads[1]) ** 2) / 2)
        near = logits[np.abs(centres - guess.centre) < _POOLED * pose.side]
        return _Answer(
            self._framing.apply(guess).kept_in(*frame_size(frame)),
            float(np.sort(near)[-_GUESSES:].mean()),
            shares.astype(np.float32) @ features / (shares.sum() + 1e-9),
            features.mean(axis=0),
        )
