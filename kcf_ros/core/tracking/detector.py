"""How a detector treats one target, and its boxes in that target's terms."""

from __future__ import annotations

import math
from collections import Counter

from ..filter.descriptor import BANDS, FIRST, compare, describe
from ..frame import Frame
from ..pose import Offset, Pose
from ..recognition.gallery import Gallery
from .types import Observation, TrackState

# The operator's framing is the mean over so many of the first detections.
_FRAMING_HITS = 5
_RECALL_RATE, _BEST_RECALL = 0.08, 0.9
# A class is another if the target has had it in less than this share of its detections.
_RARE_CLASS = 0.1
# Of a message's boxes, so many of the nearest are looked at: by a sure track, and by any other.
_MOST_WHEN_SURE, _MOST = 8, 48


class DetectorRecord:
    """It is learned only from a track that is mostly sure."""

    def __init__(self, label: str | None) -> None:
        """`label` is the class of the detection that started the track, if one did."""
        self.labels = Counter([] if label is None else [label])
        # From its box to the target's. A track that it started is framed as it frames.
        self.framing, self._hits = Offset(), 0 if label is None else _FRAMING_HITS
        # The share of its messages that have the target.
        self._recall, self._messages = (0.0, 0) if label is None else (0.7, 1)

    @property
    def miss(self) -> float:
        """The log-odds that one miss holds against a box."""
        return -math.log(1 - self._recall)

    @property
    def knows_framing(self) -> bool:
        return self._hits >= _FRAMING_HITS

    def is_other_class(self, label: str) -> bool:
        return self.labels[label] < _RARE_CLASS * self.labels.total()

    def note(self, target: Pose, found: Observation | None) -> None:
        """One message, with the target's framed box in it or none."""
        self._messages += 1
        rate = max(_RECALL_RATE, 1 / (self._messages + 1))
        self._recall += rate * (_BEST_RECALL * bool(found) - self._recall)
        if found:
            self._hits += 1
            self.labels[found.label] += 1
            if self._hits <= _FRAMING_HITS:
                self.framing = self.framing.plus(Offset.between(found.pose, target), 1 / self._hits)

    def framed(
        self, found: list[Observation], frame: Frame, then: TrackState, gallery: Gallery
    ) -> list[Observation]:
        """The nearest boxes as the operator would have drawn them, described, the likest first."""
        last = then.last_seen
        found = sorted(found, key=lambda each: abs(each.pose.centre - last.pose.centre))
        if not (found := found[: _MOST_WHEN_SURE if then.is_sure else _MOST]):
            return []
        poses = [self.framing.apply(last.pose.fitted_to(each.pose)) for each in found]
        descriptors = describe(frame, poses)
        alike = compare(descriptors, gallery.own[FIRST:])[:, :, BANDS].max(axis=1).tolist()
        framed = [
            each._replace(pose=pose, descriptor=descriptor[None], similarity=similarity)
            for each, pose, descriptor, similarity in zip(
                found, poses, descriptors, alike, strict=True
            )
        ]
        # In sides: how far the target may have got.
        reach = math.inf if last.astray else 1 + 3 * then.time_unseen
        return sorted(
            framed,
            key=lambda each: (
                0.15 * math.log1p(last.distance(each.pose.centre) / reach) - each.similarity
            ),
        )
