"""The annotated videos, and the frozen split that keeps some of them out of every fit."""

from __future__ import annotations

import itertools
import multiprocessing
import re
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.offline.sequences import find_sequences
from kcf_ros.offline.sources import open_source

from .clips import Clip
from .crowds import Person, people_in

# Never fit or tune to these recordings, and never change the list.
TEST_SPLIT = frozenset(
    (
        *("BlurCar", "Crossing", "Dog", "Freeman", "MountainBike", "Soccer", "Sylvester"),
        *("bobot_G_rubikscube", "davis_car-shadow", "davis_kite-surf", "dtb_BMX", "tir_birds"),
        *("uav_boat", "uavdt_S0601", "vot_bag", "vot_matrix", "ETH-Sunnyday"),
    )
)
FOLDS = 5
_MOST_FRAMES = 900
_LEAST_DETECTION_SCORE = 0.5  # as the node has it
_Result = TypeVar("_Result")


def recording_of(name: str) -> str:
    """Videos whose names differ only in a short number may show one scene, and count as one.

    A person of a crowd, whose name has a space before their number, counts alone.
    """
    return re.sub(r"[-_]?(?<![\d ])\d\d?(_\d)?$|(?<=^bobot_J).*", "", name)


class Video(NamedTuple):
    folder: Path
    is_crowd: bool
    # For cross-validation within a split.
    fold: int

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def seed(self) -> int:
        return zlib.crc32(self.name.encode())

    @property
    def has_detections(self) -> bool:
        return (self.folder / "detections.csv").exists()

    @property
    def files(self) -> list[Path]:
        return sorted(path for path in self.folder.rglob("*") if path.is_file())

    def read(self, most_frames: int = _MOST_FRAMES) -> Clip:
        """At its own rate. A crowd has no target: see `people`."""
        if self.is_crowd:
            source = open_source(str(self.folder / "video.mp4"))
            frames = list(source.frames())
            truth = np.full((len(frames), 4), np.nan)
        else:
            (sequence,) = find_sequences(self.folder)
            frames = list(itertools.islice(sequence.frames(), most_frames))
            source, truth = sequence.source, sequence.truth[:most_frames]
        return Clip.of(frames, truth, source.rate)._replace(detections=self._detections(len(truth)))

    def people(self) -> list[Person]:
        return list(people_in(self.read(), self.folder / "people.csv"))

    def _detections(self, count: int) -> list[list[Box]]:
        boxes: list[list[Box]] = [[] for _ in range(count)]
        if self.has_detections:
            table = np.loadtxt(self.folder / "detections.csv", delimiter=",", skiprows=1, ndmin=2)
            for number, *box, score in table.tolist():
                if score >= _LEAST_DETECTION_SCORE and number < count:
                    boxes[int(number)].append(Box(*box))
        return boxes


def find_videos(data: Path, test_split: bool = False) -> list[Video]:
    """Those of one split, in the folders `crowds`, `sequences` and `more`."""
    videos = []
    for is_crowd, patterns in (True, ["crowds/*"]), (False, ["sequences/*", "more/*"]):
        found = sorted(path for pattern in patterns for path in data.glob(pattern) if path.is_dir())
        found = [path for path in found if (recording_of(path.name) in TEST_SPLIT) == test_split]
        recordings = sorted({recording_of(path.name) for path in found})
        for path in found:
            videos.append(Video(path, is_crowd, recordings.index(recording_of(path.name)) % FOLDS))
    if all(video.is_crowd for video in videos):
        raise ValueError(f"{data} has no videos of this split in sequences/ or more/")
    return videos


def sceneries(videos: list[Video]) -> dict[str, np.ndarray]:
    """By recording: a first picture, rolled round to centre its target. Covers are made of them."""
    pictures = {}
    for video in videos:
        if not video.is_crowd:
            clip = video.read(1)
            (x, y), (middle_x, middle_y) = Box(*clip.truth[0]).centre, clip.view.centre
            picture = np.roll(clip.frames[0], (round(middle_y - y), round(middle_x - x)), (0, 1))
            pictures[recording_of(video.name)] = cv2.resize(picture, (480, 360))
    return pictures


def foreign_to(video: Video, pictures: dict[str, np.ndarray]) -> list[np.ndarray]:
    return [picture for name, picture in pictures.items() if name != recording_of(video.name)]


def in_parallel(work: Callable[..., _Result], jobs: Iterable[tuple[Any, ...]]) -> list[_Result]:
    """On all cores, one job at a time for each, in the order given."""
    # A fork would hang on the threads of the video decoders.
    with multiprocessing.get_context("spawn").Pool(None, cv2.setNumThreads, (1,)) as pool:
        return pool.starmap(work, jobs, 1)
