"""One target, from image to answer: predict, propose, localize, score and decide. After the
answer it learns, and gathers observations for the next frame.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.descriptor import describe
from ..filter.locator import Location, Locator, Proposal, localize
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Pose
from ..recognition.embeddings import Embedder
from ..recognition.portrait import Portrait
from .appearance import Model, learning_weight
from .camera_motion import Thumbnail
from .confidence import Confidence
from .decision import Scored, decide
from .detector import DetectorRecord, Sighting
from .evidence import NO_EVIDENCE, Vouched
from .features import Candidate, measure
from .history import Moment
from .jobs import Job, Jobs, Warn, log_once
from .keyframes import CONFIDENT, Keyframe, lasting_keyframe
from .observations import Observation, moved, observed, vouched
from .picture import Restorer, unrestored
from .proposals import first_guess, predict, propose
from .recogniser import Recogniser
from .redetection import Redetector, distractors_near
from .refinement import refined
from .state import A_WHILE, SAME_BOX, SAME_PLACE, Hypothesis, Status, TrackState
from .verifier import Verifier

# The taper hides part of a target that has moved this many sides of the window.
_FAR_MOVE = 0.27
# A box that the network has led so far off, in overlap, is learned in full.
_LED_FAR = 0.5


class Parts(NamedTuple):
    """What a track is handed, since the core reads no file and starts no thread."""

    confidence: Confidence
    network: Network | None = None
    embedder: Embedder | None = None
    # By default a job runs at once, and its failure goes to Python's log.
    schedule: Callable[[Job[Any]], None] = Job.run
    warn: Warn | None = None


class Track:
    """For each frame call `propose`, `answer`, `learn` and `search`.

    `state` is as of the last keyframe, and `chosen` was its best candidate. `scored` holds the
    latest frame's candidates, which are none between keyframes.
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
        self._redetector, self.detector = Redetector(), DetectorRecord(label)
        self._keyframe: Keyframe | None = None
        self._verifier: Verifier | None = None
        self._recogniser: Recogniser | None = None
        # From `propose` to `answer`: the frame's time and thumbnail, and a keyframe's proposals.
        self._pending: list[tuple[float, Callable[[], Thumbnail]]] = []
        self._proposals: list[tuple[Hypothesis, Pose]] = []
        self.scored: list[Scored] = []
        views: list[tuple[Frame, Pose]]
        if isinstance(target, Pose):
            views, self.state = [(frame, target)], TrackState.seen_at(target, seconds)
        else:
            views = _views(target)
            self.state = TrackState.never_seen(first_guess(views[0][1], self._size), seconds)
        self.model = model = Model(views, config)
        model.recall(earlier)
        views += _views(earlier)
        self.location, self.pose = model.locator.locate(*views[0]), self.state.best.pose
        first = TrackState.seen_at(views[0][1], seconds)
        self.chosen = measure(first.best, self.location, model, first, frame_size(views[0][0]))
        model.begin(self.chosen.baselines, self.was_seen)

        others = distractors_near(frame, self.pose, model)
        if config.search:
            self._observe(others, frame)
        warn = parts.warn or log_once()
        if parts.network:
            jobs = Jobs("network", parts.schedule, warn)
            self._verifier = Verifier(parts.network, jobs, *views[0])
        if parts.embedder:
            jobs = Jobs("reid_model", parts.schedule, warn)
            self._recogniser = Recogniser(parts.embedder, jobs, model.gallery.embeddings)
            self._recogniser.enrol(views, frame, others or [Observation(self.pose)])

    @property
    def config(self) -> TrackerConfig:
        return self.model.config

    @config.setter
    def config(self, config: TrackerConfig) -> None:
        self.model.config = config
        if self.state.best.score < config.min_score:
            self._keyframe = None

    @property
    def status(self) -> Status:
        return self.state.status

    @property
    def was_seen(self) -> bool:
        return math.isfinite(self.state.last_seen.seconds)

    @property
    def can_recognise(self) -> bool:
        return self._recogniser is not None

    @property
    def portraits(self) -> list[Portrait]:
        return self.model.gallery.portraits

    def moment(self, seconds: float, estimate: Estimate) -> Moment:
        return Moment(seconds, estimate, self.state.best.id, self.state.is_sure)

    def propose(self, frame: Frame, seconds: float, thumbnail: Callable[[], Thumbnail]) -> Proposal:
        self._collect_embeddings(frame)
        self._pending.append((seconds, thumbnail))
        if self._keyframe and self._keyframe.lasts_until(seconds):
            searches = [(self.model.locator, self._keyframe.expected(seconds, self._size))]
        else:
            searches = self._begin_keyframe(seconds, thumbnail())
        return Proposal(self._restorer.restored(frame), searches)

    def answer(self, frame: Frame, locations: list[Location]) -> Estimate:
        seconds, thumbnail = self._pending.pop()
        self.scored = []
        if self._keyframe and self._keyframe.goes_on(locations[0]):
            self.location, self.pose = locations[0], locations[0].pose
            return self._estimate()
        if self._keyframe:
            # Something has happened, so this is a keyframe after all.
            searches = self._begin_keyframe(seconds, thumbnail())
            locations = localize(frame := self._restorer.restored(unrestored(frame)), searches)
        predicted, model = self.state, self.model

        def refine(best: Candidate, score: float) -> Pose:
            return refined(frame, best, score, model, predicted.last_seen.pose)

        self._score(frame, locations)
        self.state, self.chosen = decide(predicted, self.scored, self.config.min_score, refine)
        self.location, self.pose = self.chosen.location, self.state.best.pose
        self._keyframe = lasting_keyframe(self.state, predicted, self.location, model)
        return self._estimate()

    def learn(self, frame: Frame) -> None:
        """What `answer` has reported."""
        if self.scored and self.status is Status.TRACKING:
            seen = self._restorer.restored(frame)
            self.model.update(seen, self.state, self.location, self.chosen.baselines)
            if share := self._restorer.watch(frame, self.pose, self.state.seconds):
                self.model.note_overlay(share)

    def search(self, frame: Frame) -> None:
        """Gather observations for the next frame."""
        if not self.scored:
            return
        state, model, seen = self.state, self.model, self._restorer.restored(frame)
        if self.config.search:
            self._observe(self._redetector.find(seen, state, model), seen)
        if verifier := self._verifier:
            verifier.renew(seen, state, model.change, self.portraits[0])
            # A worker's answer comes by a later frame, and an inline one at once.
            self._follow_network(verifier, seen)
            verifier.ask(seen, self.state, self.chosen.baselines.peak)
            self._follow_network(verifier, seen)
        if self._recogniser and state.seconds >= self._recogniser.retry_at:
            decoys = distractors_near(seen, self.pose, model) or [Observation(self.pose)]
            self._recogniser.enrol(_views(self.portraits), seen, decoys)
        elif self._recogniser:
            self._recogniser.look(seen, state, self.scored)
        self._collect_embeddings(seen)

    def take_detections(
        self, frames: Sequence[Frame], then: Moment, sightings: list[Sighting]
    ) -> None:
        """`frames` run from theirs to the latest."""
        seen = [self._restorer.restored(frame) for frame in frames]
        found = self.detector.observations(sightings, seen, then, self.state, self.model)
        self._observe(found, seen[0])

    def move(self, frames: Sequence[Frame], pose: Pose, teach: bool) -> None:
        seen = [self._restorer.restored(frame) for frame in frames]
        pose = self.state.best.pose.fitted_to(pose)
        if teach:
            self.model.teach(seen[0], pose)
        self.pose = self.model.locator.follow(seen[1:], pose)
        self.state, self._keyframe = moved(self.state, self.pose), None
        self.detector.correction.clear()

    def vouch(self, then: Moment, log_odds: float, elsewhere: float) -> None:
        own, other = Vouched(then.seconds, log_odds), Vouched(then.seconds, elsewhere)
        self.state, self._keyframe = vouched(self.state, then.hypothesis, own, other), None

    def assess(self, frame: Frame, pose: Pose) -> float:
        """By the frame alone."""
        state, model = self.state, self.model
        is_best = pose.overlap(state.best.pose) > SAME_PLACE
        hypothesis = state.best if is_best else state.with_hypothesis(pose).hypotheses[-1]
        location = model.locator.locate(self._restorer.restored(frame), pose)
        alone = measure(
            hypothesis._replace(evidence=NO_EVIDENCE), location, model, state, self._size
        )
        return self._confidence(alone, state.seconds)

    def give_up(self) -> None:
        best, self._keyframe = self.state.best._replace(hits=0, continuity=0.0), None
        self.state = self.state._replace(status=Status.LOST, hypotheses=(best,))

    def _estimate(self) -> Estimate:
        best, is_seen = self.state.best, self.status is Status.TRACKING
        return Estimate.of(self.detector.corrected(self.pose, best.id), best.score, is_seen)

    def _begin_keyframe(self, seconds: float, thumbnail: Thumbnail) -> list[tuple[Locator, Pose]]:
        before, self._thumbnail, self._keyframe = self._thumbnail, thumbnail, None
        camera, state = thumbnail.motion_since(before), self.state
        self.model.follow(camera, state.last_seen.scene_lost and state.time_unseen > A_WHILE)
        self._restorer.follow(camera)
        self.state = predict(state, camera, seconds, self._size)
        self._proposals = propose(self.state, state.best.pose, self._size)
        return [(self.model.locator, pose) for _, pose in self._proposals]

    def _score(self, frame: Frame, locations: list[Location]) -> None:
        state, model = self.state, self.model
        for (hypothesis, _), location in zip(self._proposals, locations, strict=True):
            window = location.window
            if abs(location.pose.centre - window.centre) > _FAR_MOVE * window.side:
                location = model.locator.locate(frame, location.pose)
            # The filter may take two hypotheses to one place.
            others = (each for each, _ in self.scored if each.hypothesis is not hypothesis)
            if all(location.pose.overlap(each.location.pose) < SAME_BOX for each in others):
                candidate = measure(hypothesis, location, model, state, self._size)
                self.scored.append(Scored(candidate, self._confidence(candidate, state.seconds)))

    def _observe(self, found: Iterable[Observation], frame: Frame) -> None:
        """With their own frame. While the track is sure, a box elsewhere is a distractor."""
        distractors = []
        for each in found:
            if each.about is None and self.state.is_sure:
                distractors.append(each.pose)
            else:
                self.state = observed(self.state, each)
        if self.state.hypotheses[1:]:
            self._keyframe = None
        if distractors:
            for descriptor in describe(frame, distractors):
                self.model.gallery.add_distractor(descriptor, self.chosen.compared)
            if self._recogniser:
                self._recogniser.offer(frame, self.state.seconds, distractors)

    def _follow_network(self, verifier: Verifier, frame: Frame) -> None:
        if not (found := verifier.collect()):
            return
        before = self.state.best.pose
        self.state = state = observed(self.state, found)
        best = state.best
        if best.pose != before and not state.awaits_return:
            weight = min((1 - best.pose.overlap(before)) / _LED_FAR, 1)
            self.model.lead(frame, best.pose, weight, state.status is Status.TRACKING)
        # The answer may show a cover, so it counts before the network's memory takes it in.
        evidence = self.model.evidence_features(best.evidence, state.seconds)
        informed = self.chosen._replace(hypothesis=best, evidence=evidence)
        score = self._confidence(informed, state.seconds)
        verifier.learn(learning_weight(score) * (score >= self.config.min_score))
        if self._keyframe:
            self._keyframe = self._keyframe._replace(pose=best.pose) if score >= CONFIDENT else None

    def _collect_embeddings(self, frame: Frame) -> None:
        """What the model has finished. Inline, that is all that it was asked."""
        if self._recogniser:
            self._observe(self._recogniser.collect(self.state), frame)


def _views(portraits: Sequence[Portrait]) -> list[tuple[Frame, Pose]]:
    return [(picture, Pose.of(box)) for picture, box in portraits]
