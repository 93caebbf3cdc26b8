"""Reading a filter's response."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np


class Peak(NamedTuple):
    """The target's shift in cells, and the response there."""

    dx: float
    dy: float
    height: float


def find_peak(response: np.ndarray) -> Peak:
    """The highest point of a cyclic response, between cells."""
    rows, columns = response.shape
    row, column = divmod(int(response.argmax()), columns)
    at = response.item
    top = at(row, column)
    dx, gain_x = _vertex(at(row, column - 1), top, at(row, (column + 1) % columns))
    dy, gain_y = _vertex(at(row - 1, column), top, at((row + 1) % rows, column))
    return Peak(_signed(column, columns) + dx, _signed(row, rows) + dy, top * gain_x * gain_y)


def _signed(index: int, length: int) -> int:
    return index - length if index > length // 2 else index


def _vertex(before: float, top: float, after: float) -> tuple[float, float]:
    """Offset and relative height of the Gaussian through three values, since the label is one."""
    if top <= 0:
        return 0.0, 1.0
    left, right = math.log(max(before / top, 0.1)), math.log(max(after / top, 0.1))
    # Rounding noise must not start a still box wandering.
    if left + right > -1e-5 or abs(left - right) < 1e-3:
        return 0.0, 1.0
    offset = 0.5 * (left - right) / (left + right)
    return offset, math.exp(0.25 * (right - left) * offset)
