"""The annotated videos, and the one rule that parts them into folds."""

from __future__ import annotations

import multiprocessing
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.offline.sequences import Sequence, find_sequences
from testbed.crowds import Walk, read_detections, walks

FOLDS = 5
WORK = Path("out/fit")
_Result = TypeVar("_Result")


class Video(NamedTuple):
    number: int
    fold: int
    folder: Path
    is_crowd: bool

    @property
    def sequence(self) -> Sequence | None:
        """Opened where it is used, since a decoder cannot be sent to another process."""
        return None if self.is_crowd else find_sequences(self.folder)[0]

    @property
    def has_detections(self) -> bool:
        return (self.folder / "detections.csv").exists()

    def read(self) -> tuple[list[np.ndarray], float]:
        """Its frames, and their rate."""
        if sequence := self.sequence:
            return list(sequence.frames()), 10 if self.folder.name.startswith("uav_") else 30
        capture = cv2.VideoCapture(str(self.folder / "video.mp4"))
        frames = [capture.read()[1] for _ in range(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)))]
        return frames, capture.get(cv2.CAP_PROP_FPS)

    def walks(self, frames: list[np.ndarray], rate: float, **options: Any) -> list[Walk]:
        """A sequence is one walk. The options are those of a crowd's `walks`."""
        if not (sequence := self.sequence):
            return list(walks(self.folder, frames, rate, **options))
        truth, detections = sequence.truth, read_detections(self.folder, len(frames))
        return [
            Walk(sequence.name, rate, frames, truth, np.isfinite(truth[:, 0]) * 1.0, detections)
        ]


def find_videos(folder: Path) -> list[Video]:
    """In `crowds` and `sequences`. Names that differ only in a last digit share a fold."""
    crowds = sorted(table.parent for table in folder.glob("crowds/*/people.csv"))
    videos = [Video(number, number % FOLDS, path, True) for number, path in enumerate(crowds)]
    sequences = find_sequences(folder / "sequences")
    recordings = [re.sub(r"[-_]?\d$", "", sequence.name) for sequence in sequences]
    for sequence, recording in zip(sequences, recordings, strict=True):
        fold = sorted(set(recordings)).index(recording) % FOLDS
        videos.append(Video(len(videos), fold, sequence.truth_path.parent, False))
    return videos


def sceneries(videos: list[Video]) -> dict[int, np.ndarray]:
    """The first picture of each sequence, by its number, rolled round to centre its target."""
    pictures = {}
    for video in videos:
        if sequence := video.sequence:
            picture, (x, y) = next(sequence.frames()), Box(*sequence.truth[0]).centre
            way = round(picture.shape[0] / 2 - y), round(picture.shape[1] / 2 - x)
            pictures[video.number] = cv2.resize(np.roll(picture, way, (0, 1)), (480, 360))
    return pictures


def in_parallel(work: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]]) -> list[_Result]:
    # A fork would hang on the threads of the video decoders.
    with multiprocessing.get_context("spawn").Pool(None, cv2.setNumThreads, (1,)) as pool:
        return pool.starmap(work, jobs, 1)
