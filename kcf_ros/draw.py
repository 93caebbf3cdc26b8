"""The one overlay, for the debug image, the saved videos and the window.

Outlines lie outside their boxes. Text and the inset go where nothing else is; where there is no
such place they shrink, or are left out.
"""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from .core.box import Box
from .core.pose import Pose

_Colour = tuple[int, int, int]
_Place = tuple[int, int]  # a top-left corner
_Edges = tuple[int, int, int, int]  # left, top, and just past the right and the bottom

_SEEN, _UNSEEN, _LIGHT, _DARK = (110, 230, 70), (40, 170, 255), (245, 245, 245), (30, 26, 24)
_BELIEVED = (255, 160, 30)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_LONGEST_NAME = 32


class Mark(NamedTuple):
    box: Box
    score: float
    visible: bool
    label: str = ""
    primary: bool = False
    range: float | None = None  # metres
    reason: str = ""  # why the target is unseen, in a few words
    pose: Pose | None = None  # drawn in place of the box if it is turned

    @property
    def turned(self) -> Pose | None:
        return self.pose if self.pose and self.pose.angle else None

    @property
    def bounds(self) -> Box:
        return self.turned.bounds if self.turned else self.box

    def zoomed(self, zoom: float, left: float = 0.0, top: float = 0.0) -> Mark:
        """In the part of its frame from that corner on, enlarged so many times."""
        box = Box(*(zoom * value for value in self.box.moved(-left, -top)))
        pose = self.pose and self.pose.scaled(zoom, zoom)._replace(centre=complex(*box.centre))
        return self._replace(box=box, pose=pose)


def overlay(
    frame: np.ndarray,
    marks: Iterable[Mark],
    status: str = "",
    response: np.ndarray | None = None,
    detector_boxes: Iterable[tuple[Box, bool]] = (),
) -> np.ndarray:
    """A BGR copy of the frame. A seen target has a whole outline, a guess only its corners.

    A detector's box is thin: blue if it is believed to be a target, and else white.
    """
    gray = frame.shape[2:] != (3,)
    canvas = _Canvas(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if gray else frame)
    marks = sorted(marks, key=lambda mark: (not mark.primary, not mark.visible))
    for mark in marks:
        canvas.reserve(canvas.around(mark.bounds, 4 * canvas.unit))
    if status:
        legend = "   * primary" if len(marks) > 1 and marks[0].primary else ""
        _draw_banner(canvas, status + legend)
    for mark in marks:
        _draw_label(canvas, mark)
    if response is not None:
        _draw_inset(canvas, response)
    # The smallest comes last, so that no neighbour's outline crosses it.
    for mark in sorted(marks, key=lambda mark: -mark.box.side):
        _draw_outline(canvas, mark)
    for box, believed in detector_boxes:
        left, top, right, bottom = canvas.around(box, 0)
        colour = _BELIEVED if believed else _LIGHT
        cv2.rectangle(canvas.picture, (left, top), (right, bottom), colour, canvas.unit)
    return canvas.finished()


def response_picture(response: np.ndarray, side: int) -> np.ndarray:
    """The response in false colour, with no shift in the middle."""
    centred = np.fft.fftshift(response) * (255 / max(float(response.max()), 0.3))
    levels = cv2.resize(centred, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 255)
    return cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_INFERNO)


class _Canvas:
    """A picture that knows which of its pixels are spoken for."""

    def __init__(self, frame: np.ndarray) -> None:
        self.frame, self.picture = frame, frame.copy()
        self.height, self.width = frame.shape[:2]
        self.unit = max(round(self.width / 1100), 1)  # the width of a line
        self._font_scale = max(self.width / 2800, 0.4) if self.width > 300 else 0.3
        self._taken = np.zeros((self.height, self.width), bool)
        self._tiles: list[tuple[_Edges, np.ndarray]] = []

    def around(self, box: Box, margin: int) -> _Edges:
        x, y, width, height = box
        left, top = math.floor(x) - margin, math.floor(y) - margin
        return left, top, math.ceil(x + width) + margin, math.ceil(y + height) + margin

    def is_small(self, box: Box) -> bool:
        return box.side < 24 * self.unit

    def reserve(self, edges: _Edges) -> None:
        self._taken[_slices(edges)] = True

    def place(self, tile: np.ndarray, places: Iterable[_Place]) -> _Edges | None:
        """Put the tile at the first of these places that is free, moved into the picture."""
        height, width = tile.shape[:2]
        if width > self.width or height > self.height:
            return None
        for x, y in places:
            x, y = min(max(x, 0), self.width - width), min(max(y, 0), self.height - height)
            edges = x, y, x + width, y + height
            if not self._taken[_slices(edges)].any():
                self.reserve(self.around(Box(x, y, width, height), self.unit))
                self._tiles.append((edges, tile))
                return edges
        return None

    def corners(self) -> list[_Place]:
        return [(0, 0), (self.width, 0), (0, self.height), (self.width, self.height)]

    def text(
        self, lines: list[str], ink: _Colour, paper: _Colour, small: bool = False
    ) -> np.ndarray:
        """A tile that holds these lines."""
        scale, margin = 0.33 * self.unit if small else self._font_scale, 2 * self.unit
        sizes = [cv2.getTextSize(line, _FONT, scale, self.unit)[0] for line in lines]
        width, height = map(max, zip(*sizes, strict=True))
        pitch = height + 2 * margin
        tile = np.full((pitch * len(lines) + self.unit, width + 2 * margin, 3), paper, np.uint8)
        for row, line in enumerate(lines, 1):
            start = margin, row * pitch - margin - 1
            cv2.putText(tile, line, start, _FONT, scale, ink, self.unit, cv2.LINE_AA)
        return tile

    def finished(self) -> np.ndarray:
        for edges, tile in self._tiles:
            self.picture[_slices(edges)] = tile
        return self.picture


def _draw_banner(canvas: _Canvas, status: str) -> None:
    for columns in (200, 80, 40, 24, 16, 10):
        tile = canvas.text(textwrap.wrap(status, columns) or [""], _LIGHT, _DARK)
        if canvas.place(tile, canvas.corners()):
            return


def _draw_inset(canvas: _Canvas, response: np.ndarray) -> None:
    caption = canvas.text(["response"], _LIGHT, _DARK)
    shorter = min(canvas.width, canvas.height)
    side = max(shorter // 6, caption.shape[1])
    if side <= shorter / 3:
        caption = cv2.copyMakeBorder(
            caption, 0, 0, 0, side - caption.shape[1], cv2.BORDER_REPLICATE
        )
        canvas.place(np.vstack([caption, response_picture(response, side)]), canvas.corners()[::-1])


def _draw_label(canvas: _Canvas, mark: Mark) -> None:
    colour = _SEEN if mark.visible else _UNSEEN
    ink, paper = (_DARK, colour) if mark.primary else (colour, _DARK)
    # A small target gets small print, set off so that its surroundings show.
    small = canvas.is_small(mark.box)
    target = canvas.around(mark.bounds, (12 if small else 4) * canvas.unit)
    for lines in _wordings(mark):
        tile = canvas.text(lines, ink, paper, small)
        if label := canvas.place(tile, _places_near(target, *tile.shape[1::-1])):
            start = np.clip(np.array(mark.box.centre, int), label[:2], label[2:])
            end = _nearest_on_outline(canvas, mark, start)
            cv2.line(canvas.picture, start.tolist(), end.tolist(), colour, canvas.unit)
            return


def _nearest_on_outline(canvas: _Canvas, mark: Mark, point: np.ndarray) -> np.ndarray:
    if not (pose := mark.turned):
        return np.clip(point, *np.reshape(canvas.around(mark.box, canvas.unit), (2, 2)))
    own = (complex(*point) - pose.centre) / pose.axis
    reach = np.array((pose.width, pose.height)) / 2 + 2 * canvas.unit
    nearest = pose.centre + complex(*np.clip((own.real, own.imag), -reach, reach)) * pose.axis
    return np.array((nearest.real, nearest.imag), int)


def _wordings(mark: Mark) -> Iterator[list[str]]:
    """The label's lines, from the fullest to the smallest."""
    name = "*" * mark.primary + mark.label[:_LONGEST_NAME]
    title = f"{name}{':' if mark.label else ''} {mark.score:.2f}".strip()
    metres = "" if mark.range is None else f"{mark.range:.1f} m"
    note = metres if mark.visible else mark.reason
    for columns in (24, 10):
        yield [title, *textwrap.wrap(note, columns, break_long_words=False)]
    yield [title]
    if name:
        yield [name]


def _places_near(target: _Edges, width: int, height: int) -> Iterator[_Place]:
    """Above, below and beside the target, then further and further out."""
    left, top, right, bottom = target
    for gap in (0, height + 2, 2 * height + 4, 4 * height):
        for x in ((left + right - width) // 2, left, right - width):
            yield from ((x, top - gap - height), (x, bottom + gap))
        for y in (top, bottom - height, top - gap - height, bottom + gap):
            yield from ((right + gap, y), (left - gap - width, y))


def _draw_outline(canvas: _Canvas, mark: Mark) -> None:
    thickness = canvas.unit * (1 if canvas.is_small(mark.box) else 2)
    if mark.turned:
        _draw_turned_outline(canvas, mark.turned, mark.visible, thickness)
        return
    left, top, right, bottom = canvas.around(mark.box, canvas.unit + thickness)
    inside = _slices(canvas.around(mark.box, 0))
    canvas.picture[inside] = canvas.frame[inside]
    reach = 1.0 if mark.visible else 0.25
    across, down = math.ceil((right - left) * reach), math.ceil((bottom - top) * reach)
    for width, height in ((across, thickness), (thickness, down)):
        for x in (left, right - width):
            for y in (top, bottom - height):
                bar = _slices((x, y, x + width, y + height))
                canvas.picture[bar] = _SEEN if mark.visible else _UNSEEN


def _draw_turned_outline(canvas: _Canvas, pose: Pose, visible: bool, thickness: int) -> None:
    """A tick stands on its top, so that a half turn shows."""
    margin = canvas.unit + thickness
    across, down = pose.width / 2 + margin, 1j * (pose.height / 2 + margin)
    corners = [-across - down, across - down, across + down, down - across]
    reach = 1.0 if visible else 0.25
    lines = [(-down, -down - 4j * margin)] + [
        (corner, corner + reach * (corners[(at + side) % 4] - corner))
        for at, corner in enumerate(corners)
        for side in (-1, 1)
    ]
    # In sixteenths of a pixel, from the first one's middle.
    ends = 16 * (pose.centre + np.array(lines) * pose.axis - (0.5 + 0.5j))
    points = np.stack((ends.real, ends.imag), axis=2).round().astype(np.int32)
    colour = _SEEN if visible else _UNSEEN
    cv2.polylines(canvas.picture, list(points), False, colour, thickness, cv2.LINE_AA, 4)


def _slices(edges: _Edges) -> tuple[slice, slice]:
    left, top, right, bottom = (max(edge, 0) for edge in edges)
    return slice(top, bottom), slice(left, right)
