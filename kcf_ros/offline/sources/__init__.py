"""Where frames come from: a video, a bag, a folder, a stream, a webcam or the built-in scene."""

from __future__ import annotations

import re
from pathlib import Path

from ...scene import Scene
from .bag import Bag, is_bag
from .folder import ImageFolder
from .live import Stream, Webcam
from .source import Incomplete, Source, TimedFrame, TimedFrames
from .video import Video

__all__ = ["Incomplete", "Source", "TimedFrame", "open_source"]


class _BuiltIn(Scene, Source):
    def read(self, start: int = 0) -> TimedFrames:
        for index, pixels in enumerate(self.frames(start), start):
            yield TimedFrame(index, index / self.rate, pixels)


def open_source(name: str, topic: str = "") -> Source:
    """`topic` chooses among a bag's images. ValueError with the cause if there are no frames."""
    path = Path(name)
    if name and path.exists():
        if is_bag(path):
            return Bag(path, topic)
    elif not re.fullmatch(rf"\d{{1,3}}|{Scene.name}|\w+://.+", name):
        raise ValueError(f"{name}: no such file or folder")
    if topic:
        raise ValueError("only a bag has topics, and this source is none")
    if path.is_dir():
        return ImageFolder(path)
    if path.is_char_device():
        return Webcam(name)
    if path.exists():
        return Video(path) if path.is_file() else Stream(str(path.absolute()))
    if name == Scene.name:
        return _BuiltIn()
    return Webcam(int(name)) if name.isdecimal() else Stream(name)
