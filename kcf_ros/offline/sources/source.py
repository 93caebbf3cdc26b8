"""What all sources share."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Generator, Iterator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...core.frame import Frame, frame_size
from ...engine.inputs import Detections
from ...imaging.images import whole
from ...imaging.levels import Levels

DEFAULT_RATE = 30.0


class Delivery(NamedTuple):
    """An image's stamp in nanoseconds, and the second at which it arrived."""

    stamp: int
    arrival: float


class TimedFrame(NamedTuple):
    """`number` counts from 0, and leaves out frames that were broken or came too fast."""

    number: int
    seconds: float
    pixels: np.ndarray
    # Only a bag has a record of it.
    recorded: Delivery | None = None

    @property
    def delivered(self) -> Delivery:
        return self.recorded or Delivery(round(self.seconds * 1e9), self.seconds)


class StoredFrame(NamedTuple):
    number: int
    seconds: float
    decode: Callable[[Levels], Frame]
    recorded: Delivery | None = None


class TimedDetections(NamedTuple):
    arrival: float
    message: Detections


TimedFrames = Generator[TimedFrame, None, None]
Frames = Generator[np.ndarray, None, None]
Stored = Iterator[StoredFrame]


class Incomplete(ValueError):
    """Raised after a recording's last frame, if it is cut off or had broken frames."""


class Source:
    name: str
    rate = DEFAULT_RATE
    # 0 for a live source, which is read once and cannot go back.
    count = 0
    # A pixel's width over its height.
    aspect = 1.0
    # The width and height of the first frame that was read.
    size: tuple[int, int] | None = None
    detections_topic = ""
    _damaged = False

    def read(self, start: int = 0) -> TimedFrames:
        """BGR frames, each of its own size, from that number on."""
        levels, broken, first = Levels(), 0, ""
        for stored in self._stored(start):
            try:
                pixels = _bgr(stored.decode(levels))
            except (OSError, ValueError) as error:
                broken, first = broken + 1, first or f"{stored.number} ({error})"
            else:
                self.size = self.size or frame_size(pixels)
                yield TimedFrame(stored.number, stored.seconds, pixels, stored.recorded)
        notes = ["it is cut off or damaged, and was read as far as it goes"] * self._damaged
        notes += [f"left out {broken} frame(s), the first being {first}"] * bool(broken)
        if notes:
            raise Incomplete(f"{self.name}: {'; '.join(notes)}")

    def frames(self, start: int = 0) -> Frames:
        return (frame.pixels for frame in self.read(start))

    def detections(self) -> Iterator[TimedDetections]:
        """Those of `detections_topic`, from the source's start."""
        return iter(())

    def _stored(self, start: int) -> Stored:
        raise NotImplementedError


def _bgr(frame: Frame) -> np.ndarray:
    pixels = np.ascontiguousarray(whole(frame))
    return pixels if pixels.shape[2:] == (3,) else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


def usable_rate(rate: float | None) -> float:
    return float(rate) if rate and 0 < rate <= 1000 else DEFAULT_RATE


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    shown = (path for path in sorted(folder.iterdir()) if not path.name.startswith("."))
    fitting = [path for path in shown if path.suffix.lower() in suffixes]
    # A name like 17.05.png shows that they are times, where 17.1 comes after it.
    fractions = any(re.search(r"\d\.0\d", path.name) for path in fitting)
    return sorted(fitting, key=lambda path: natural(path.name, fractions))


def natural(name: str, fractions: bool) -> list[Decimal | str]:
    """A key by which frame2 comes before frame10."""
    parts = re.split(r"(\d+(?:\.\d+)?)" if fractions else r"(\d+)", name.lower())
    return [Decimal(part) if index % 2 else part for index, part in enumerate(parts)]
