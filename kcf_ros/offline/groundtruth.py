"""Read annotations as people save them. What could be read in two ways is refused."""

from __future__ import annotations

import csv
import math
import re
from pathlib import Path

import numpy as np

from .columns import ABSENT, Columns, bounds, flag, names_boxes
from .numbers import number, split_row
from .sources.source import natural

_MAX_BYTES = 50_000_000
_CURE = "Put a header above the rows, such as"
_NUMBER = re.compile(r"[-+]?(\.?\d[\d.,e+-]*|nan|inf)|m\d+", re.IGNORECASE)
# A spreadsheet's #N/A or #REF! is a bad cell, and no comment.
_COMMENT = re.compile(r"(?:^|\s)#(?!N/A|[A-Z/0]+[!?])")


def read_groundtruth(path: Path, published: bool = False) -> np.ndarray:
    """One row of x, y, width, height a frame; NaN where the target is absent.

    A `published` data set's columns are known, however they happen to move.
    """
    boxes: list[list[float]] = []
    numbers: list[str] = []
    columns, title, last_frame = None, [], ""
    for line_number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            text, comment = [*_COMMENT.split(line, 1), ""][:2]
            cells = _cells(text)
            numbers += filter(_NUMBER.fullmatch, cells)
            if not boxes and not _is_row(cells):
                # NumPy writes its header as a comment.
                if names_boxes(names := cells or _cells(comment)):
                    columns = Columns(names)
                elif cells:
                    title = cells if re.search(r"[,;\t]", text) else []
            elif cells and columns:
                boxes.append(_checked(columns.box(cells)))
                last_frame = _in_step(last_frame, columns.frame(cells))
            elif cells:
                if not boxes and len(title) == len(cells):
                    Columns(title)
                boxes.append(_checked(_unnamed_box(cells)))
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {line_number}: {error}") from None
    if not boxes or math.isnan(boxes[0][0]):
        raise ValueError(f"{path}: there is no box for the first frame")
    for mark in ".,":
        marked = [cell for cell in numbers if mark in cell]
        if marked and all(re.fullmatch(r"[1-9][.,]\d{3}", cell) for cell in marked):
            raise ValueError(f"{path}: {marked[0]} may be in thousands; save it with no such mark")
    truth = np.array(boxes)
    if np.nanmax(truth[:, 2:]) <= 1:
        raise ValueError(f"{path}: the boxes must be in pixels, not in shares of the frame")
    if not (columns or published) and _look_like_corners(truth[truth[:, 2] > 0]):
        raise ValueError(
            f"{path}: the rows look like two corners, not like x,y,width,height. "
            f"{_CURE} x1,y1,x2,y2 or x,y,width,height"
        )
    # OTB, whose files have this name, counts pixels from 1.
    first_pixel = 1 if path.name.lower().startswith("groundtruth_rect") else 0
    return truth - (first_pixel, first_pixel, 0, 0)


def read_flags(path: Path, levels: bool = False) -> np.ndarray:
    """A 0 or 1 for each frame, in a row or a column; with `levels`, any number for 1."""
    cells = re.findall(r'[^\s,;"]+', re.sub(f"(?m){_COMMENT.pattern}.*", "", read_text(path)))
    try:
        return np.array([number(cell) != 0 if levels else flag(cell) for cell in cells], bool)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def read_text(path: Path) -> str:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path}: the file is over the limit of {_MAX_BYTES:,} bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text") from None


def _cells(text: str) -> list[str]:
    return split_row(text) if text.strip(' \t,;"') else []


def _is_row(cells: list[str]) -> bool:
    """A title may hold a number, and a row a file's name or a label."""
    numbers = [bool(_NUMBER.fullmatch(word)) for cell in cells for word in cell.split() or [""]]
    return bool(cells) and (sum(numbers) >= 3 or all(numbers)) and not names_boxes(cells)


def _in_step(last: str, frame: str) -> str:
    if last.isdecimal():
        follows = frame.isdecimal() and int(frame) == int(last) + 1
    else:
        follows = not last or any(natural(frame, way) > natural(last, way) for way in (False, True))
    if not follows:
        raise ValueError(
            f"frame '{frame[:40]}' follows frame '{last[:40]}', but each frame needs one row, in "
            "order, of one target. Where it is absent, leave the box empty"
        )
    return frame


def _unnamed_box(cells: list[str]) -> list[float]:
    if re.fullmatch(r"m\d+", cells[0]):
        return _mask_bounds([number(cell) for cell in (cells[0][1:], *cells[1:])])
    numbers = [number(cell) for cell in cells]
    if numbers == [0] or all(map(math.isnan, numbers)):
        return ABSENT
    if len(numbers) == 4:
        return numbers
    if len(numbers) == 8 and _is_turned_box(np.reshape(numbers, (4, 2))):
        return bounds(numbers)
    kind = "a turned box's four corners"
    if 6 <= len(numbers) <= 10:
        raise ValueError(
            f"these {len(numbers)} numbers are not {kind}, and may be MOT's or have decimal "
            f"commas. {_CURE} frame,id,x,y,width,height,... with a name for each column"
        )
    raise ValueError(f"a row is x,y,width,height or {kind}, not {len(numbers)} numbers")


def _is_turned_box(corners: np.ndarray) -> bool:
    """Its diagonals halve each other, give or take some perspective."""
    with np.errstate(invalid="ignore"):
        apart = np.linalg.norm(corners[0] + corners[2] - corners[1] - corners[3]) / 2
        return not apart > 0.15 * np.linalg.norm(np.ptp(corners, axis=0))


def _mask_bounds(numbers: list[float]) -> list[float]:
    """VOT's mask: a region, then the lengths of its runs of background and target, row by row."""
    if len(numbers) < 4 or not all(0 <= value < 1e9 and value % 1 == 0 for value in numbers):
        raise ValueError("a mask is m, then x,y,width,height and the lengths of its runs")
    x, y, width, height = numbers[:4]
    ends = np.cumsum(numbers[4:])
    runs = [
        (first, end - 1) for first, end in zip(ends[::2], ends[1::2], strict=False) if end > first
    ]
    if not runs:
        return ABSENT
    if ends[-1] > width * height:
        raise ValueError("the mask's runs are longer than its region")
    rows, places = np.divmod(runs, width)
    wraps = (rows[:, 0] < rows[:, 1]).any()
    left, right = (0, width - 1) if wraps else (places.min(), places.max())
    return [x + left, y + rows.min(), right - left + 1, np.ptp(rows) + 1]


def _checked(box: list[float]) -> list[float]:
    if any(map(math.isinf, box)):
        raise ValueError("a number is infinite")
    return ABSENT if any(map(math.isnan, box)) or min(box[2:]) <= 0 else box


def _look_like_corners(boxes: np.ndarray) -> bool:
    """The last two columns always exceed the first two, and move as they do."""
    sizes = boxes[:, 2:] - boxes[:, :2]
    return bool(
        (sizes > 0).all() and sizes.std(axis=0).sum() < boxes[:, 2:].std(axis=0).sum() * 0.9
    )
