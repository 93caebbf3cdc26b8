"""One target, from image to answer: predict, propose, localize, score and decide. After the
answer it learns, and gathers observations for the next frame.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.locator import Location, Locator, Proposal, localize
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Pose
from ..recognition.embeddings import Embedder
from ..recognition.portrait import Portrait
from .appearance import Model
from .calm import Calm, calm
from .camera_motion import Thumbnail
from .confidence import Confidence
from .decision import Decision, Scored, decide
from .detector import DetectorRecord
from .features import Candidate, measure
from .jobs import Job, Jobs, Warn, log_once
from .observer import Observer
from .past import Past
from .picture import Restorer, unrestored
from .proposals import predict, propose
from .recogniser import Recogniser
from .redetection import Redetector, likest_near
from .refinement import refined
from .types import (
    A_WHILE,
    SAME_BOX,
    SAME_PLACE,
    Hypothesis,
    Observation,
    Scan,
    Source,
    Status,
    TrackState,
)
from .verifier import Verifier

# The taper hides part of a target that has moved this many sides of the window.
_FAR_MOVE = 0.27
# A filter with such a peak on a thing so unlike the views has learned that thing, and is taught the
# first portrait again.
_LEARNED_PEAK, _NOTHING_ALIKE = 0.7, 0.15
# A target that has not been seen is first looked for at this share of the frame.
_FIRST_SIZE = 1 / 3


class Parts(NamedTuple):
    """What a track is handed, since the core reads no file and starts no thread."""

    confidence: Confidence
    network: Network | None = None
    embedder: Embedder | None = None
    # By default a job runs at once, and its failure goes to Python's log.
    schedule: Callable[[Job[Any]], None] = Job.run
    warn: Warn | None = None


class Track:
    """For each frame call `propose`, `answer` and `learn`. After `answer`, `scored` holds the
    frame's candidates, which are none between keyframes, and `decision` the last outcome.
    """

    def __init__(
        self,
        frame: Frame,
        target: Pose | Sequence[Portrait],
        seconds: float,
        config: TrackerConfig,
        parts: Parts,
        label: str | None = None,
        earlier: Sequence[Portrait] = (),
    ) -> None:
        """The target is at a pose on this frame, or else known from portraits and not yet seen.

        `earlier` portraits of a target that is seen join its gallery.
        """
        self._size, self._confidence = frame_size(frame), parts.confidence
        self._thumbnail, self._restorer = Thumbnail(frame), Restorer(self._size[0])
        self._redetector, self._ids = Redetector(), itertools.count(1)
        self._calm: Calm | None = None
        self._verifier: Verifier | None = None
        self._recogniser: Recogniser | None = None
        # From `propose` to `answer`: the frame's time and thumbnail, and a keyframe's proposals.
        self._pending: list[tuple[float, Callable[[], Thumbnail]]] = []
        self._proposals: list[tuple[Hypothesis, Pose]] = []
        self.scored: list[Scored] = []
        views: list[tuple[Frame, Pose]]
        if isinstance(target, Pose):
            views, state = [(frame, target)], TrackState.seen_at(target, seconds)
        else:
            views = _views(target)
            state = TrackState.never_seen(self._first_guess(views[0][1]), seconds)
        self.model, self.detector = Model(views, config), DetectorRecord(label)
        self.model.recall(earlier)
        views += _views(earlier)
        self.location, self.pose = self.model.locator.locate(*views[0]), state.best.pose
        first = TrackState.seen_at(views[0][1], seconds)
        candidate = measure(first.best, self.location, self.model, first, frame_size(views[0][0]))
        self.model.begin(candidate.baselines, is_seen=state.status is Status.TRACKING)
        self.decision, self._past = Decision(state, candidate, 0.0), Past(state)
        self._predicted = state
        self._observer = Observer(self._past, self.model, self.detector, self._ids)

        others = likest_near(frame, self.pose, self.model)
        if config.search:
            self.observe(Scan(Source.REDETECTION, seconds, [*map(Observation, others)]), [frame])
        warn = parts.warn or log_once()
        if parts.network:
            jobs = Jobs("network", parts.schedule, warn)
            self._verifier = Verifier(parts.network, jobs, *views[0])
        if parts.embedder:
            jobs = Jobs("reid_model", parts.schedule, warn)
            self._recogniser = Recogniser(parts.embedder, jobs, self.model.gallery.embeddings)
            self._recogniser.enrol(views, frame, others or [self.pose])

    @property
    def config(self) -> TrackerConfig:
        return self.model.config

    @config.setter
    def config(self, config: TrackerConfig) -> None:
        self.model.config = config
        if self.state.best.score < config.min_score:
            self._calm = None

    @property
    def state(self) -> TrackState:
        """As of the last keyframe."""
        return self._past.latest

    @property
    def status(self) -> Status:
        return self._past.latest.status

    @property
    def was_seen(self) -> bool:
        return math.isfinite(self.state.last_seen.seconds)

    @property
    def can_recognise(self) -> bool:
        return self._recogniser is not None

    @property
    def portraits(self) -> list[Portrait]:
        return self.model.gallery.portraits

    def propose(self, frame: Frame, seconds: float, thumbnail: Callable[[], Thumbnail]) -> Proposal:
        self._collect(())
        self._pending.append((seconds, thumbnail))
        if self._calm and self._calm.lasts_until(seconds):
            searches = [(self.model.locator, self._calm.expected(seconds, self._size))]
        else:
            searches = self._begin_keyframe(seconds, thumbnail())
        return Proposal(self._restorer.restored(frame), searches)

    def answer(self, frame: Frame, locations: list[Location]) -> Estimate:
        seconds, thumbnail = self._pending.pop()
        self.scored = []
        if self._calm and self._calm.goes_on(locations[0]):
            self.location = locations[0]
            self._past.append_between(seconds, self.location.pose)
            best = self.state.best
            self.pose = (
                best.correction.apply(self.location.pose) if best.correction else self.location.pose
            )
            return Estimate.of(self.pose, best.score, True)
        if self._calm:
            # Something has happened, so this is a keyframe after all.
            searches = self._begin_keyframe(seconds, thumbnail())
            locations = localize(frame := self._restorer.restored(unrestored(frame)), searches)
        predicted, model, config = self._predicted, self.model, self.config

        def refine(best: Candidate, score: float) -> Pose:
            return refined(frame, best, score, model, predicted.last_seen.pose)

        self._score(frame, locations)
        state, chosen, _ = self.decision = decide(predicted, self.scored, config.min_score, refine)
        self.location, self.pose = chosen.location, state.best.reported_pose
        self._calm = calm(state, predicted, chosen.location, model)
        self._past.append(state)
        return Estimate.of(self.pose, state.best.score, state.status is Status.TRACKING)

    def learn(self, frame: Frame) -> None:
        if not self.scored:
            return
        (state, best, weight), model = self.decision, self.model
        seen = self._restorer.restored(frame)
        if state.status is Status.TRACKING:
            model.update(seen, state, best.location, best.baselines, weight)
            if share := self._restorer.watch(frame, state.best.pose, state.seconds):
                model.note_overlay(share)
        elif any(_was_mislearned(each.candidate) for each in self.scored):
            first = self.portraits[0]
            model.teach(first.picture, Pose.of(first.box))
        if self.config.search and (found := self._redetector.find(seen, state, model)):
            self.observe(Scan(Source.REDETECTION, state.seconds, [Observation(found)]), [frame])
        if self._verifier:
            self._verifier.renew(seen, self.state, model.change, self.portraits[0])
            self._verifier.ask(seen, self.state, best)
        if self._recogniser and state.seconds >= self._recogniser.retry_at:
            decoys = likest_near(seen, self.pose, model) or [self.pose]
            self._recogniser.enrol(_views(self.portraits), seen, decoys)
        elif self._recogniser:
            self._recogniser.look(seen, state, self.scored)
        self._collect([frame])

    def observe(self, scan: Scan, frames: Sequence[Frame]) -> Observation | None:
        """`frames` run from the scan's to the latest, or are none. Returns the observation that is
        the reported target, if one is.
        """
        before, seen = self.state, [self._restorer.restored(frame) for frame in frames]
        target, others = self._observer.take(scan, seen)
        state = self.state
        if scan.source is Source.MOVE:
            self.pose = state.best.pose
        if (
            scan.source in (Source.MOVE, Source.VOUCH)
            or state.hypotheses[1:]
            or before.is_sure > state.is_sure
        ):
            self._calm = None
        if self._recogniser and seen and others and scan.source is not Source.EMBEDDER:
            self._recogniser.offer(seen[0], scan, state, [each.pose for each in others])
            self._collect(frames)
        return target

    def assess(self, frame: Frame, pose: Pose) -> float:
        state, frame = self.state, self._restorer.restored(frame)
        is_best = pose.overlap(state.best.pose) > SAME_PLACE
        hypothesis = state.best if is_best else self._observer.hypothesis_at(pose)
        candidate = measure(
            hypothesis, self.model.locator.locate(frame, pose), self.model, state, self._size
        )
        return self._confidence(candidate, state.seconds)[1]

    def pose_at(self, seconds: float) -> Pose:
        keyframe = (self._past.since(seconds) or [self.state])[0]
        return self._past.at(seconds, keyframe).best.reported_pose

    def give_up(self) -> None:
        best, self._calm = self.state.best._replace(hits=0, continuity=0.0), None
        self._past.amend(self.state._replace(status=Status.LOST, hypotheses=(best,)))

    def _first_guess(self, shape: Pose) -> Pose:
        width, height = self._size
        zoom = _FIRST_SIZE * min(width / shape.width, height / shape.height)
        return Pose(
            complex(width, height) / 2, max(zoom * shape.width, 4), max(zoom * shape.height, 4)
        )

    def _begin_keyframe(self, seconds: float, thumbnail: Thumbnail) -> list[tuple[Locator, Pose]]:
        before, self._thumbnail, self._calm = self._thumbnail, thumbnail, None
        camera, state = self._thumbnail.motion_since(before), self.state
        self.model.follow(camera, state.last_seen.astray and state.time_unseen > A_WHILE)
        self._restorer.follow(camera)
        self._predicted = predict(state, camera, seconds, self._size)
        self._proposals = propose(self._predicted, state.best.pose, self._ids, self._size)
        return [(self.model.locator, pose) for _, pose in self._proposals]

    def _score(self, frame: Frame, locations: list[Location]) -> None:
        state, model = self._predicted, self.model
        for (hypothesis, _), location in zip(self._proposals, locations, strict=True):
            if (
                abs(location.pose.centre - location.window.centre)
                > _FAR_MOVE * location.window.side
            ):
                location = model.locator.locate(frame, location.pose)
            # The filter may take two proposals to one place. After a jump they differ in angle too.
            known = (each.candidate.location.pose for each in self.scored)
            if state.camera.is_jump or all(
                location.pose.overlap(pose) < SAME_BOX for pose in known
            ):
                candidate = measure(hypothesis, location, model, state, self._size)
                self.scored.append(Scored(candidate, *self._confidence(candidate, state.seconds)))

    def _collect(self, frames: Sequence[Frame]) -> None:
        """What the networks have finished. Inline, that is all that they were asked."""
        if self._verifier and (scan := self._verifier.collect()):
            self.observe(scan, frames)
        if self._recogniser:
            for scan in self._recogniser.collect(self.state.seconds):
                self.observe(scan, frames)


def _views(portraits: Sequence[Portrait]) -> list[tuple[Frame, Pose]]:
    return [(picture, Pose.of(box)) for picture, box in portraits]


def _was_mislearned(candidate: Candidate) -> bool:
    return candidate.baselines.peak > _LEARNED_PEAK and candidate.similarity < _NOTHING_ALIKE
