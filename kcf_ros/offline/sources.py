"""Where frames come from: a video, a folder of images, a webcam or the built-in scene."""

from __future__ import annotations

import itertools
import re
from collections.abc import Generator
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np

from ..scene import Scene

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
VIDEO_SUFFIXES = {".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg"}
DEFAULT_RATE = 30.0

Frames = Generator[np.ndarray, None, None]


class Source(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def rate(self) -> float: ...

    @property
    def count(self) -> int:
        """How many frames to expect; 0 if that is unknown."""

    def frames(self, start: int = 0) -> Frames:
        """BGR frames; ValueError where one is missing or broken."""


def open_source(name: str) -> Source:
    """ValueError with the cause if it has no frames."""
    path = Path(name)
    if name.isdecimal() and len(name) <= 3 and not path.exists():
        return Webcam(int(name))
    if name == Scene.name and not path.exists():
        return Scene()
    if not name or not path.exists():
        raise ValueError(f"{name}: no such file or folder")
    if path.is_char_device():
        return Webcam(name)
    return ImageFolder(path) if path.is_dir() else Video(path)


def files_in(folder: Path, suffixes: set[str]) -> list[Path]:
    """In natural order: frame2 comes before frame10."""

    def natural(path: Path) -> list[int | str]:
        parts = re.split(r"(\d+)", path.name.lower())
        return [int(part) if index % 2 else part for index, part in enumerate(parts)]

    shown = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    return sorted((path for path in shown if path.suffix.lower() in suffixes), key=natural)


class ImageFolder:
    rate = DEFAULT_RATE

    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self._paths = files_in(folder, IMAGE_SUFFIXES)
        self.count = len(self._paths)
        if not self._paths:
            raise ValueError(f"{folder}: the folder has no images")

    def frames(self, start: int = 0) -> Frames:
        for path in self._paths[start:]:
            data = np.fromfile(path, np.uint8)
            frame = cv2.imdecode(data, cv2.IMREAD_COLOR) if data.size else None
            if frame is None:
                raise ValueError(f"{path}: the image cannot be read")
            yield frame


class Video:
    def __init__(self, path: Path) -> None:
        self.name, self._path = str(path), path.absolute()
        if path.stat().st_size == 0:
            raise ValueError(f"{path}: the file is empty")
        capture = self._open()
        self.rate, self.count = _rate(capture), max(int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        if not capture.grab():
            raise ValueError(f"{path}: this is no video, or it is cut off")

    def frames(self, start: int = 0) -> Frames:
        capture = self._open()
        if start:
            capture.set(cv2.CAP_PROP_POS_FRAMES, start)
        seconds = longest_gap = 0.0
        for index in itertools.count(start):
            found, frame = capture.read()
            if not found:
                break
            before, seconds = seconds, capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            longest_gap = max(longest_gap, seconds - before) if index > start else 0.0
            yield frame
        if self._is_cut_off(index, seconds + longest_gap):
            raise ValueError(f"{self.name}: the video is cut off at frame {index} of {self.count}")

    def _is_cut_off(self, frames_read: int, seconds_read: float) -> bool:
        """Some formats only estimate their count, so time must be missing too."""
        slack = 2 + 0.02 * self.count
        return max(frames_read, seconds_read * self.rate) < self.count - slack

    def _open(self) -> cv2.VideoCapture:
        capture = cv2.VideoCapture(str(self._path), cv2.CAP_FFMPEG)
        # Phones store a rotation, which some OpenCV versions ignore unless asked.
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        return capture


class Webcam:
    count = 0

    def __init__(self, device: int | str) -> None:
        self.name = f"webcam {device}"
        self._capture = cv2.VideoCapture(device)
        if not self._capture.isOpened():
            raise ValueError(f"{self.name} cannot be opened")
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        self.rate = _rate(self._capture)

    def frames(self, start: int = 0) -> Frames:
        while True:
            found, frame = self._capture.read()
            if not found:
                raise ValueError(f"{self.name} sends no frames")
            yield frame


def _rate(capture: cv2.VideoCapture) -> float:
    rate = capture.get(cv2.CAP_PROP_FPS)
    return rate if 0 < rate <= 1000 else DEFAULT_RATE
