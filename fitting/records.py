"""Play a video's lessons, and record each candidate that the tracker scored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from evaluation.node import Node
from evaluation.videos import Video
from kcf_ros.core.tracking.confidence import Weights
from kcf_ros.core.tracking.evidence import evidence_features

from .lessons import Lesson, lessons_in


class Record(NamedTuple):
    """Of one lesson."""

    fold: int
    kind: str
    declining: range
    # For each candidate: its features, its situation, its frame, its overlap with the target, and
    # whether it was the best.
    features: np.ndarray
    situations: np.ndarray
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
    return [
        _record(lesson, video.fold, Node({**parameters, "lost_timeout": 0}, weights=weights))
        for lesson in lessons_in(video, sceneries, episodes, random)
    ]


def _record(lesson: Lesson, fold: int, node: Node) -> Record:
    clip, declining, candidates, answers = lesson.trial.clip, lesson.declining, [], []
    for number, estimate in enumerate(node.play(lesson.trial)):
        track = node.targets.primary.track.tracker.track
        for candidate, *_ in track.scored:
            hypothesis, pose = candidate.hypothesis, candidate.location.pose
            features = *candidate.features, *evidence_features(hypothesis, track.state.seconds)
            box = hypothesis._replace(pose=pose).reported_pose.box
            row = features, candidate.situation, number, clip.overlap_in_view(box, number)
            candidates.append((*row, candidate is track.decision.best))
        answers.append((clip.overlap_in_view(estimate.box, number), min(track.decision.weight, 1)))
        if declining and number + 1 == max(declining.start, 1):
            node.configure(min_score=1.0)
        elif number + 1 == declining.stop:
            node.configure()
    features, *others = zip(*candidates, strict=True)
    rows = np.array(features, np.float32), *map(np.array, others)
    return Record(fold, lesson.kind, declining, *rows, clip.showing, *np.transpose(answers))
