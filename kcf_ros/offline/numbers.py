"""Rows of numbers as people type them."""

from __future__ import annotations

import re

from ..core.box import Box


def split_numbers(row: str) -> list[float]:
    """Separated by commas, semicolons, tabs or spaces; ValueError names what is no number."""
    row = row.strip(" \t[]()")
    # Where semicolons or tabs separate, a comma is a decimal mark.
    fields = re.split(r"[;\t]+", row)
    if len(fields) >= 4:
        fields = [field.replace(",", ".") for field in fields]
    else:
        fields = re.split(r"\s*[,;]\s*|\s+", row)
    fields = [field.strip(" \"'") for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return [_number(field) for field in fields]


def parse_box(text: str) -> Box:
    try:
        return Box(*split_numbers(text))
    except (ValueError, TypeError):
        raise ValueError(f"the ROI must be x,y,width,height in pixels, not '{text}'") from None


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        raise ValueError(f"'{field[:20]}' is not a number") from None
