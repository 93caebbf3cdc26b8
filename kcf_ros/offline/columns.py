"""What the names in a table's header say about its boxes."""

from __future__ import annotations

import math
import re

from .numbers import number

_ACROSS = {
    "left": "left xmin minx x0 x1 xtl tlx xleft leftx topleftx xtopleft",
    "right": "right xmax maxx x2 xbr brx xright rightx bottomrightx xbottomright",
    "centre x": "cx xc xcenter centerx xcentre centrex xmid midx",
    "width": "w width",
}
_DOWN = {
    "top": "top ymin miny y0 y1 ytl tly ytop topy toplefty ytopleft",
    "bottom": "bottom ymax maxy y2 ybr bry ybottom bottomy bottomrighty ybottomright",
    "centre y": "cy yc ycenter centery ycentre centrey ymid midy",
    "height": "h height",
}
_OTHERS = {
    "x": "x",
    "y": "y",
    "frame": "frame frameid frameno framenumber frameindex frameidx",
    "file": "filename imagename",
    "visible": "visible present exist",
    "absent": "absent absence outside lost outofview fullocclusion",
}
_ROLES = {
    name: role for role, names in (_ACROSS | _DOWN | _OTHERS).items() for name in names.split()
}
_POLYGON = [f"{axis}{corner}" for corner in "1234" for axis in "xy"]
_FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
ABSENT = [math.nan] * 4


def _plain(name: str) -> str:
    """`BBox Left (px)` is `left`."""
    letters = re.sub(r"[^a-z0-9]", "", name.lower())
    return re.sub(r"^(bbox|bb|box|gt|roi|target|rect)|(px|pixels?)$", "", letters)


def names_boxes(cells: list[str]) -> bool:
    """Whether this line is a header, rather than a title."""
    known = sum(_plain(cell) in _ROLES for cell in cells)
    return known >= 4 or (known >= 2 and 2 * known >= len(cells))


def flag(cell: str) -> bool:
    value = number(_FLAGS.get(cell.lower(), cell))
    if value not in (0, 1):
        raise ValueError(f"a flag is 0 or 1, not '{cell[:20]}'")
    return bool(value)


def bounds(corners: list[float]) -> list[float]:
    xs, ys = corners[::2], corners[1::2]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]


class Columns:
    """ValueError unless the names give each box in one way."""

    def __init__(self, header: list[str]) -> None:
        names = [_plain(cell) for cell in header]
        self._count = len(names)
        self._polygon = [names.index(name) for name in _POLYGON if name in names]
        roles = _ROLES | ({"x1": "right", "y1": "bottom"} if "x0" in names else {})
        self._at = {roles[name]: at for at, name in enumerate(names) if name in roles}
        if len(self._polygon) == len(_POLYGON):
            return
        self._polygon = []
        if len(self._at) < sum(name in roles for name in names):
            raise ValueError(f"two of the columns {', '.join(header)} mean the same")
        # Beside better names, as in MOT's header, x and y are something else.
        for bare, axis in (("x", _ACROSS), ("y", _DOWN)):
            if sum(role in self._at for role in axis) < 2 and bare in self._at:
                self._at.setdefault(next(iter(axis)), self._at[bare])
            if sum(role in self._at for role in axis) < 2:
                raise ValueError(
                    f"the columns {', '.join(header)} give no box. "
                    "Name them like x,y,width,height or x_min,y_min,x_max,y_max or cx,cy,w,h"
                )

    def frame(self, cells: list[str]) -> str:
        """The number or file of the row's frame; empty if it is not given."""
        at = self._at.get("frame", self._at.get("file", self._count))
        return "".join(cells[at : at + 1])

    def box(self, cells: list[str]) -> list[float]:
        if len(cells) > self._count:
            raise ValueError(f"the row has {len(cells)} cells, and the header {self._count}")
        cells = cells + [""] * (self._count - len(cells))
        if self._polygon:
            corners = [number(cells[at]) for at in self._polygon]
            return ABSENT if any(map(math.isnan, corners)) else bounds(corners)
        given = {role: cells[at] for role, at in self._at.items()}
        if not any(given.get(role) for role in (*_ACROSS, *_DOWN)):
            return ABSENT
        if not flag(given.get("visible", "1")) or flag(given.get("absent") or "0"):
            return ABSENT
        (x, width), (y, height) = _extent(given, *_ACROSS), _extent(given, *_DOWN)
        return [x, y, width, height]


def _extent(given: dict[str, str], low: str, high: str, centre: str, size: str) -> list[float]:
    """The start and the length, from any two of these four columns."""
    shares = {low: 0, high: 1, centre: 0.5}
    (at, share), *others = ((number(given[role]), shares[role]) for role in shares if role in given)
    # Beside two corners, as labelling tools write them, width and height are the image's.
    sized = size in given and not (low in given and high in given)
    length = number(given[size]) if sized else (others[0][0] - at) / (others[0][1] - share)
    return [at - share * length, length]
