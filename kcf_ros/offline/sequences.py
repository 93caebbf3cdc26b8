"""Annotated sequences, found in folders as their data sets lay them out."""

from __future__ import annotations

import contextlib
import dataclasses
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ..core.frame import frame_size
from . import datasets
from .groundtruth import read_groundtruth
from .sources import Incomplete, Source, open_source
from .sources.bag import is_bag
from .sources.folder import IMAGE_SUFFIXES, ImageFolder
from .sources.source import Frames, files_in

_VIDEO_SUFFIXES = {
    *(".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".mts"),
    *(".m2ts", ".wmv", ".flv", ".ogv", ".3gp"),
}
_TRUTH_NAME = re.compile(r"groundtruth(_rect)?(?P<target>[._]\d+)?\.(txt|csv)", re.IGNORECASE)

# Takes the name of a sequence that cannot be used, and the cause.
OnFault = Callable[[str, str], None]


@dataclasses.dataclass(frozen=True)
class Sequence:
    name: str
    source: Source
    truth: np.ndarray
    truth_path: Path
    # The annotated part's first frame; None if the truth is for the whole source.
    start: int | None = None

    def frames(self) -> Frames:
        """Exactly one frame for each row of the truth, of the first one's size; or ValueError."""
        count, rows, start = 0, len(self.truth), self.start or 0
        try:
            for count, frame in enumerate(self.source.read(start), 1):
                if self.start is not None and frame.number != start + count - 1:
                    raise ValueError(f"frame {start + count} of {self.source.name} is broken")
                if count <= rows:
                    pixels, size = frame.pixels, self.source.size
                    yield pixels if size in (None, frame_size(pixels)) else cv2.resize(pixels, size)
                if count == rows and self.start is not None:
                    return
        except Incomplete:
            if count != rows:
                raise
        self.check_count(start + count)

    def check_count(self, count: int) -> None:
        rows, start = len(self.truth), self.start
        if count != rows if start is None else count < start + rows:
            raise ValueError(
                f"{self.truth_path} has {rows} boxes{f' from frame {start + 1}' if start else ''}, "
                f"but {self.source.name} has {count} frames"
            )


@contextlib.contextmanager
def faults_of(name: str, on_fault: OnFault | None) -> Iterator[None]:
    """Hands a bad sequence to `on_fault`; without one, it is a ValueError."""
    try:
        yield
    except (ValueError, OSError) as error:
        if on_fault is None:
            raise ValueError(f"{name}: {error}") from None
        on_fault(name, str(error))


def find_sequences(
    root: Path, topic: str = "", every: int = 1, on_fault: OnFault | None = None
) -> list[Sequence]:
    """Every sequence in this folder or below it. `topic` is for those that are bags."""
    if not root.is_dir():
        raise ValueError(f"{root}: no such folder")
    found = list(_search(root, root, topic, depth=4))
    if not found:
        raise ValueError(f"{root}: found no groundtruth.txt, groundtruth_rect.txt or UAV123's anno")
    names, sequences = [name for name, _ in found], []
    for name, load in found[::every]:
        with faults_of(name, on_fault):
            if names.count(name) > 1:
                raise ValueError("there is more than one ground-truth file")
            sequence = load(name)
            if isinstance(sequence.source, ImageFolder):
                sequence.check_count(sequence.source.count)
            sequences.append(sequence)
    return sequences


def _search(
    root: Path, folder: Path, topic: str, depth: int
) -> Iterator[tuple[str, Callable[[str], Sequence]]]:
    if parts := datasets.uav123_files(folder):
        prefix = "" if folder == root else folder.relative_to(root).as_posix() + "/"
        yield from ((prefix + path.stem, partial(_uav123_sequence, path)) for path in parts)
        return
    name = root.resolve().name if folder == root else folder.relative_to(root).as_posix()
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith(".")]
    own = {path: match for path in entries if (match := _TRUTH_NAME.fullmatch(path.name))}
    for path, match in own.items():
        # OTB numbers the files of a video with several targets, and leaves one of them empty.
        if not match["target"] or path.stat().st_size > len("\r\n"):
            yield name + (match["target"] or ""), partial(_sequence, path, topic)
    if depth and not own:
        for entry in filter(Path.is_dir, entries):
            yield from _search(root, entry, topic, depth - 1)


def _sequence(path: Path, topic: str, name: str) -> Sequence:
    source = _source(path.parent, topic)
    truth = read_groundtruth(path, datasets.is_published(path.parent))
    datasets.mark_absences(truth, path.parent)
    return Sequence(name, source, truth, path, datasets.otb_start(path, len(truth), source))


def _uav123_sequence(path: Path, name: str) -> Sequence:
    # It was annotated in MATLAB, which counts pixels from 1.
    truth = read_groundtruth(path, published=True) - (1, 1, 0, 0)
    folder, start = datasets.uav123_frames(path, len(truth))
    return Sequence(name, ImageFolder(folder), truth, path, start)


def _source(folder: Path, topic: str) -> Source:
    inner = [path for path in sorted(folder.iterdir()) if path.is_dir()]
    for path in inner:
        if path.name.lower() in ("img", "color", "images"):
            return ImageFolder(path)
    videos = files_in(folder, _VIDEO_SUFFIXES)
    bags = [path for path in (folder, *inner) if is_bag(path)]
    if len(videos or bags) > 1:
        raise ValueError(f"{folder} has several recordings; keep the annotated one alone")
    if videos or bags:
        return open_source(str((videos or bags)[0]), "" if videos else topic)
    if files_in(folder, IMAGE_SUFFIXES):
        return ImageFolder(folder)
    raise ValueError(f"{folder} has ground truth, but no video, bag or images")
