"""Where frames come from: a video, a bag, a folder, a stream, a webcam or the built-in scene."""

from __future__ import annotations

import os
import re
from pathlib import Path

from ...addresses import shown
from ...extras import has_pyav
from ...scene import Scene
from .bag import Bag, is_bag
from .capture import Capture
from .folder import ImageFolder
from .source import Incomplete, Source, TimedFrame, TimedFrames

__all__ = ["Incomplete", "Source", "TimedFrame", "open_source"]


class _BuiltIn(Scene, Source):
    def read(self, start: int = 0) -> TimedFrames:
        for index, pixels in enumerate(self.frames(start), start):
            yield TimedFrame(index, index / self.rate, pixels)


def open_source(name: str, topic: str = "", detections: str = "") -> Source:
    """The last two are a bag's topics. ValueError with the cause if there are no frames."""
    name = name.strip() if "://" in name else os.path.expanduser(name)
    path, exists = Path(name), os.path.exists(name)
    if not exists and not re.fullmatch(rf"\d{{1,3}}|{Scene.name}|\w+://.+", name):
        raise ValueError(
            f"{shown(name)}: no such file or folder, and no rtsp:// or http:// address"
        )
    if exists and is_bag(path):
        return Bag(path, topic, detections)
    if topic or detections:
        raise ValueError("only a bag has topics, and this source is none")
    if os.path.isdir(name):
        return ImageFolder(path)
    if os.path.isfile(name) and not path.stat().st_size:
        raise ValueError(f"{name}: the file is empty")
    if not exists and name == Scene.name:
        return _BuiltIn()
    if path.is_char_device() if exists else name.isdecimal():
        return Capture(f"webcam {name}", name if exists else int(name), webcam=True)
    # FFmpeg would take the start of a relative path such as a:b.mp4 for a protocol.
    address = os.path.abspath(name) if exists else name
    if not has_pyav():
        return Capture(shown(name), address)
    from .video import Stream, Video

    return (Video if os.path.isfile(name) else Stream)(shown(name), address)
