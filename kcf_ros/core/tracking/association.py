"""Which observation belongs to which hypothesis, and what it then says of that."""

from __future__ import annotations

from ..box import clip
from ..pose import Offset, Pose
from ..recognition.embeddings import Recognition
from ..recognition.gallery import Gallery
from .detector import DetectorRecord
from .types import (
    SAME_PLACE,
    Detected,
    Evidence,
    Hypothesis,
    Observation,
    Recognised,
    Scan,
    Source,
    Verified,
    Vouched,
)

# Over this overlap with a detection, the difference is more likely the detector's noise.
_NOISE = 0.75
# The share of the way that a reported box goes to an observed one, and the longest way.
_CORRECTION_RATE, _LARGEST_CORRECTION = 0.55, 0.5
# The overlaps with somebody else between which a crossing takes all continuity.
_TOUCHING, _CROSSING = 0.1, 0.4
# From this overlap on, two detections are of one object, such as a car that is also a truck.
_SAME_OBJECT = 0.8
# What a miss leaves of the earlier ones.
_MISSES_KEPT = 0.7
_TREND_RATE, _RECOGNITION_RATE = 0.3, 0.5


def match(
    hypotheses: tuple[Hypothesis, ...], observations: list[Observation]
) -> dict[int, Observation]:
    """By a hypothesis's id, the observation that it overlaps most, if enough."""
    matches, free = {}, [each for each in observations if not each.taken]
    for hypothesis in hypotheses:
        pose = hypothesis.reported_pose
        overlaps = [pose.overlap(each.pose) for each in free]
        if overlaps and (most := max(overlaps)) > SAME_PLACE:
            matches[hypothesis.id] = free[overlaps.index(most)]
    return matches


class Testimony:
    """One scan's. In each method, `then` is the hypothesis's reported pose on the scan's frame."""

    def __init__(self, scan: Scan, gallery: Gallery, detector: DetectorRecord) -> None:
        self._scan, self._gallery, self._detector = scan, gallery, detector

    def on_any_place(self, evidence: Evidence) -> Evidence:
        """For a place where the scan found nothing."""
        source, seconds, _, elsewhere = self._scan
        if source is Source.VOUCH:
            return evidence._replace(vouched=Vouched(seconds, elsewhere))
        if source is Source.EMBEDDER:
            return evidence._replace(awaits_embedder=self._gallery.embeddings.reliability)
        if source is not Source.DETECTOR:
            return evidence
        before = evidence.detected.misses if evidence.detected else 0
        misses = _MISSES_KEPT * before + self._detector.miss
        return evidence._replace(detected=Detected(seconds, misses=misses))

    def on(self, hypothesis: Hypothesis, then: Pose, found: Observation | None) -> Hypothesis:
        source, evidence = self._scan.source, hypothesis.evidence
        if not found:
            return hypothesis._replace(evidence=self.on_any_place(evidence))
        if source is Source.DETECTOR:
            return self._detected(hypothesis, then, found)
        if source is Source.VERIFIER:
            return self._verified(hypothesis, then, found)
        if source is Source.EMBEDDER:
            evidence = evidence._replace(recognised=self._recognised(evidence.recognised, found))
        elif source is Source.VOUCH:
            evidence = evidence._replace(vouched=Vouched(self._scan.seconds, found.logit))
        return hypothesis._replace(evidence=evidence)

    def _detected(self, hypothesis: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        others = [
            each for each in self._scan.observations if each.pose.overlap(found.pose) < _SAME_OBJECT
        ]
        detected = Detected(
            seconds=self._scan.seconds,
            is_hit=True,
            lead=found.similarity - max([each.similarity for each in others], default=0.0),
            other_class=self._detector.is_other_class(found.label),
        )
        crowding = max([found.pose.overlap(each.pose) for each in others], default=0.0)
        apart = clip((_CROSSING - crowding) / (_CROSSING - _TOUCHING), 0, 1)
        hypothesis = hypothesis._replace(
            continuity=min(hypothesis.continuity, apart),
            evidence=hypothesis.evidence._replace(detected=detected),
        )
        is_off = then.overlap(found.pose) < _NOISE and apart == 1 and self._detector.knows_framing
        return _corrected(hypothesis, then, found.pose) if is_off else hypothesis

    def _verified(self, hypothesis: Hypothesis, then: Pose, found: Observation) -> Hypothesis:
        before = hypothesis.evidence.verified
        trend = before.trend + _TREND_RATE * (found.logit - before.trend) if before else found.logit
        verified = Verified(self._scan.seconds, found.logit, trend)
        hypothesis = hypothesis._replace(evidence=hypothesis.evidence._replace(verified=verified))
        return _corrected(hypothesis, then, found.pose)

    def _recognised(self, before: Recognised | None, found: Observation) -> Recognised:
        assert found.embedding is not None
        recognition, looks = self._gallery.embeddings.recognise(found.embedding), 1
        if before and before.recognition.reliability:
            pairs = zip(before.recognition, recognition, strict=True)
            recognition = Recognition._make(a + _RECOGNITION_RATE * (b - a) for a, b in pairs)
            looks += before.looks
        return Recognised(self._scan.seconds, recognition, looks)


def _corrected(hypothesis: Hypothesis, then: Pose, goal: Pose) -> Hypothesis:
    """Only the reported box moves. The filter would return to its own."""
    if then == goal:
        return hypothesis
    correction = (hypothesis.correction or Offset()).plus(
        Offset.between(then, goal), _CORRECTION_RATE
    )
    limited = (part / max(abs(part) / _LARGEST_CORRECTION, 1) for part in correction)
    return hypothesis._replace(correction=Offset(*limited))
