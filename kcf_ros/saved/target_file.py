"""A saved target: a ZIP of `target.json` and its portraits as PNG. A photo can stand for one."""

from __future__ import annotations

import io
import json
import os
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..core.box import Box
from ..core.pose import Pose
from ..core.recognition.portrait import MOST_PORTRAITS, Portrait, checked_portraits
from ..files import Output, read_bytes, refusing
from .pictures import decode, encode

SUFFIX = ".kcf"
_FORMAT, _VERSION, _INDEX = "kcf_ros target", 1, "target.json"
_MOST_BYTES, _MOST_MEMBER_BYTES = 100_000_000, 1_000_000
# A picture's longer side. A photo gets the height that models for people take.
_LONGEST, _LONGEST_PHOTO = 512, 256
_LONGEST_CLASS = 1000


class SavedTarget(NamedTuple):
    portraits: Sequence[Portrait]
    # Whether the boxes span the whole object. A photo may well show a part, or have a margin.
    box_is_whole: bool = True
    class_id: str = ""


def save_target(path: str | os.PathLike[str], portraits: Sequence[Portrait]) -> None:
    """Of `Tracker.portraits`. ValueError if it cannot be done, and then an old file is kept."""
    write_target(Path(os.path.expanduser(path)), SavedTarget(portraits))


def load_target(path: str | os.PathLike[str]) -> list[Portrait]:
    """From a saved target or a photo, for `Tracker`. ValueError names the file and the cause."""
    return list(read_target(path).portraits)


def check_place(path: Path) -> None:
    """ValueError if no target can be saved there. The suffix keeps a slip from costing a photo."""
    if path.suffix.lower() != SUFFIX:
        raise ValueError(f"{path}: a saved target's name must end in {SUFFIX}")
    Output(path).discard()


def write_target(path: Path, target: SavedTarget) -> None:
    check_place(path)
    portraits = [
        each if max(each.picture.shape) <= _LONGEST else Portrait.take(each[0], Pose.of(each.box))
        for each in checked_portraits(target.portraits)
    ]
    names = [f"{number}.png" for number in range(len(portraits))]
    index = {
        "format": _FORMAT,
        "version": _VERSION,
        "class_id": target.class_id[:_LONGEST_CLASS],
        "box_is_whole": target.box_is_whole,
        "portraits": [
            {"picture": name, "box": list(each.box)}
            for name, each in zip(names, portraits, strict=True)
        ],
    }
    with Output(path) as output, refusing(path), output.draft.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            archive.writestr(_INDEX, json.dumps(index, indent=1))
            for name, each in zip(names, portraits, strict=True):
                archive.writestr(name, encode(each.picture))
        # A robot is often switched off at the battery.
        file.flush()
        os.fsync(file.fileno())


def read_target(path: str | os.PathLike[str]) -> SavedTarget:
    """The content says which kind of file it is, and not the name."""
    with refusing(path):
        content = read_bytes(Path(os.path.expanduser(path)), _MOST_BYTES)
        if not content.startswith(b"PK"):
            photo = decode(content, _LONGEST_PHOTO)
            whole = Portrait(photo, Box(0, 0, *photo.shape[1::-1]))
            return SavedTarget(checked_portraits([whole]), box_is_whole=False)
        try:
            return _unpacked(zipfile.ZipFile(io.BytesIO(content)))
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, json.JSONDecodeError):
            raise ValueError("it is cut off or damaged") from None
        except (KeyError, TypeError):
            raise ValueError(f"it is no saved target: {_INDEX} or a part is missing") from None


def _unpacked(archive: zipfile.ZipFile) -> SavedTarget:
    index = json.loads(_member(archive, _INDEX))
    if index["format"] != _FORMAT:
        raise ValueError("it is no saved target")
    if (version := _entry(index, "version", int)) > _VERSION:
        raise ValueError(
            f"it has format version {version}, and this kcf_ros reads up to {_VERSION}. "
            "Upgrade kcf_ros"
        )
    portraits = [
        Portrait(_picture(archive, each["picture"]), each["box"])
        for each in _entry(index, "portraits", list)[: MOST_PORTRAITS + 1]
    ]
    class_id = _entry(index, "class_id", str)[:_LONGEST_CLASS].encode(errors="replace").decode()
    return SavedTarget(checked_portraits(portraits), _entry(index, "box_is_whole", bool), class_id)


def _entry(index: dict[str, Any], key: str, kind: type) -> Any:
    if type(index[key]) is not kind:
        raise ValueError(f"{key} in its {_INDEX} must be of type {kind.__name__}")
    return index[key]


def _picture(archive: zipfile.ZipFile, name: str) -> Any:
    return decode(_member(archive, name), _LONGEST, may_shrink=False)


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    """A short ZIP can hold gigabytes, and only these two methods unpack a little at a time."""
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("it has been packed again by a method other than deflate")
    with archive.open(name) as member:
        content = member.read(_MOST_MEMBER_BYTES + 1)
    if len(content) > _MOST_MEMBER_BYTES:
        raise ValueError(f"its {name} is over the limit of {_MOST_MEMBER_BYTES:,} bytes")
    return content
