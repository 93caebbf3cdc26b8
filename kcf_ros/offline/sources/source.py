"""What all sources share."""

from __future__ import annotations

import re
from collections.abc import Collection, Generator
from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ...core.frame import Frame
from ...imaging.images import whole

DEFAULT_RATE = 30.0


class TimedFrame(NamedTuple):
    """`number` counts from 0, and leaves out frames that were broken or came too fast."""

    number: int
    seconds: float
    pixels: np.ndarray


TimedFrames = Generator[TimedFrame, None, None]
Frames = Generator[np.ndarray, None, None]


class Incomplete(ValueError):
    """Raised after a recording's last frame, if it is cut off or had broken frames."""


class Source:
    name: str
    rate = DEFAULT_RATE
    # 0 for a live source, which is read once and cannot go back.
    count = 0

    def read(self, start: int = 0) -> TimedFrames:
        """BGR frames, from that number on."""
        raise NotImplementedError

    def frames(self, start: int = 0) -> Frames:
        return (frame.pixels for frame in self.read(start))

    def _report(self, cut_off: bool, faults: list[str]) -> None:
        notes = ["it is cut off or damaged, and was read as far as it goes"] * cut_off
        if faults:
            notes.append(f"left out {len(faults)} broken frame(s), the first being {faults[0]}")
        if notes:
            raise Incomplete(f"{self.name}: {'; '.join(notes)}")


def usable_rate(rate: float | None) -> float:
    return float(rate) if rate and 0 < rate <= 1000 else DEFAULT_RATE


def as_bgr(frame: Frame) -> np.ndarray:
    pixels = np.ascontiguousarray(whole(frame))
    return pixels if pixels.shape[2:] == (3,) else cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR)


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
