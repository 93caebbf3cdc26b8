"""NanoTrack v3's two files: whose they are, where they lie, and whether they are whole."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

MAKER, LICENCE = "Honglin Chu", "Apache-2.0"
REPOSITORY, COMMIT = "HonglinChu/SiamTrackers", "248663fde6bf7c40190cf10ee396d5662919ecd3"
FOLDER_IN_REPOSITORY = "NanoTrack/models/nanotrackv3"


class ModelFile(NamedTuple):
    name: str
    size: int
    sha256: str

    def matches(self, content: bytes) -> bool:
        return hashlib.sha256(content).hexdigest() == self.sha256


FILES = (
    ModelFile(
        "nanotrack_backbone.onnx",
        1_431_635,
        "50be1320abf9384fd3479ea829f95e244cf3f3838190c5ab60c750fb8c1ce828",
    ),
    ModelFile(
        "nanotrack_head.onnx",
        1_183_740,
        "75357903be3f4817c965af16cb5a11fd32b1467f597a408405a98635ac63f61d",
    ),
)


def model_folder(model_dir: str = "") -> Path:
    """The setting, else KCF_MODEL_DIR, else the user's cache folder."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "kcf_ros")
    return Path(os.path.expanduser(model_dir or os.environ.get("KCF_MODEL_DIR") or cache))


def read_files(folder: Path) -> list[bytes]:
    """The backbone and the head; ValueError, saying what to do, unless both are the maker's."""
    contents = []
    for file in FILES:
        path = folder / file.name
        advice = "Run `kcf model download`, or set model_dir or KCF_MODEL_DIR to the model's folder"
        try:
            with path.open("rb") as opened:
                content = opened.read(file.size + 1)
        except OSError as error:
            raise ValueError(
                f"cannot read the network's {path}: {error.strerror}. {advice}"
            ) from None
        if not file.matches(content):
            fault = "is cut off" if len(content) < file.size else "is not NanoTrack v3's file"
            raise ValueError(f"{path} {fault}. {advice}")
        contents.append(content)
    return contents
