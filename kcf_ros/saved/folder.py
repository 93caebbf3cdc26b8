"""Saved targets by name. A name comes from the network, so it never leads out of the folder."""

from __future__ import annotations

import os
from pathlib import Path

from ..files import refusing
from .target_file import SUFFIX, SavedTarget, read_target, write_target

_LONGEST_NAME_BYTES = 200


def checked_name(text: str) -> str:
    """Without a file's suffix, or spaces at its ends; ValueError if it is no name."""
    name = text.strip().removesuffix(SUFFIX)
    is_plain = name.isprintable() and not name.startswith(".") and not {"/", "\\"} & set(name)
    if not (is_plain and 0 < len(name.encode()) <= _LONGEST_NAME_BYTES):
        raise ValueError(
            f"{text[:60]!r} is no name. One has 1 to {_LONGEST_NAME_BYTES} bytes of printable "
            "text, with no slash and no dot in front"
        )
    return name


def save_named(target_dir: str, name: str, target: SavedTarget) -> Path:
    path = Path(os.path.expanduser(target_dir), checked_name(name) + SUFFIX)
    with refusing(f"target_dir {path.parent}"):
        path.parent.mkdir(parents=True, exist_ok=True)
    write_target(path, target)
    return path


def load_named(target_dir: str, name: str) -> SavedTarget:
    """A photo in the folder goes by its file's whole name."""
    photo = Path(os.path.expanduser(target_dir), checked_name(name))
    saved = photo.with_name(photo.name + SUFFIX)
    return read_target(photo if os.path.isfile(photo) and not os.path.exists(saved) else saved)
