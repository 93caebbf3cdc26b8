"""Shows boxes to a re-identification model, within a budget, and returns what it makes of them."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from ..frame import Frame, frame_size
from ..pose import Pose
from ..recognition.embeddings import Embedder, Embeddings
from ..recognition.portrait import Portrait
from .features import Candidate
from .types import Observation, Scan, Source, Status, TrackState
from .worker import Submit
from .tune import T

# The budget, in boxes: a second, a frame, and at most saved up for a return.
_PER_SECOND, _PER_FRAME, _SAVED = 15, 0.45, 40
# Seconds between two looks at one hypothesis, while the track is sure and while it is not.
_SURE_EVERY, _DOUBT_EVERY = 0.3, 0.1
# A candidate under this score gets only what the budget has to spare.
_WORTH_A_LOOK = T("look", 0.05)
_MOST_PENDING = 2


class _Job(NamedTuple):
    seconds: float
    poses: list[Pose]
    embeddings: Future[np.ndarray]


class Recogniser:
    def __init__(
        self,
        embedder: Embedder,
        submit: Submit,
        embeddings: Embeddings,
        views: Sequence[tuple[Frame, Pose]],
        decoys: tuple[Frame, list[Pose]],
    ) -> None:
        """`decoys` are boxes on anything, which show what the model gives to most things."""
        self._embedder, self._submit, self._embeddings = embedder, submit, embeddings
        self._pending: deque[_Job] = deque()
        self._budget, self._other_at = _SAVED / 2, -math.inf
        # A box that is a little off shows what the model gives to the target itself.
        views = [*views, *((views[0][0], pose) for pose in _nudged(views[0][1]))]

        def enrol() -> tuple[list[np.ndarray], np.ndarray]:
            own = [embedder.embed(frame, [pose])[0] for frame, pose in views]
            return own, embedder.embed(*decoys)

        self._enrolment: Future[tuple[list[np.ndarray], np.ndarray]] | None = submit(enrol)

    def look(self, frame: Frame, state: TrackState, candidates: list[tuple[Candidate, float]]) -> None:
        """At this frame's candidates, which come with their scores."""
        self._budget = min(self._budget + min(_PER_SECOND * state.dt, _PER_FRAME), _SAVED)
        every, wanted = _SURE_EVERY if state.is_sure else _DOUBT_EVERY, []
        for candidate, score in sorted(candidates, key=lambda pair: -pair[1]):
            hypothesis = candidate.hypothesis
            recognised = hypothesis.evidence.recognised
            if recognised and recognised.looks:
                if state.seconds - recognised.seconds < every or score < _WORTH_A_LOOK / 2:
                    continue
            elif score < _WORTH_A_LOOK and (self._budget < 0.6 * _SAVED or hypothesis.age):
                continue
            is_best = hypothesis.id == state.best.id
            wanted.append(state.best.reported_pose if is_best else candidate.location.pose)
        self.offer(frame, state.seconds, wanted[:2])

    def offer_other(self, frame: Frame, seconds: float, poses: list[Pose]) -> None:
        """Things beside a sure track, the likest first."""
        if seconds - self._other_at > T("other", 0.15) and self._budget > _SAVED / 4:
            self._other_at = seconds
            self._turn = getattr(self, "_turn", -1) + 1
            self.offer(frame, seconds, [poses[self._turn % min(len(poses), 4)]])

    def offer(self, frame: Frame, seconds: float, poses: list[Pose]) -> None:
        """As many of the first as the budget allows."""
        poses = poses[: int(self._budget)]
        if poses and len(self._pending) < _MOST_PENDING:
            self._budget -= len(poses)
            job = self._submit(lambda: self._embedder.embed(frame, poses))
            self._pending.append(_Job(seconds, poses, job))

    def collect(self) -> Iterator[Scan]:
        if self._enrolment and self._enrolment.done():
            (own, decoys), self._enrolment = self._enrolment.result(), None
            for embedding in own:
                self._embeddings.add_view(embedding)
            for embedding in decoys:
                self._embeddings.add_other(embedding, is_known=False)
        while self._pending and self._pending[0].embeddings.done():
            seconds, poses, job = self._pending.popleft()
            pairs = zip(poses, job.result(), strict=True)
            yield Scan(Source.EMBEDDER, seconds, [Observation(at, embedding=e) for at, e in pairs])


def _nudged(pose: Pose) -> list[Pose]:
    step = complex(0.15 * pose.width, 0.08 * pose.height)
    return [pose.moved(step).scaled(1.15, 0.9), pose.moved(-step).scaled(0.85, 1.05)]
