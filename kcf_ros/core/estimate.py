"""The tracker's answer to one frame."""

from __future__ import annotations

from typing import NamedTuple

from .box import Box


class Estimate(NamedTuple):
    """`box` is the best guess also when `visible` is false; steer only by a visible one."""

    box: Box
    score: float
    visible: bool
