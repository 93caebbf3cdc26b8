"""What the public data sets keep outside their files of boxes: frame ranges and absences."""

from __future__ import annotations

import re
from pathlib import Path

import numpy as np

from .columns import flag
from .groundtruth import read_text
from .sources import Source
from .sources.source import files_in

# OTB's sequences that have more images than boxes: the first annotated one, counted from 1.
_OTB_STARTS = {"david": 300, "diving": 1, "football1": 1, "freeman3": 1, "freeman4": 1}
# Where the second and later parts of UAV123's recordings begin, at 30 frames a second.
_UAV123_STARTS = {
    "bird1": (775, 1573),
    "car1": (751, 1627),
    "car6": (487, 1807, 2953, 3925),
    "car8": (1357,),
    "car16": (415,),
    "group1": (1333, 2515, 3925),
    "group2": (907, 1771),
    "group3": (1567, 2827, 4369),
    "person2": (1189,),
    "person4": (1501,),
    "person5": (877,),
    "person7": (1249,),
    "person8": (1075,),
    "person12": (601,),
    "person14": (847, 1813),
    "person17": (1501,),
    "person19": (1243, 2791),
    "truck4": (577,),
    "uav1": (1555, 2473),
}
# LaSOT's two files and GOT-10k's two. GOT-10k's cover is the share in sight, from 0 to 8.
_ABSENCES = ("full_occlusion.txt", "out_of_view.txt", "absence.label")
_COVER = "cover.label"


def otb_start(truth_path: Path, rows: int, source: Source) -> int | None:
    start = _OTB_STARTS.get(truth_path.absolute().parent.resolve().name.lower())
    if start and truth_path.name.lower().startswith("groundtruth_rect") and source.count > rows:
        return start - 1
    return None


def is_published(folder: Path) -> bool:
    """Whether it has the files that mark a sequence of LaSOT, GOT-10k or VOT."""
    return any((folder / name).is_file() for name in (*_ABSENCES, "sequence"))


def mark_absences(truth: np.ndarray, folder: Path) -> None:
    for path in files_in(folder, {".txt", ".label"}):
        name = path.name.lower()
        if name in (*_ABSENCES, _COVER):
            cells = re.findall(r'[^\s,;"]+', read_text(path))
            try:
                absent = [cell == "0" if name == _COVER else flag(cell) for cell in cells]
            except ValueError as error:
                raise ValueError(f"{path}: {error}") from None
            if len(absent) != len(truth):
                raise ValueError(f"{path} has {len(absent)} flags for {len(truth)} boxes")
            # The first box is given to the tracker, whatever its flag.
            truth[1:][absent[1:]] = np.nan


def uav123_files(folder: Path) -> list[Path]:
    """The annotations, if this is the download's folder or one of the sets in its `anno`."""
    whole = folder.resolve()
    if whole.parent.name == "anno" and (whole.parent.parent / "data_seq").is_dir():
        return files_in(whole, {".txt"})
    # UAV20L annotates the same frames again, and has no folder of its own in data_seq.
    sets = [whole / "anno" / frames.name for frames in sorted(whole.glob("data_seq/*"))]
    return [path for each in sets if each.is_dir() for path in files_in(each, {".txt"})]


def uav123_frames(truth_path: Path, rows: int) -> tuple[Path, int]:
    """The recording's folder, and the first annotated frame in it, counted from 0."""
    root, subset, name = truth_path.parents[2], truth_path.parent.name, truth_path.stem
    recording, part = re.findall(r"^(.*?)(?:_(\d+))?$", name)[0]
    folder = root / "data_seq" / subset.replace("UAV20L", "UAV123") / recording
    for config in root.glob("configSeqs.m"):
        entry = rf"'{re.escape(name)}'.*?'startFrame'\s*,\s*(\d+)\s*,\s*'endFrame'\s*,\s*(\d+)"
        # It lists the name once for each frame rate.
        for first, last in re.findall(entry, config.read_text(errors="replace")):
            if int(last) - int(first) + 1 == rows:
                return folder, int(first) - 1
    starts = (1, *_UAV123_STARTS.get(recording, ()))
    if not 1 <= int(part or 1) <= len(starts):
        raise ValueError(f"neither UAV123 nor {root / 'configSeqs.m'} says where {name} begins")
    return folder, (starts[int(part or 1) - 1] - 1) // (3 if subset.endswith("10fps") else 1)
