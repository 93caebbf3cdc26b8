"""Output files that take their place only when they are whole."""

from __future__ import annotations

import contextlib
import csv
import os
import shutil
import tempfile
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeVar

import cv2
import numpy as np

from ..core.estimate import Estimate
from .libraries import pyav
from .sources.bag import is_bag
from .sources.folder import IMAGE_SUFFIXES

_H264 = "libx264", {"preset": "veryfast", "crf": "20"}
_VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "28", "b": "0"}
_MP4 = (".mp4", ".m4v", ".mov")
_CODECS = {**dict.fromkeys((*_MP4, ".mkv", ".avi"), _H264), ".webm": _VP9}
# The conversion is BT.601's; a player that is not told takes large pictures for BT.709.
_COLOURS = {"colorspace": "smpte170m", "color_range": "tv"}
_TICK = Fraction(1, 90_000)
_LONGEST_PAUSE_SECONDS = 10

AnyOutput = TypeVar("AnyOutput", bound="Output")


def check_outputs(outputs: Sequence[Path], inputs: Sequence[Path]) -> None:
    """ValueError if writing one of the outputs would destroy an input or another output."""
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError("two outputs have the same name")
    for output in filter(Path.exists, outputs):
        for given in filter(Path.exists, inputs):
            is_part = output.suffix.lower() in IMAGE_SUFFIXES or is_bag(output)
            inside = given.is_dir() and (is_part or output.name == "metadata.yaml")
            if (output.resolve().parent if inside else output).samefile(given):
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
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._file = self.draft.open("w", newline="")
        self._rows = csv.writer(self._file, lineterminator="\n")
        self._rows.writerow(("frame", "time", "x", "y", "width", "height", "score", "visible"))

    def write(self, number: int, seconds: float, estimate: Estimate) -> None:
        values = (f"{value:.3f}" for value in (*estimate.box, estimate.score))
        self._rows.writerow((number, f"{seconds:.4f}", *values, int(estimate.visible)))

    def finish(self) -> None:
        self._file.close()

    def discard(self) -> None:
        super().discard()
        self._file.close()


class VideoFile(Output):
    """What browsers play: H.264 in 4:2:0 with its index first, or VP9 in WebM."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in _CODECS:
            raise ValueError(f"{path}: a video's name must end in {', '.join(_CODECS)}")
        self._av = pyav()
        super().__init__(path)
        self._rate = Fraction(rate).limit_denominator(1001)
        # AVI has no times, only a rate.
        self._steady = self.draft.suffix == ".avi"
        options = {"movflags": "faststart"} if self.draft.suffix in _MP4 else {}
        self._container = self._av.open(str(self.draft), "w", options=options)
        self._stream: Any = None
        self._position = self._last_seconds = 0.0

    def write(self, picture: np.ndarray, seconds: float = 0.0) -> None:
        """Frames lie as far apart as their `seconds`, or by the rate where those make no sense."""
        # 4:2:0 needs even sides.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        step, self._last_seconds = seconds - self._last_seconds, seconds
        if self._stream is None:
            self._add_stream(*picture.shape[1::-1])
        elif self._steady or not 0.001 <= step <= _LONGEST_PAUSE_SECONDS:
            self._position += 1 / self._rate
        else:
            self._position += step
        frame = self._av.VideoFrame.from_ndarray(picture, format="bgr24")
        frame.time_base = self._stream.codec_context.time_base
        frame.pts = round(self._position / frame.time_base)
        self._encode(frame)

    def finish(self) -> None:
        self._encode(None)

    def discard(self) -> None:
        with contextlib.suppress(self._av.FFmpegError):
            self._container.close()
        super().discard()

    def _add_stream(self, width: int, height: int) -> None:
        codec, options = _CODECS[self.draft.suffix]
        # Without B-frames, the order of a file's frames is the order of their times.
        options = {**options, **_COLOURS, "bf": "0"}
        self._stream = self._container.add_stream(codec, self._rate, options)
        self._stream.width, self._stream.height, self._stream.pix_fmt = width, height, "yuv420p"
        self._stream.codec_context.time_base = 1 / self._rate if self._steady else _TICK

    def _encode(self, frame: Any) -> None:
        """None ends the video."""
        try:
            for packet in self._stream.encode(frame):
                packet.duration = round(1 / self._rate / packet.time_base)
                self._container.mux(packet)
            if frame is None:
                self._container.close()
        except self._av.FFmpegError as error:
            raise ValueError(
                f"{self.path}: the video cannot be written: {error.strerror}"
            ) from None


def write_text(path: Path, text: str) -> None:
    with Output(path) as output:
        output.draft.write_text(text, encoding="utf-8")
