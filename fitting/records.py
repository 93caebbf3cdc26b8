"""Play a video's lessons, and record each candidate that the tracker scored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluation.node import Node
from evaluation.videos import Video
from kcf_ros.core.tracking.appearance import learning_weight
from kcf_ros.core.tracking.confidence import Weights

from .lessons import Lesson, lessons_in

# Half of the lessons are played boldly, to make the mistakes that the fit must learn from.
_MIN_SCORES = 0.3, 0.7


class Record(NamedTuple):
    """Of one lesson."""

    fold: int
    kind: str
    declining: range
    # For each candidate: its features, its situation, whether the network has looked at it, its
    # frame, its overlap with the target, and whether it was the best.
    features: np.ndarray
    situations: np.ndarray
    verified: np.ndarray
    frames: np.ndarray
    overlaps: np.ndarray
    best: np.ndarray
    # For each frame: the share of the target that shows, and the answer's overlap and its weight
    # in learning.
    showing: np.ndarray
    answer_overlaps: np.ndarray
    learned: np.ndarray


def record_video(
    video: Video,
    sceneries: list[np.ndarray],
    weights: Weights,
    parameters: Mapping[str, Any],
    episodes: int,
    seed: Sequence[int],
) -> list[Record]:
    random = np.random.default_rng((*seed, video.seed))
    records = []
    for lesson in lessons_in(video, sceneries, episodes, random):
        policy = {"lost_timeout": 0, "min_score": random.choice(_MIN_SCORES)}
        records.append(_record(lesson, video.fold, Node({**parameters, **policy}, weights=weights)))
    return records


def _record(lesson: Lesson, fold: int, node: Node) -> Record:
    clip, declining, candidates, answers = lesson.trial.clip, lesson.declining, [], []
    for number, estimate in enumerate(node.play(lesson.trial)):
        track = node.targets.primary.track.tracker.track
        for candidate, _ in track.scored:
            box, features = candidate.location.pose.box, (*candidate.features, *candidate.evidence)
            verified = candidate.hypothesis.evidence.is_verified(track.state.seconds)
            row = (
                features,
                candidate.situation.value,
                verified,
                number,
                clip.overlap_in_view(box, number),
            )
            candidates.append((*row, candidate is track.chosen))
        learned = estimate.visible * learning_weight(estimate.score)
        answers.append((clip.overlap_in_view(estimate.box, number), learned))
        if declining and number + 1 == max(declining.start, 1):
            node.configure(min_score=1.0)
        elif number + 1 == declining.stop:
            node.configure()
    features, *others = zip(*candidates, strict=True)
    rows = np.array(features, np.float32), *map(np.array, others)
    return Record(fold, lesson.kind, declining, *rows, clip.showing, *np.transpose(answers))
