"""A Siamese network that leads the box, and says whether it is on the target."""

from __future__ import annotations

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from ..box import SMALLEST_SIDE, clip
from ..filter.alignment import resized
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Offset, Pose
from ..recognition.portrait import Portrait
from .evidence import Evidence, Verified
from .jobs import RETRY_AFTER, Job, Jobs
from .observations import Observation
from .redetection import Tiles
from .state import Hypothesis, Status, TrackState

# The logit from which the network's box is worth following. In doubt it must also be within so much
# of the target's usual one, since a cover lowers the logit but often leaves it high.
_LIKELY, _FALL = 2.0, 5.0
# The shares of the way that a box goes to the network's place and size. They fall to nothing
# between these overlaps, so that the network's noise does not shake a box that is right.
_PLACE_LEAD, _SIZE_LEAD = 0.8, 0.6
_DISAGREED, _AGREED = 0.77, 0.92
# The share of what is usual that the rarest looks at the reported box replace.
_USUAL_RATE = 0.12
# The spread, in the box's sides, over which the backbone's features are pooled; and within which
# so many of the best guesses give the logit.
_POOLED, _GUESSES = 0.3, 4
# The share of its first answer's offset that is taken off each later one, and the largest offset.
_FRAMING, _LARGEST_FRAMING = 0.7, 0.25
# Past this change of the picture, the template is taken anew.
_OUTDATED = 0.5
# What a guess loses in logit for each side of distance, and each factor of e in size or shape.
_DISTANCE_COST, _CHANGE_COST = 8.0, 4.0
# Seconds between looks: at a box that has a good score and a good peak, one that has lost its score
# lately, and any other.
_RARELY, _URGENTLY, _OFTEN = 0.28, 0.03, 0.06
_GOOD_SCORE, _GOOD_PEAK = 0.85, 0.35
# After so many seconds unseen it searches the frame too, in tiles that lie so many sides apart.
# Every so many looks are at the best hypothesis, and all are from this score on.
_SEARCH_AFTER, _TILE_STEP, _BEST_EVERY, _WORTH_WATCHING = 0.5, 2.8, 8, 0.3


class _Answer(NamedTuple):
    """The guess that follows best from the pose that was asked about."""

    guess: Pose
    logit: float
    # The backbone's mean features: in that box, and in the whole view.
    features: np.ndarray
    background: np.ndarray


class _Look(NamedTuple):
    state: TrackState
    # None for a tile.
    at: Hypothesis | None
    job: Job[_Answer]


class Verifier:
    def __init__(self, network: Network, jobs: Jobs, frame: Frame, pose: Pose) -> None:
        self._network, self._jobs = network, jobs
        self._asked_at, self._tiles, self._stands_for = -math.inf, 0, 1.0
        self._pending: _Look | None = None
        self._unlearned: _Answer | None = None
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
        self._collect_template(state.seconds)

    def _collect_template(self, seconds: float) -> None:
        if self._template and self._template.is_done:
            view, self._template = self._jobs.result(self._template, "a template"), None
            if view:
                self._view, self._is_outdated = view, False
            else:
                self._retry_at = seconds + RETRY_AFTER

    def ask(self, frame: Frame, state: TrackState, peak: float) -> None:
        """If a look is due."""
        best, is_searching = state.best, state.time_unseen > _SEARCH_AFTER
        if best.score >= _GOOD_SCORE:
            wait = _RARELY if peak > _GOOD_PEAK else _OFTEN
        else:
            wait = _OFTEN if is_searching else _URGENTLY
        is_due = state.seconds - self._asked_at >= wait
        if not (self._view and is_due) or self._template or self._pending:
            return
        # Looks come thick when something is amiss, and must not outweigh the others for that.
        self._stands_for = min((state.seconds - self._asked_at) / _RARELY, 1)
        self._asked_at, self._tiles = state.seconds, is_searching * (self._tiles + 1)
        unasked = (each for each in state.hypotheses[1:] if each.age and not each.evidence.verified)
        verified = best.evidence.verified
        is_led = not state.awaits_return and verified is not None and _leads_in_doubt(verified)
        is_bests_turn = self._tiles % _BEST_EVERY == 0 or best.score > _WORTH_WATCHING or is_led
        if at := next(unasked, best if is_bests_turn else None):
            pose = at.pose
        else:
            last = state.last_seen.pose
            tiles = Tiles(last, frame_size(frame), _TILE_STEP * last.side * (1 + 1j))
            pose = tiles.at(self._tiles - self._tiles // _BEST_EVERY)
        look = partial(self._view.look, frame, pose, at is not None)
        self._pending = _Look(state, at, self._jobs.start(look, frame))

    def collect(self) -> Observation | None:
        if not (self._pending and self._pending.job.is_done):
            return None
        (state, at, job), self._pending = self._pending, None
        if not (self._view and (answer := self._jobs.result(job, "an answer"))):
            return None
        is_reported = at is state.best and state.status is Status.TRACKING
        self._unlearned = answer if is_reported else None
        guess, is_likely = answer.guess, answer.logit > _LIKELY
        overlap = at.pose.overlap(guess) if at else 1.0
        verified = self._view.verdict(answer, state.seconds, overlap)
        evidence = Evidence(verified=verified)
        if not at:
            return Observation(guess, evidence) if is_likely else None
        if overlap >= _AGREED or not (is_likely if is_reported else _leads_in_doubt(verified)):
            return Observation(at.pose, evidence, at.id)
        share = clip((_AGREED - overlap) / (_AGREED - _DISAGREED), 0, 1)
        shift, stretch = Offset.between(at.pose, guess).scaled(share)
        return Observation(
            guess, evidence, at.id, Offset(_PLACE_LEAD * shift, _SIZE_LEAD * stretch)
        )

    def learn(self, weight: float) -> None:
        """The look that was last collected, if it was at the reported box."""
        if self._view and self._unlearned:
            self._view.learn(self._unlearned, weight * self._stands_for)


def _leads_in_doubt(verified: Verified) -> bool:
    return verified.logit > _LIKELY and verified.change > -_FALL


class _View:
    """The network with its template, and what it usually makes of the target.

    It is made on the worker, and looks there.
    """

    def __init__(self, network: Network, frame: Frame, pose: Pose) -> None:
        self._network, self._template = network, network.template(frame, pose)
        # The network has its own idea of where a target ends, which its first answer shows.
        self._framing = Offset()
        guess, self._logit, self._features, self._background = self.look(frame, pose, True)
        self._framing = Offset.between(guess, pose).within(_LARGEST_FRAMING).scaled(_FRAMING)
        self._looks = 0.0

    def look(self, frame: Frame, pose: Pose, is_hypothesis: bool) -> _Answer:
        centres, sizes, logits, points, features = self._network.guess(self._template, frame, pose)
        logits, sizes = logits.clip(-12, 16), np.maximum(sizes, SMALLEST_SIDE)
        distances = is_hypothesis * np.abs(centres - pose.centre) / pose.side
        changes = np.abs(np.log(sizes / (pose.width, pose.height))).sum(axis=1)
        best = int((logits - _CHANGE_COST * changes - _DISTANCE_COST * distances).argmax())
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

    def verdict(self, answer: _Answer, seconds: float, overlap: float) -> Verified:
        now, usual = answer.features - self._background, self._features - self._background
        cosine = float(now @ usual) / (math.sqrt(float(now @ now) * float(usual @ usual)) + 1e-6)
        return Verified(seconds, answer.logit, answer.logit - self._logit, cosine, overlap)

    def learn(self, answer: _Answer, weight: float) -> None:
        self._looks += weight
        rate = weight * max(_USUAL_RATE, 1 / (self._looks + 1))
        self._logit += rate * (answer.logit - self._logit)
        self._features = self._features + rate * (answer.features - self._features)
        self._background = self._background + rate * (answer.background - self._background)
