"""Read annotations as users save them. What could be read in two ways is refused."""

from __future__ import annotations

import csv
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .columns import ABSENT, Columns, bounds, names_boxes
from .numbers import number, separator, split_row

_MAX_BYTES = 50_000_000
_NUMBER = re.compile(r"[-+]?(\.?\d[\d.,e+-]*|nan|inf)|m\d+", re.IGNORECASE)
# A comment may follow a number, outside quotes. A spreadsheet's #N/A or #REF! is a bad cell.
_COMMENT = re.compile(r'("[^"]*")|(?:^\s*|(?<=\d)\s+|(?<=[nN]a[nN])\s+)#(?!N/A|[A-Z/0]+[!?]).*')
# A row ends with its line, unless that is within a cell in quotes. In a comment they mean nothing.
_QUOTED_CELL = r'(?:^|[,;\t]|(?<=[\d"]) ) *"[^"]*(?:""[^"]*)*"(?![^\s,;])'
_ROW = re.compile(rf"^(?:[ \t]*#.*|(?:{_QUOTED_CELL}|.)*)", re.MULTILINE)


def read_groundtruth(path: Path, published: bool = False) -> np.ndarray:
    """One row of x, y, width, height a frame; NaN where the target is absent.

    A `published` data set's columns are known, however they happen to move.
    """
    boxes: list[list[float]] = []
    columns, title, mark, marked = None, list[str](), "", list[str]()
    for line_number, line in _rows(read_text(path)):
        try:
            text = _COMMENT.sub(r"\1", line)
            cells = split_row(text, mark) if text.strip(' \t,;"`') else []
            marked += (cell for cell in cells if re.fullmatch(r"-?\d*[.,]\d+", cell))
            # NumPy writes its header as a comment.
            if not boxes and names_boxes(header := cells or split_row(line.lstrip("# "))):
                columns, mark = Columns(header), separator(text).strip(" ")
            elif cells and columns:
                boxes.append(_checked(columns.box(cells)))
            elif cells and (boxes or _is_row(cells)):
                if not boxes and len(title) == len(cells):
                    Columns(title)  # It names the columns, in a way that is not known.
                boxes.append(_checked(_unnamed_box(cells)))
            elif cells:
                title = cells if separator(text) != " " else []
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}, line {line_number}: {error}") from None
    if not boxes or math.isnan(boxes[0][0]):
        raise ValueError(f"{path}: there is no box for the first frame")
    for point in ".,":
        cells = [cell for cell in marked if point in cell]
        if cells and all(re.fullmatch(r"[1-9].\d{3}", cell) for cell in cells):
            raise ValueError(f"{path}: {cells[0]} may be in thousands; save it with no such mark")
    truth = np.array(boxes)
    if np.nanmax(truth[:, 2:]) <= 1:
        raise ValueError(f"{path}: the boxes must be in pixels, not in shares of the frame")
    if not (columns or published) and _look_like_corners(truth[truth[:, 2] > 0]):
        raise ValueError(
            f"{path}: the rows look like two corners, not like x,y,width,height. "
            "Put a header above the rows, such as x1,y1,x2,y2 or x,y,width,height"
        )
    # OTB, whose files have this name, counts pixels from 1.
    first_pixel = 1 if path.name.lower().startswith("groundtruth_rect") else 0
    return truth - (first_pixel, first_pixel, 0, 0)


def read_text(path: Path) -> str:
    if path.stat().st_size > _MAX_BYTES:
        raise ValueError(f"{path}: the file is over the limit of {_MAX_BYTES:,} bytes")
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        raise ValueError(f"{path}: the file is not UTF-8 text") from None


def _rows(text: str) -> Iterator[tuple[int, str]]:
    """Each as one line, with the number of the line on which it starts."""
    line_number = 1
    for row in _ROW.finditer(text):
        yield line_number, row[0].replace("\n", " ")
        line_number += 1 + row[0].count("\n")


def _is_row(cells: list[str]) -> bool:
    """A title may hold a number, and a row a label."""
    numbers = [bool(_NUMBER.fullmatch(word)) for cell in cells for word in cell.split() or [""]]
    return sum(numbers) >= 3 or all(numbers)


def _unnamed_box(cells: list[str]) -> list[float]:
    if re.fullmatch(r"m\d+", cells[0]):
        return _mask_bounds([number(cell) for cell in (cells[0][1:], *cells[1:])])
    numbers = [number(cell) for cell in cells]
    if numbers == [0] or all(map(math.isnan, numbers)):
        return ABSENT
    if len(numbers) == 4:
        return numbers
    if len(numbers) == 8:
        # A turned box's diagonals halve each other, give or take some perspective.
        a, b, c, d = map(complex, numbers[::2], numbers[1::2])
        if abs(a + c - b - d) / 2 <= 0.15 * math.hypot(*bounds(*numbers)[2:]):
            return bounds(*numbers)
    raise ValueError(
        f"a row is x,y,width,height or a turned box's four corners, not these {len(numbers)} "
        "numbers. Other columns, such as MOT's, need a header: frame,id,x,y,width,height,..."
    )


def _mask_bounds(numbers: list[float]) -> list[float]:
    """VOT's mask: a region, then the lengths of its runs of background and target, row by row."""
    whole = len(numbers) >= 4 and all(0 <= value < 1e9 and value % 1 == 0 for value in numbers)
    if not whole or sum(numbers[4:]) > numbers[2] * numbers[3]:
        raise ValueError("a mask is m, then x,y,width,height and the lengths of the runs in it")
    (x, y, width), ends = numbers[:3], np.cumsum(numbers[4:])
    runs = [(at, end - 1) for at, end in zip(ends[::2], ends[1::2], strict=False) if end > at]
    if not runs:
        return ABSENT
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
    return bool((sizes > 0).all() and sizes.std(0).sum() < 0.9 * boxes[:, 2:].std(0).sum())
