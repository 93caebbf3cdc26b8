"""Find annotated sequences: the OTB and VOT layouts, or a video beside its groundtruth.txt."""

from __future__ import annotations

import dataclasses
import re
from pathlib import Path

import numpy as np

from .groundtruth import read_groundtruth
from .sources import IMAGE_SUFFIXES, VIDEO_SUFFIXES, Frames, ImageFolder, Source, Video, files_in

_TRUTH_NAME = re.compile(r"groundtruth(_rect)?(\.\d+)?\.(txt|csv)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Sequence:
    name: str
    source: Source
    truth: np.ndarray
    truth_path: Path

    def frames(self) -> Frames:
        """Exactly one frame for each row of the truth, or ValueError."""
        count = 0
        for count, frame in enumerate(self.source.frames(), 1):
            if count <= len(self.truth):
                yield frame
        self.check_count(count)

    def check_count(self, count: int) -> None:
        if count != len(self.truth):
            raise ValueError(
                f"{self.truth_path} has {len(self.truth)} boxes, "
                f"but {self.source.name} has {count} frames"
            )


def find_sequences(root: Path) -> list[Sequence]:
    """Every sequence in this folder or below it."""
    if not root.is_dir():
        raise ValueError(f"{root}: no such folder")
    sequences: list[Sequence] = []
    for path in _truth_files(root, depth=4):
        folder = path.parent
        name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
        # OTB numbers the files of a video with several targets, and leaves one of them empty.
        number = Path(path.stem).suffix
        if number and not path.stat().st_size:
            continue
        sequence = Sequence(name + number, _source(folder), read_groundtruth(path), path)
        if any(sequence.name == other.name for other in sequences):
            raise ValueError(f"{folder}: there is more than one ground-truth file")
        if isinstance(sequence.source, ImageFolder):
            sequence.check_count(sequence.source.count)
        sequences.append(sequence)
    if not sequences:
        raise ValueError(f"{root}: found no groundtruth.txt or groundtruth_rect.txt")
    return sequences


def _truth_files(folder: Path, depth: int) -> list[Path]:
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    own = [path for path in entries if _TRUTH_NAME.fullmatch(path.name)]
    if own or not depth:
        return own
    return [path for entry in entries if entry.is_dir() for path in _truth_files(entry, depth - 1)]


def _source(folder: Path) -> Source:
    for inner in sorted(folder.iterdir()):
        if inner.name.lower() in ("img", "color", "images") and inner.is_dir():
            return ImageFolder(inner)
    videos = files_in(folder, VIDEO_SUFFIXES)
    if len(videos) == 1:
        return Video(videos[0])
    if videos:
        raise ValueError(f"{folder}: there are {len(videos)} videos; keep the annotated one alone")
    if files_in(folder, IMAGE_SUFFIXES):
        return ImageFolder(folder)
    raise ValueError(f"{folder}: there is ground truth, but no video or images")
