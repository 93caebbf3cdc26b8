"""The one path of all observations. Each is matched on its own frame, and then it is evidence on
a hypothesis, a new hypothesis, or a distractor.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable

from ..filter.descriptor import BANDS
from ..pose import Offset, Pose
from ..recognition.embeddings import Recognition
from ..recognition.gallery import Gallery
from .tune import T
from .types import (
    SAME_PLACE,
    Detected,
    Evidence,
    Hypothesis,
    Observation,
    Recognised,
    Scan,
    Source,
    TrackState,
    Vouched,
)

# The operator's framing is the mean over so many of the first detections.
_FRAMING_HITS = 5
_RECALL_RATE, _RECOGNITION_RATE = 0.08, 0.5
# Over this overlap with a detection, the difference is more likely the detector's noise.
_NOISE, _CORRECTION_RATE = T("noise", 0.75), T("corr", 0.5)
# The overlaps with somebody else between which a crossing takes all continuity.
_TOUCHING, _CROSSING = 0.1, T("crossing", 0.4)


class DetectorRecord:
    """How the detector treats this target, as learned while the track is sure."""

    def __init__(self, label: str | None) -> None:
        """`label` is the class of the detection that started the track, if one did."""
        self.hits = 0 if label is None else _FRAMING_HITS
        # The share of its messages that have the target.
        self.recall = 0.0 if label is None else 0.7
        # From its box to the target's.
        self.framing = Offset()
        self.labels: Counter[str] = Counter([label] if label else [])
        self._messages = int(label is not None)

    def note(self, target: Pose, found: Observation | None) -> None:
        self._messages += 1
        self.recall += max(_RECALL_RATE, 1 / (self._messages + 1)) * (0.9 * bool(found) - self.recall)
        if not found:
            return
        self.hits += 1
        self.labels[found.label] += 1
        if self.hits <= _FRAMING_HITS:
            left = Offset.between(found.pose, target)
            whole = Offset(self.framing.shift + left.shift, self.framing.stretch + left.stretch)
            self.framing = self.framing.towards(whole, 1 / self.hits)

    def is_other_class(self, label: str) -> bool:
        return self.labels[label] < 0.1 * self.labels.total()


def match(hypotheses: tuple[Hypothesis, ...], observations: list[Observation]) -> dict[int, int]:
    """By a hypothesis's id, the index of the observation that it overlaps most, if enough."""
    matches = {}
    for hypothesis in hypotheses:
        pose = hypothesis.reported_pose
        overlaps = [0 if each.taken else pose.overlap(each.pose) for each in observations]
        if overlaps and (most := max(overlaps)) > SAME_PLACE:
            matches[hypothesis.id] = overlaps.index(most)
    return matches


class Association:
    """What one scan says of a hypothesis: `then` is that on the scan's frame, and `now` today's."""

    def __init__(self, scan: Scan, gallery: Gallery, detector: DetectorRecord) -> None:
        self._scan, self._gallery, self._detector = scan, gallery, detector

    def elsewhere(self, evidence: Evidence) -> Evidence:
        """For a place that the scan has said nothing of."""
        scan = self._scan
        if scan.source is Source.VOUCH:
            return evidence._replace(vouched=Vouched(scan.seconds, scan.elsewhere))
        if scan.source is Source.DETECTOR:
            return evidence._replace(detected=Detected(scan.seconds, misses=self._miss() / 2))
        return evidence

    def updated(self, now: Hypothesis, then: Pose, found: Observation | None) -> Hypothesis:
        update: Callable[[Hypothesis, Pose, Observation], Hypothesis] | None = {
            Source.DETECTOR: self._detected,
            Source.VERIFIER: self._verified,
            Source.EMBEDDER: self._recognised,
            Source.VOUCH: self._vouched,
        }.get(self._scan.source)
        if found:
            return update(now, then, found) if update else now
        evidence = self.elsewhere(now.evidence)
        if self._scan.source is Source.DETECTOR:
            before = now.evidence.detected.misses if now.evidence.detected else 0
            missed = Detected(self._scan.seconds, misses=0.7 * before + self._miss(), lead=min(0.45 - max([each.similarity for each in self._scan.observations], default=0.0), 0))
            evidence = evidence._replace(detected=missed)
        return now._replace(evidence=evidence)

    def _miss(self) -> float:
        return -math.log(1 - self._detector.recall)

    def _detected(self, now: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        assert found.descriptor is not None
        _, views, distractors = self._gallery.compare(found.descriptor)
        others = [each for each in self._scan.observations if each is not found]
        crowding = max([found.pose.overlap(each.pose) for each in others], default=0.0)
        overlap = then.overlap(found.pose)
        detected = Detected(
            seconds=self._scan.seconds,
            overlap=overlap,
            similarity=views[BANDS],
            margin=views[BANDS] - distractors[BANDS],
            lead=views[BANDS] - max([each.similarity for each in others], default=0.0),
            crowding=crowding,
            other_class=self._detector.is_other_class(found.label),
        )
        apart = 1 - max(crowding - _TOUCHING, 0) / (_CROSSING - _TOUCHING)
        now = now._replace(
            continuity=max(min(now.continuity, apart), 0),
            evidence=now.evidence._replace(detected=detected),
        )
        is_off = overlap < _NOISE and crowding < _TOUCHING
        return _corrected(now, then, found.pose, _CORRECTION_RATE) if is_off else now

    def _verified(self, now: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        assert found.verified
        verified, before = found.verified, now.evidence.verified
        if before:
            verified = verified._replace(trend=before.trend + 0.3 * (verified.logit - before.trend))
        now = now._replace(evidence=now.evidence._replace(verified=verified))
        return _corrected(now, then, found.pose, T("vcorr", 0.6))

    def _recognised(self, now: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        assert found.embedding is not None
        recognition, looks = self._gallery.embeddings.recognise(found.embedding), 1
        if (before := now.evidence.recognised) and before.looks and before.recognition.reliability:
            pairs = zip(before.recognition, recognition, strict=True)
            recognition = Recognition._make(a + _RECOGNITION_RATE * (b - a) for a, b in pairs)
            looks += before.looks
        recognised = Recognised(self._scan.seconds, recognition, looks)
        return now._replace(evidence=now.evidence._replace(recognised=recognised))

    def _vouched(self, now: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        vouched = Vouched(self._scan.seconds, found.logit)
        return now._replace(evidence=now.evidence._replace(vouched=vouched))


def _corrected(now: Hypothesis, then: Pose, goal: Pose, rate: float) -> Hypothesis:
    """The reported box goes part of the way. The filter would only return to its own."""
    if then == goal:
        return now
    step, (shift, stretch) = Offset.between(then, goal), now.correction or Offset()
    parts = shift + rate * step.shift, stretch + rate * step.stretch
    return now._replace(correction=Offset(*(part / max(abs(part) / T("most", 0.45), 1) for part in parts)))


def carried_since(pose: Pose, states: list[TrackState]) -> Pose:
    """From the first of these states to the last, as if it stood in the scene."""
    for state in states[1:]:
        pose = state.camera.carry(pose)
    return pose
