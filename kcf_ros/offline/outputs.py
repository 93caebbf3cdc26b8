"""A track's output files, which replace an existing file only when there are results for them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..extras import has_pyav
from ..files import Output
from .encoders import CODECS, OpenCVEncoder, PyAVEncoder
from .run import Result
from .sources.bag import is_bag
from .sources.folder import IMAGE_SUFFIXES


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """ValueError if writing one of the outputs would destroy an input or another output."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError("two outputs have the same name")
    for output in filter(Path.exists, outputs):
        for given in map(Path, filter(os.path.exists, map(os.path.expanduser, inputs))):
            is_part = output.suffix.lower() in IMAGE_SUFFIXES or is_bag(output)
            inside = given.is_dir() and (is_part or output.name == "metadata.yaml")
            if (output.resolve().parent if inside else output).samefile(given):
                raise ValueError(f"{output}: the output would overwrite an input")


class CsvFile(Output):
    """Each row reaches the file at once, and whole or not at all."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = self.draft.open("wb", buffering=0)
        self._header = "frame,time,x,y,width,height,score,visible,state,id,angle\n"

    def write(self, number: int, result: Result) -> None:
        estimate = result.estimate
        values = ",".join(f"{value:.3f}" for value in (*estimate.box, estimate.score))
        verdict = f"{int(estimate.visible)},{result.state},{result.id},{estimate.angle:.3f}"
        row = f"{self._header}{number},{result.seconds:.4f},{values},{verdict}\n".encode()
        self._header, end = "", self._file.tell()
        with self._writing():
            if self._file.write(row) < len(row):
                self._file.truncate(end)
                raise OSError("No space left")

    def _close(self) -> None:
        self._file.close()


class VideoFile(Output):
    """`aspect` is the width over the height of a source's pixel; the video's are square."""

    def __init__(self, path: Path, rate: float, aspect: float = 1.0) -> None:
        if path.suffix.lower() not in CODECS:
            raise ValueError(f"{path}: a video's name must end in {', '.join(CODECS)}")
        super().__init__(path)
        self._rate, self._aspect = rate, min(max(aspect, 0.25), 4)
        self._encoder: Any = None
        self._size: tuple[int, int] | None = None

    def write(self, picture: np.ndarray, seconds: float = 0.0) -> None:
        """Frames lie as far apart as their `seconds`, or by the rate where those make no sense."""
        self._size = self._size or (round(picture.shape[1] * self._aspect), picture.shape[0])
        picture = cv2.resize(picture, self._size)
        # 4:2:0 needs even sides.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        with self._writing():
            if self._encoder is None:
                kind = PyAVEncoder if has_pyav() else OpenCVEncoder
                self._encoder = kind(self.draft, self._rate, *picture.shape[1::-1])
            self._encoder.write(picture, seconds)

    def _close(self) -> None:
        encoder, self._encoder = self._encoder, None
        if encoder:
            encoder.close(self.draft)


def write_text(path: Path, text: str) -> None:
    with Output(path) as output:
        output.draft.write_text(text, encoding="utf-8")
