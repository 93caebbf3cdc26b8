"""Output files that take their place only when they are whole."""

from __future__ import annotations

import csv
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from ..core.estimate import Estimate
from .sources import IMAGE_SUFFIXES

_CODECS = {".mp4": "mp4v", ".m4v": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}

AnyOutput = TypeVar("AnyOutput", bound="Output")


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """ValueError if writing one of the outputs would destroy an input or another output."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError("two outputs have the same name")
    for output in filter(Path.exists, outputs):
        for given in filter(Path.exists, inputs):
            one_of_its_images = output.suffix.lower() in IMAGE_SUFFIXES and given.is_dir()
            if (output.resolve().parent if one_of_its_images else output).samefile(given):
                raise ValueError(f"{output}: the output would overwrite an input")


class Output:
    """Write to `draft`. Leaving a `with` block keeps it, unless an error ended the block."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        if path.exists() and not path.is_file():
            raise ValueError(f"{path}: an output must be an ordinary file")
        if path.exists() and not os.access(path, os.W_OK):
            raise ValueError(f"{path}: the file is write-protected")
        try:
            self._folder = Path(tempfile.mkdtemp(prefix=".kcf-", dir=self.path.parent))
        except OSError as error:
            raise ValueError(f"{path}: its folder cannot be written ({error.strerror})") from None
        self.draft = self._folder / f"draft{path.suffix.lower()}"

    def finish(self) -> None:
        """Complete the draft; raise if it is not whole."""

    def keep(self) -> None:
        self.finish()
        if self.path.exists():
            shutil.copymode(self.path, self.draft)
        self.draft.replace(self.path)

    def discard(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def __enter__(self: AnyOutput) -> AnyOutput:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            if error_type is None:
                self.keep()
        finally:
            self.discard()


class CsvFile(Output):
    def __init__(self, path: Path, rate: float) -> None:
        super().__init__(path)
        self._rate = rate
        self._file = self.draft.open("w", newline="")
        self._rows = csv.writer(self._file, lineterminator="\n")
        self._rows.writerow(("frame", "time", "x", "y", "width", "height", "score", "visible"))

    def write(self, index: int, estimate: Estimate, seconds: float | None = None) -> None:
        """`seconds` is for sources that keep no steady rate."""
        time = index / self._rate if seconds is None else seconds
        numbers = (f"{number:.3f}" for number in (*estimate.box, estimate.score))
        self._rows.writerow((index, f"{time:.4f}", *numbers, int(estimate.visible)))

    def finish(self) -> None:
        self._file.close()

    def discard(self) -> None:
        super().discard()
        self._file.close()


class VideoFile(Output):
    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise ValueError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        super().__init__(path)
        self._rate, self._count = rate, 0
        self._writer = cv2.VideoWriter()

    def write(self, picture: np.ndarray) -> None:
        # The codecs drop an odd last row or column.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if not self._count:
            codec = cv2.VideoWriter_fourcc(*_CODECS[self.draft.suffix])
            # MPEG-4 cannot state every fraction as a rate.
            rate = round(self._rate, 2)
            if not self._writer.open(str(self.draft), codec, rate, picture.shape[1::-1]):
                raise ValueError(f"{self.path}: OpenCV cannot write this video")
        self._writer.write(picture)
        self._count += 1

    def finish(self) -> None:
        # The writer says nothing when the disk is full.
        self._writer.release()
        if cv2.VideoCapture(str(self.draft)).get(cv2.CAP_PROP_FRAME_COUNT) < self._count - 1:
            raise ValueError(f"{self.path}: the video could not be written whole")

    def discard(self) -> None:
        self._writer.release()
        super().discard()


def write_text(path: Path, text: str) -> None:
    with Output(path) as output:
        output.draft.write_text(text, encoding="utf-8")
