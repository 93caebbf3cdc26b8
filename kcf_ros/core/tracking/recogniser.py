"""Shows boxes to a re-identification model, within a budget, and returns what it makes of them."""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..box import clip
from ..frame import Frame
from ..pose import Pose
from ..recognition.embeddings import Embedder, Embeddings
from .decision import Scored
from .jobs import RETRY_AFTER, Job, Jobs
from .types import FRAMES_A_SECOND, MOST_FRAMES_APART, Observation, Scan, Source, Status, TrackState

# The budget, in boxes: a second, a frame, and at most saved up for a return.
_PER_SECOND, _PER_FRAME, _SAVED = 15, 0.45, 40
# Seconds between two looks at one hypothesis, while the track is sure and while it is not.
_SURE_EVERY, _DOUBT_EVERY, _OTHER_EVERY = 0.28, 0.1, 0.15
# A candidate under this score gets only what the budget has to spare.
_WORTH_A_LOOK = 0.05
_SPARE = 0.6 * _SAVED
_MOST_PENDING = 2


class _Look(NamedTuple):
    seconds: float
    poses: list[Pose]
    job: Job[np.ndarray]


class _Enrolment(NamedTuple):
    own: list[np.ndarray]
    decoys: np.ndarray


class Recogniser:
    def __init__(self, embedder: Embedder, jobs: Jobs, embeddings: Embeddings) -> None:
        self._embedder, self._jobs, self._embeddings = embedder, jobs, embeddings
        self._pending: deque[_Look] = deque()
        self._budget, self._other_at = _SAVED / 2, -math.inf
        self._turns = itertools.count()
        self._enrolment: Job[_Enrolment] | None = None
        # When to enrol again, after a failure.
        self.retry_at = math.inf

    def enrol(self, views: Sequence[tuple[Frame, Pose]], frame: Frame, decoys: list[Pose]) -> None:
        """`decoys` are boxes on anything, which show what the model gives to most things."""
        # A box that is a little off shows what the model gives to the target itself.
        views = [*views, *((views[0][0], pose) for pose in _nudged(views[0][1]))]
        work = partial(_enrolment, self._embedder, views, frame, decoys)
        is_first, self.retry_at = self.retry_at == math.inf, math.inf
        self._enrolment = self._jobs.start(work, frame, starts_track=is_first)

    def look(self, frame: Frame, state: TrackState, scored: list[Scored]) -> None:
        """At those of a keyframe's candidates that are due."""
        # A confident keyframe stands for the frames that were not scored before it.
        frames = clip(state.dt * FRAMES_A_SECOND, 1, MOST_FRAMES_APART) if state.is_sure else 1
        self._budget = min(self._budget + min(_PER_SECOND * state.dt, _PER_FRAME * frames), _SAVED)
        every, due = _SURE_EVERY if state.is_sure else _DOUBT_EVERY, []
        for candidate, score, _ in sorted(scored, key=lambda each: -each.score):
            hypothesis = candidate.hypothesis
            if recognised := hypothesis.evidence.recognised:
                is_due = state.seconds - recognised.seconds >= every and score > _WORTH_A_LOOK / 2
            else:
                is_due = score > _WORTH_A_LOOK or (self._budget > _SPARE and not hypothesis.age)
            if is_due:
                is_best = hypothesis.id == state.best.id
                due.append(state.best.reported_pose if is_best else candidate.location.pose)
        self._embed(frame, state.seconds, due[:2])

    def offer(self, frame: Frame, scan: Scan, state: TrackState, others: list[Pose]) -> None:
        """Boxes of another source that belong to no hypothesis, the likest first."""
        if state.is_sure:
            if scan.seconds - self._other_at > _OTHER_EVERY and self._budget > _SAVED / 4:
                self._other_at = scan.seconds
                self._embed(frame, scan.seconds, [others[next(self._turns) % len(others)]])
        elif scan.source is Source.DETECTOR:
            self._embed(frame, scan.seconds, others[: 2 if state.status is Status.TRACKING else 3])

    def _embed(self, frame: Frame, seconds: float, poses: list[Pose]) -> None:
        """As many of the first as the budget allows."""
        poses = poses[: int(self._budget)]
        # After a failed enrolment there is nothing to compare an embedding with.
        if poses and len(self._pending) < _MOST_PENDING and self.retry_at == math.inf:
            self._budget -= len(poses)
            job = self._jobs.start(partial(self._embedder.embed, frame, poses), frame)
            self._pending.append(_Look(seconds, poses, job))

    def collect(self, now: float) -> Iterator[Scan]:
        if self._enrolment and self._enrolment.is_done:
            enrolment, self._enrolment = self._jobs.result(self._enrolment, "an enrolment"), None
            if enrolment:
                for embedding in enrolment.own:
                    self._embeddings.enrol(embedding)
                for embedding in enrolment.decoys:
                    self._embeddings.add_other(embedding, is_known=False)
            else:
                self.retry_at = now + RETRY_AFTER
        while self._pending and self._pending[0].job.is_done:
            seconds, poses, job = self._pending.popleft()
            if (rows := self._jobs.result(job, "an answer")) is not None:
                found = [Observation(at, embedding=e) for at, e in zip(poses, rows, strict=True)]
                yield Scan(Source.EMBEDDER, seconds, found)


def _enrolment(
    embedder: Embedder, views: Sequence[tuple[Frame, Pose]], frame: Frame, decoys: list[Pose]
) -> _Enrolment:
    own = [embedder.embed(picture, [pose])[0] for picture, pose in views]
    return _Enrolment(own, embedder.embed(frame, decoys))


def _nudged(pose: Pose) -> list[Pose]:
    step = complex(0.15 * pose.width, 0.08 * pose.height)
    return [pose.moved(step).scaled(1.15, 0.9), pose.moved(-step).scaled(0.85, 1.05)]
