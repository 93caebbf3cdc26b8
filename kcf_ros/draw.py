"""The one overlay, for the debug image, the saved videos and the window."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from .core.box import Box

_SEEN, _UNSEEN, _LIGHT, _DARK = (110, 230, 70), (40, 170, 255), (245, 245, 245), (30, 26, 24)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class Mark(NamedTuple):
    box: Box
    score: float
    visible: bool
    label: str = ""


def overlay(
    frame: np.ndarray, marks: Iterable[Mark], status: str = "", response: np.ndarray | None = None
) -> np.ndarray:
    """A BGR copy of the frame. A seen target has a whole box, a guess only its corners."""
    gray = frame.shape[2:] != (3,)
    picture = cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR) if gray else frame.copy()
    height, width = picture.shape[:2]
    size = max(width / 640, 0.7)
    for mark in marks:
        _draw_mark(picture, mark, size)
    if status:
        _draw_label(picture, status, (0, 0), size, _LIGHT, _DARK)
    side = min(width, height) // 5
    if response is not None and side:
        picture[-side:, -side:] = response_picture(response, side)
    return picture


def response_picture(response: np.ndarray, side: int) -> np.ndarray:
    """The response in false colour, with no shift in the middle."""
    centred = np.fft.fftshift(response) * (255 / max(float(response.max()), 0.3))
    levels = cv2.resize(centred, (side, side), interpolation=cv2.INTER_CUBIC).clip(0, 255)
    return cv2.applyColorMap(levels.astype(np.uint8), cv2.COLORMAP_INFERNO)


def _draw_mark(picture: np.ndarray, mark: Mark, size: float) -> None:
    x, y, width, height = mark.box
    left, top, right, bottom = round(x), round(y), round(x + width) - 1, round(y + height) - 1
    colour, thickness = _SEEN if mark.visible else _UNSEEN, round(2 * size)
    reach = 0.5 if mark.visible else 0.2
    across, down = round(width * reach), round(height * reach)
    corners = [
        [(corner_x + dx, corner_y), (corner_x, corner_y), (corner_x, corner_y + dy)]
        for corner_x, dx in ((left, across), (right, -across))
        for corner_y, dy in ((top, down), (bottom, -down))
    ]
    cv2.polylines(picture, list(np.array(corners, np.int32)), False, colour, thickness)
    text = f"{mark.label[:32]}  {mark.score:.2f}".strip()
    _draw_label(picture, text, (left - thickness // 2, top), size, _DARK, colour)


def _draw_label(
    picture: np.ndarray,
    text: str,
    bottom_left: tuple[int, int],
    size: float,
    ink: tuple[int, int, int],
    paper: tuple[int, int, int],
) -> None:
    scale, thickness, margin = 0.45 * size, max(round(size), 1), round(4 * size)
    (width, height), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    width, height = width + 2 * margin, height + 2 * margin
    x, y = max(min(bottom_left[0], picture.shape[1] - width), 0), max(bottom_left[1], height)
    cv2.rectangle(picture, (x, y - height), (x + width, y), paper, cv2.FILLED)
    cv2.putText(picture, text, (x + margin, y - margin), _FONT, scale, ink, thickness, cv2.LINE_AA)
