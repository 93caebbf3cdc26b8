"""One target, from image to answer: predict, propose, localize, score and decide. After the
answer it learns, and takes observations for the next frame.
"""

from __future__ import annotations

import itertools
import math
from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..config import TrackerConfig
from ..estimate import Estimate
from ..filter.alignment import resized
from ..filter.descriptor import BANDS, FIRST, SIMILARITY, USUAL, compare, describe, describe_location
from ..filter.learning import TAUGHT, rates
from ..filter.locator import Location, Locator, localize
from ..frame import Frame, frame_size
from ..network import Network
from ..pose import Offset, Pose
from ..recognition.embeddings import Embedder
from ..recognition.portrait import Portrait
from .appearance import Model
from .association import Association, DetectorRecord, carried_since, match
from .calm import Calm, calm
from .camera_motion import Thumbnail
from .confidence import Confidence
from .decision import Decision, Scored, decide
from .features import Candidate, measure
from .motion import Motion
from .picture import Restorer, unrestored
from .proposals import predict, propose
from .recogniser import Recogniser
from .redetection import Redetector, best_in_tile
from .refinement import refined
from .tune import T
from .types import (
    CONFIRMED,
    REMEMBERED,
    SAME_BOX,
    SAME_PLACE,
    Hypothesis,
    LastSeen,
    Observation,
    Recognised,
    Scan,
    Source,
    Status,
    TrackState,
)
from .verifier import Verifier
from .worker import Submit, inline

# The taper hides part of a target that has moved this many sides of the window.
_FAR_MOVE = 0.27
# States are kept for late observations, for so many frames.
_PAST = 256
_CALM, _CALM_EVERY = 0.95, T("calm", 0.09)
_KEYFRAME_EVERY = T("key", 0.09)
_VIEW_EVERY = 0.5
_OVER_FOLLOWED = 0.15


class Parts(NamedTuple):
    """What a track is handed, since the core reads no file and starts no thread."""

    confidence: Confidence
    network: Network | None = None
    embedder: Embedder | None = None
    submit: Submit = inline


class Track:
    """After `answer`, `scored` holds each candidate, and `decision` the outcome."""

    def __init__(
        self,
        frame: Frame,
        target: Pose | Sequence[Portrait],
        seconds: float,
        config: TrackerConfig,
        parts: Parts,
        label: str | None = None,
    ) -> None:
        """The target is at a pose on this frame, or else known from portraits and not yet seen."""
        self.config = config
        self._size, self._parts, self._ids = frame_size(frame), parts, itertools.count(1)
        self._thumbnail, self._restorer = Thumbnail(frame), Restorer(self._size[0])
        self._redetector, self.detector = Redetector(), DetectorRecord(label)
        self._unlearned, self._learned_at, self._view_at = 0.0, seconds, seconds
        if isinstance(target, Pose):
            self.model, views = Model(frame, target, config), [(frame, target)]
            pose = target
        else:
            self.model = Model.of_portraits(target, config)
            views = [(picture, Pose.of(box)) for picture, box in target]
            shape = views[0][1]
            zoom = min(self._size[0] / shape.width, self._size[1] / shape.height) / 3
            pose = Pose(complex(*self._size) / 2, zoom * shape.width, zoom * shape.height)
        self.state = _first_state(views[0][1], seconds)
        self.location = self.model.locator.locate(*views[0])
        first = measure(self.state.best, self.location, self.model, self.state, frame_size(views[0][0]))
        self.model.note_baselines(first.baselines, 1)
        self.scored = [Scored(first, 1.0, 1.0)]
        self.decision = Decision(self.state, first, 0.0)
        # Where there is one distractor there may be a row of them.
        known = [pose]
        while len(known) <= 4 and (found := best_in_tile(frame, pose, known, self.model)):
            known.append(found)
            if pose is target and config.search:
                self._note_distractor(*self._settled(frame, found), self.state)
        if pose is not target:
            # What it scores against its own picture is more than it will ever get again.
            self.model.usual = type(first.baselines)._make(0.7 * v for v in first.baselines)._replace(edge_strength=first.baselines.edge_strength)
            never = LastSeen(-math.inf, pose, pose, Motion(pose.centre), astray=True)
            best = Hypothesis(0, pose, never.motion)
            self.state = TrackState(seconds, Status.OCCLUDED, (best,), never, never)
            self.model.learned = 100.0
        self._calm: Calm | None = None
        self._latest: Pose | None = None
        self._past = deque([self.state], maxlen=REMEMBERED)
        self._verifier = self._recogniser = None
        if parts.network:
            self._verifier = Verifier(parts.network, parts.submit, *views[0])
        if parts.embedder:
            embeddings, decoys = self.model.gallery.embeddings, (frame, known[1:] or known)
            self._recogniser = Recogniser(parts.embedder, parts.submit, embeddings, views, decoys)

    @property
    def status(self) -> Status:
        return self.state.status

    @property
    def pose(self) -> Pose:
        best = self.state.best
        pose = self._latest or best.pose
        return best.correction.apply(pose) if best.correction else pose

    @property
    def portraits(self) -> list[Portrait]:
        return self.model.gallery.portraits

    def seconds_at(self, frames_ago: int) -> float:
        return self._past[max(len(self._past) - 1 - frames_ago, 0)].seconds

    def pose_at(self, seconds: float) -> Pose:
        return self.since(seconds)[0].best.reported_pose

    def propose(
        self, frame: Frame, seconds: float, thumbnail: Callable[[], Thumbnail]
    ) -> tuple[Frame, list[tuple[Locator, Pose]]]:
        """The frame as this track sees it, and what `localize` is to look for in it."""
        self._collect(())
        self._now, self._thumbnail_now = seconds, thumbnail
        if self._calm and seconds - self.state.seconds < _KEYFRAME_EVERY:
            poses = [self._calm.expected(seconds, self._size)]
        else:
            self._calm = None
            poses = self._predict()
        return self._restorer.restored(frame), [(self.model.locator, pose) for pose in poses]

    def _predict(self) -> list[Pose]:
        before, self._thumbnail = self._thumbnail, self._thumbnail_now()
        camera = self._thumbnail.motion_since(before)
        self.model.follow(camera)
        self._restorer.follow(camera)
        self._predicted = predict(self.state, camera, self._now, self._size)
        self._proposals = propose(self._predicted, self.state.best.pose, self._ids, self._size)
        return [pose for _, pose in self._proposals]

    def answer(self, frame: Frame, locations: list[Location]) -> Estimate:
        if self._calm:
            if self._calm.goes_on(locations[0]):
                self.location, self.scored = locations[0], []
                self._latest = self.location.pose
                return Estimate.of(self.pose, self.state.best.score, True)
            poses, frame = self._predict(), self._restorer.restored(unrestored(frame))
            locations = localize(frame, [(self.model.locator, pose) for pose in poses])
        self._latest = None
        state, model = self._predicted, self.model
        self.scored = []
        for (hypothesis, _), location in zip(self._proposals, locations, strict=True):
            if abs(location.pose.centre - location.window.centre) > _FAR_MOVE * location.window.side:
                location = model.locator.locate(frame, location.pose)
            # The filter may take two proposals to one place.
            if state.camera.is_jump or all(location.pose.overlap(each.candidate.location.pose) < SAME_BOX for each in self.scored):
                candidate = measure(hypothesis, location, model, state, self._size)
                self.scored.append(Scored(candidate, *self._parts.confidence(candidate, state.seconds)))

        def refine(best: Candidate, score: float) -> Pose:
            return refined(frame, best, score, model, state.last_seen.pose, self.config.scale)

        self.decision = decide(state, self.scored, self.config.min_score, refine)
        self.state, self.location = self.decision.state, self.decision.best.location
        self._calm = calm(self.state, self._past[-1], self.location, model, self.config.min_score)
        self._past.append(self.state)
        best = self.state.best
        return Estimate.of(best.reported_pose, best.score, self.state.status is Status.TRACKING)

    def learn(self, frame: Frame) -> None:
        if self._latest:
            return
        state, model = self.state, self.model
        seen = self._restorer.restored(frame)
        if state.status is Status.TRACKING:
            self._learn(seen)
            if self._restorer.watch(frame, state.best.pose, state.seconds):
                model.note_grain(1)
        if self.config.search and (found := self._redetector.find(seen, state, model)):
            self.observe(Scan(Source.REDETECTION, state.seconds, [Observation(found)]), [frame])
        if self._verifier:
            if max(model.relit, model.degraded) > 0.5 and state.status is Status.TRACKING and T("renew", 1):
                self._verifier.take_template(seen, state.best.pose)
            self._verifier.ask(seen, state, self.decision.best)
        if self._recogniser:
            self._recogniser.look(seen, state, [(each.candidate, each.score) for each in self.scored])
        self._collect([frame])

    def _learn(self, frame: Frame) -> None:
        (state, best, weight), model = self.decision, self.model
        self._unlearned += weight
        is_calm = state.best.score > _CALM and model.learned > 15 and not (model.relit or model.degraded)
        if is_calm and state.seconds - self._learned_at < _CALM_EVERY:
            return
        shares = rates(self.config.update_rate, self._unlearned, model.learned)
        descriptor = model.learn(best.location, state.best.pose, self._size, shares)
        model.note_baselines(best.baselines, shares.baselines)
        model.learned += self._unlearned
        self._unlearned, self._learned_at = 0.0, state.seconds
        is_due = state.seconds - self._view_at > _VIEW_EVERY and self.config.update_rate
        if state.is_sure and is_due and best.baselines.views < T("novel", 0.85):
            self._view_at = state.seconds
            model.gallery.add_view(descriptor, Portrait.take(frame, state.best.reported_pose))
        correction = self.state.best.correction
        if correction and self.state.best.pose.overlap(self.state.best.reported_pose) < T("fold", 0.0):
            pose = resized(self.state.best.reported_pose, 1, 1, self._size).kept_in(*self._size)
            self._teach(frame, pose)
            moved = self.state.best._replace(pose=pose, correction=None, motion=self.state.best.motion._replace(position=pose.centre))
            self.state, self._calm = self.state._replace(hypotheses=(moved, *self.state.hypotheses[1:])), None

    def _teach(self, frame: Frame, pose: Pose) -> None:
        location = self.model.locator.locate(frame, pose)
        self.model.learn(location, pose, self._size, rates(self.config.update_rate, TAUGHT))

    def _collect(self, frames: Sequence[Frame]) -> None:
        if self._verifier and (scan := self._verifier.collect()):
            self.observe(scan, frames)
        if self._recogniser:
            for scan in self._recogniser.collect():
                self.observe(scan, frames)

    def assess(self, frame: Frame, pose: Pose) -> float:
        best, frame = self.state.best, self._restorer.restored(frame)
        hypothesis = best if pose.overlap(best.pose) > SAME_PLACE else self._new(pose)
        location = self.model.locator.locate(frame, pose)
        candidate = measure(hypothesis, location, self.model, self.state, self._size)
        return self._parts.confidence(candidate, self.state.seconds)[1]

    def give_up(self) -> None:
        best = self.state.best._replace(hits=0, continuity=0.0)
        self.state, self._calm = self.state._replace(status=Status.LOST, hypotheses=(best,)), None

    def since(self, seconds: float) -> list[TrackState]:
        """The states from that frame's on; none if it is no longer remembered."""
        states = []
        for state in reversed(self._past):
            if states and states[-1].seconds - seconds < seconds - state.seconds:
                break
            states.append(state)
        return states[::-1] if states[-1].seconds - seconds < 0.2 else []

    def _new(self, pose: Pose) -> Hypothesis:
        return Hypothesis(next(self._ids), pose, Motion(pose.centre), evidence=self.state.elsewhere)

    def observe(self, scan: Scan, frames: Sequence[Frame]) -> int | None:
        """`frames` run from the scan's to the latest, or are none. Returns the index of the
        observation that is the reported target, if one is.
        """
        if not (states := self.since(scan.seconds)):
            return None
        then, state, gallery = states[0], self.state, self.model.gallery
        frames = [self._restorer.restored(frame) for frame in frames]
        if scan.source in (Source.MOVE, Source.VOUCH):
            self._calm = None
        if scan.source is Source.MOVE:
            self._latest = None
            self._move(scan.observations[0], frames)
            return None
        if scan.source is Source.DETECTOR:
            scan = scan._replace(observations=self._framed(scan.observations, then, frames[0]))
        observations = scan.observations
        matches = match(then.hypotheses, observations)
        association, poses = Association(scan, gallery, self.detector), {h.id: h.reported_pose for h in then.hypotheses}
        hypotheses = []
        for each in state.hypotheses:
            if each.id in poses:
                found = observations[matches[each.id]] if each.id in matches else None
                each = association.updated(each, poses[each.id], found)
            elif scan.source is Source.VOUCH:
                each = each._replace(evidence=association.elsewhere(each.evidence))
            hypotheses.append(each)
        elsewhere = association.elsewhere(state.elsewhere)
        state = self.state = state._replace(hypotheses=tuple(hypotheses), elsewhere=elsewhere)
        on_target = matches.get(then.best.id) if then.best.id == state.best.id else None
        is_sure = state.is_sure and then.is_sure and then.best.id == state.best.id
        own = None if on_target is None else observations[on_target]
        if scan.source is Source.DETECTOR and then.status is Status.TRACKING and then.best.continuity > 0.5:
            self.detector.note(then.best.reported_pose, own)
        if is_sure and own and own.embedding is not None:
            gallery.embeddings.add_view(own.embedding)

        alive = {each.id for each in hypotheses}
        matched = {index for id, index in matches.items() if id in alive}
        others = [each for index, each in enumerate(observations) if index not in matched]
        if scan.source is Source.DETECTOR and others:
            reach = then.last_seen.pose.side * (1 + 3 * min(then.time_unseen, 10)) * (10 if then.last_seen.astray else 1)
            ranks = np.array([each.similarity for each in others]) - [0.15 * math.log1p(abs(each.pose.centre - then.last_seen.pose.centre) / reach) for each in others]
            others = [others[index] for index in np.argsort(-ranks)[:4]]
        if is_sure:
            target = then.best.reported_pose.box
            others = [o for o in others if max(target.share_in(o.pose.box), o.pose.box.share_in(target)) < 0.2]
            for other in others:
                if other.embedding is not None:
                    gallery.embeddings.add_other(other.embedding, is_known=True)
                elif other.descriptor is not None:
                    self._note_distractor(carried_since(other.pose, states), other.descriptor, then)
                elif frames:
                    self._note_distractor(*self._settled(frames[0], other.pose), then)
            if self._recogniser and others and frames and scan.source is not Source.EMBEDDER:
                self._recogniser.offer_other(frames[0], scan.seconds, [each.pose for each in others])
        else:
            others = [each for each in others if not each.taken]
            if scan.source is Source.EMBEDDER:
                others = [o for o in others if gallery.embeddings.recognise(o.embedding).similarity > T("spawn", 0.3)]
            for other in others[:2]:
                pose = self._carried(other.pose, frames, states)
                new = association.updated(self._new(pose), other.pose, other)
                hypotheses.append(new)
                then = then._replace(hypotheses=(*then.hypotheses, new._replace(pose=other.pose)))
            self.state = state._replace(hypotheses=(hypotheses[0], *sorted(hypotheses[1:], key=lambda h: not h.age and h.evidence is elsewhere)[:4]))
            # So that a later scan of the same frame finds them.
            self._past[-len(states)] = then
            if self._recogniser and scan.source is Source.DETECTOR and state.status is not Status.TRACKING:
                self._recogniser.offer(frames[0], scan.seconds, [each.pose for each in others[:T("offer", 3)]])
                self._collect(frames)
        return on_target if then.status is Status.TRACKING else None

    def _framed(self, found: list[Observation], then: TrackState, frame: Frame) -> list[Observation]:
        """A detector's boxes as the operator would have drawn them, at the target's angle."""
        target, framing = then.last_seen.pose, self.detector.framing
        found = sorted(found, key=lambda each: abs(each.pose.centre - target.centre))[: 12 if then.is_sure else 48]
        poses = [each.pose for each in found]
        if target.angle:
            poses = [Offset.between(target, pose).apply(target) for pose in poses]
        poses = [framing.apply(pose) for pose in poses]
        if not poses:
            return []
        descriptors = describe(frame, poses)
        alike = compare(descriptors, self.model.gallery.own[FIRST:])[:, :, BANDS].max(axis=1).tolist()
        return [each._replace(pose=pose, descriptor=d[None], similarity=s) for each, pose, d, s in zip(found, poses, descriptors, alike, strict=True)]

    def _carried(self, pose: Pose, frames: Sequence[Frame], states: list[TrackState]) -> Pose:
        """To the latest frame: by the filter through the frames between, or else with the scene."""
        if len(frames) < 2:
            return carried_since(pose, states)
        return self.model.locator.follow(frames[1:], pose)

    def _move(self, observation: Observation, frames: Sequence[Frame]) -> None:
        state, best = self.state, self.state.best
        pose = Offset.between(best.pose, observation.pose).apply(best.pose)
        if observation.teach:
            self._teach(frames[0], pose)
        pose = self._carried(pose, frames, [])
        if pose.overlap(best.pose) < SAME_PLACE or state.status is not Status.TRACKING:
            best = self._new(pose)._replace(hits=CONFIRMED - 1, score=1.0, lowest=1.0, continuity=1.0)
        best = best._replace(pose=pose, correction=None, motion=best.motion._replace(position=pose.centre))
        last_seen = LastSeen(state.seconds, pose, pose, best.motion)
        self.state = self._past[-1] = state._replace(status=Status.TRACKING, hypotheses=(best,), last_seen=last_seen, last_sure=last_seen)

    def _settled(self, frame: Frame, pose: Pose) -> tuple[Pose, np.ndarray]:
        """Where the filter comes to rest from a rough pose, and the descriptor there."""
        location = self.model.locator.locate(frame, pose)
        if location.peak > 0.4 * self.model.locator.perfect_peak:
            location = self.model.locator.locate(frame, location.pose)
        return location.pose, describe_location(location, location.pose, self._size)

    def _note_distractor(self, pose: Pose, descriptor: np.ndarray, then: TrackState) -> None:
        gallery = self.model.gallery
        compared = gallery.compare(descriptor)
        # What is far more like the first view than the followed box is, may be the target itself.
        own = self.decision.best.compared.templates[FIRST][SIMILARITY]
        if pose.overlap(self.state.best.pose) <= 0.1 and compared.templates[FIRST][SIMILARITY] < own + _OVER_FOLLOWED:
            gallery.add_distractor(pose, descriptor[0], compared)


def _first_state(pose: Pose, seconds: float) -> TrackState:
    motion = Motion(pose.centre)
    best = Hypothesis(0, pose, motion, age=1, hits=CONFIRMED, score=1.0, lowest=1.0, continuity=1.0)
    last = LastSeen(seconds, pose, pose, motion)
    return TrackState(seconds, Status.TRACKING, (best,), last, last)
