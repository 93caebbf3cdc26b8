"""What the names in a table's header say about its boxes."""

from __future__ import annotations

import math
import re

from ..core.box import Box
from .numbers import number
from .sources.source import natural

ABSENT = [math.nan] * 4


def bounds(*corners: float) -> list[float]:
    xs, ys = corners[::2], corners[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


_CORNERS = "xmin ymin xmax ymax, x0 y0 x1 y1, x1 y1 x2 y2, xtl ytl xbr ybr, left top right bottom"
_CENTRES = "xcenter ycenter w h, centerx centery w h, cx cy w h, xc yc w h"
_SIZES = "left top w h, xmin ymin w h, x1 y1 w h, x y w h"
# The first that fits counts: beside corners, w and h are the image's, and MOT has another x and y.
_LAYOUTS = [
    (names.split(), as_box)
    for layouts, as_box in (
        ("x1 y1 x2 y2 x3 y3 x4 y4", bounds),
        (_CORNERS, lambda left, top, right, bottom: (left, top, right - left, bottom - top)),
        (_CENTRES, Box.around),
        (_SIZES, Box),
    )
    for names in layouts.split(",")
]
# The value of each flag that means absent.
_FLAGS = {"visible": 0, "absent": 1, "outside": 1, "lost": 1}
_SPELLINGS = {"width": "w", "height": "h", "centre": "center"}


def _plain(name: str) -> str:
    """`BBox Width (px)` is `w`."""
    letters = re.sub("|".join(_SPELLINGS), lambda word: _SPELLINGS[word[0]], name.lower())
    return re.sub(r"^(bbox|bb|box)|(px|pixels|id|number)$", "", re.sub(r"[\W_]", "", letters))


def names_boxes(cells: list[str]) -> bool:
    """Whether this line is a header, rather than a title."""
    return len({name for names, _ in _LAYOUTS for name in names} & set(map(_plain, cells))) > 1


class Columns:
    """Reads the rows below a header, in order."""

    def __init__(self, header: list[str]) -> None:
        self._names, self._last_frame = list(map(_plain, header)), ""
        fitting = [layout for layout in _LAYOUTS if set(layout[0]) <= set(self._names)]
        if not fitting:
            raise ValueError(
                f"the columns {', '.join(header)} give no box. "
                "Name them like x,y,width,height or x_min,y_min,x_max,y_max or cx,cy,w,h"
            )
        self._used, self._as_box = fitting[0]
        if any(self._names.count(name) > 1 for name in self._used):
            raise ValueError(f"two of the columns {', '.join(header)} mean the same")

    def box(self, cells: list[str]) -> list[float]:
        if len(cells) > len(self._names):
            raise ValueError(f"the row has {len(cells)} cells, and the header {len(self._names)}")
        row = dict(zip(self._names, cells, strict=False))
        self._check_order(row.get("frame") or row.get("filename", ""))
        values = [row.get(name, "") for name in self._used]
        flagged = (flag(row[name]) == absent for name, absent in _FLAGS.items() if row.get(name))
        if not any(values) or any(flagged):
            return ABSENT
        numbers = list(map(number, values))
        return ABSENT if any(map(math.isnan, numbers)) else list(self._as_box(*numbers))

    def _check_order(self, frame: str) -> None:
        last, self._last_frame = self._last_frame, frame
        later = any(natural(frame, way) > natural(last, way) for way in (False, True))
        if last and not (
            frame.isdecimal() and int(frame) == int(last) + 1 if last.isdecimal() else later
        ):
            raise ValueError(
                f"frame {frame[:40]!r} follows frame {last[:40]!r}, but each frame needs one row, "
                "in order, of one target. Where it is absent, leave the box empty"
            )


def flag(cell: str) -> bool:
    value = number({"true": "1", "yes": "1", "false": "0", "no": "0"}.get(cell.lower(), cell))
    if value not in (0, 1):
        raise ValueError(f"a flag is 0 or 1, not {cell[:20]!r}")
    return bool(value)
