"""Rows of numbers as people type them."""

from __future__ import annotations

import csv
import re

from ..core.box import Box


def split_row(row: str) -> list[str]:
    """By semicolons, tabs, commas or spaces, in that order; empty cells at the end are dropped."""
    row = row.strip(" []()")
    mark = next((mark for mark in ";\t," if mark in row.strip()), None)
    if mark is None:
        return [cell.strip('"') for cell in row.split()]
    row = re.sub(r",\t", "\t", row)
    cells = [
        cell.strip() for cell in next(csv.reader([row], delimiter=mark, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def number(cell: str) -> float:
    """A comma that did not separate is a decimal mark."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        raise ValueError(f"'{cell[:20]}' is not a number") from None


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
