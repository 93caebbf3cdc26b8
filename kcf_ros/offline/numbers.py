"""Rows of numbers as users type them."""

from __future__ import annotations

import csv
import re

from ..core.box import Box


def separator(row: str, expected: str = "") -> str:
    """The first of these marks that parts four cells, or else the most; a space if none does."""
    bare = re.sub(r'"[^"]*"', "", row.strip())
    return max(
        expected + ";\t, ", key=lambda mark: min(bare.count(mark), 3 if mark != " " else 0.5)
    )


def split_row(row: str, expected: str = "") -> list[str]:
    """Empty cells at the end are dropped."""
    row, mark = row.strip(" []()"), separator(row, expected)
    parted = csv.reader([row.replace(",\t", mark)], delimiter=mark, skipinitialspace=True)
    cells = [cell.strip() for cell in next(parted)]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def number(cell: str) -> float:
    """A comma that did not separate is a decimal mark."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"{cell[:20]!r} is not a number") from None


def parse_box(text: str) -> Box:
    return Box(*parse_pixels(text, "the ROI", "x,y,width,height"))


def parse_pixels(text: str, name: str, form: str) -> list[float]:
    try:
        values = [number(cell) for cell in split_row(text)]
    except (ValueError, csv.Error):
        values = []
    if len(values) != len(form.split(",")):
        raise ValueError(f"{name} must be {form} in pixels, not '{text}'")
    return values
