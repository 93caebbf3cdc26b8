"""The latest frames of a live source, kept on disk so that its track can be saved as a video."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

MAX_BYTES = 1_000_000_000
_JPEG = [cv2.IMWRITE_JPEG_QUALITY, 85]


class RecentFrames:
    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="kcf-")
        # Bytes by frame number, the oldest first.
        self._sizes: dict[int, int] = {}
        self._total = 0
        self.full = False

    def add(self, number: int, pixels: np.ndarray) -> None:
        """The oldest make room, at the limit or on a full disk."""
        data = cv2.imencode(".jpg", pixels, _JPEG)[1].tobytes()
        self._remove(number)
        while self._sizes and self._total + len(data) > MAX_BYTES:
            self._remove_oldest()
        try:
            self._sizes[number] = self._path(number).write_bytes(data)
            self._total += len(data)
        except OSError:
            self._remove(number)
            self._remove_oldest()

    def __iter__(self) -> Iterator[tuple[int, np.ndarray]]:
        return ((number, cv2.imread(str(self._path(number)))) for number in sorted(self._sizes))

    def _remove_oldest(self) -> None:
        self.full = True
        with contextlib.suppress(StopIteration):
            self._remove(next(iter(self._sizes)))

    def _remove(self, number: int) -> None:
        self._total -= self._sizes.pop(number, 0)
        self._path(number).unlink(missing_ok=True)

    def _path(self, number: int) -> Path:
        return Path(self._folder.name, f"{number}.jpg")
