"""Read annotations as people save them."""

from __future__ import annotations

import math
import re
from pathlib import Path

import numpy as np

from .numbers import split_numbers

_MAX_BYTES = 50_000_000
_ABSENT = [math.nan] * 4


def read_groundtruth(path: Path) -> np.ndarray:
    """One row of x, y, width, height a frame; NaN where the target is absent."""
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path}: the file is over the limit of {_MAX_BYTES:,} bytes")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text") from None
    boxes: list[list[float]] = []
    for number, line in enumerate(lines, 1):
        line = line.partition("#")[0]
        if not line.strip(' \t,;"'):
            continue
        try:
            if not boxes and _is_heading(line):
                continue
            boxes.append(_box(split_numbers(line)))
        except ValueError as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
    if not boxes or math.isnan(boxes[0][0]):
        raise ValueError(f"{path}: there is no box for the first frame")
    # OTB, whose files have this name, counts pixels from 1.
    first_pixel = 1 if path.name.lower().startswith("groundtruth_rect") else 0
    return np.array(boxes) - (first_pixel, first_pixel, 0, 0)


def _is_heading(line: str) -> bool:
    """A title, or the names of the columns; ValueError if those name another layout."""
    words = re.findall(r"[^\s,;\"']+", line.lower())
    if re.match(r"[-+.\[(]*(\d|nan$)", words[0] if words else "0"):
        return False
    sizes = [word.rpartition("_")[2] for word in words[2:]]
    about_boxes = words[0].rpartition("_")[2] in ("x", "x1", "xmin", "left", "y", "top", "cx", "w")
    usual = words[0] not in ("y", "top", "cx", "w") and sizes in (["w", "h"], ["width", "height"])
    if len(words) == 4 and about_boxes and not usual:
        raise ValueError(f"the columns must be x, y, width, height, not {', '.join(words)}")
    return True


def _box(numbers: list[float]) -> list[float]:
    if any(map(math.isinf, numbers)):
        raise ValueError("a number is infinite")
    if any(map(math.isnan, numbers)) or numbers == [0]:
        return _ABSENT
    if len(numbers) >= 8 and len(numbers) % 2 == 0:
        xs, ys = numbers[::2], numbers[1::2]
        numbers = [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
    if len(numbers) != 4:
        raise ValueError(f"a row is x,y,width,height or a polygon, not {len(numbers)} numbers")
    return numbers if min(numbers[2:]) > 0 else _ABSENT
