"""The libraries that a robot's installation lacks, loaded when a file needs one."""

from __future__ import annotations

import importlib.metadata
import re
from typing import Any


def pyav() -> Any:
    # Older ones, such as Ubuntu's, cannot tell that a phone was held upright.
    return _load("av", "14.2", "video")


def open_video(address: str, **options: Any) -> Any:
    av = pyav()
    # Before 19, a title that is not UTF-8 is an error unless this is said; since, this is one.
    if _numbers(av.__version__) < _numbers("19"):
        options["metadata_errors"] = "ignore"
    return av.open(address, **options)


def rosbags() -> Any:
    return _load("rosbags", "0.11", "a bag")


def _load(name: str, oldest: str, purpose: str) -> Any:
    try:
        if _numbers(importlib.metadata.version(name)) >= _numbers(oldest):
            return importlib.import_module(name)
    except ImportError:
        pass
    raise ValueError(f"{purpose} needs a library. Run: pip install '{name}>={oldest}'")


def _numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]
