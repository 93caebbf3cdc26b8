"""Reasons, for the operator's screen and for the log."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mav

_REPEAT_SECONDS = 1.0
_CHUNK_BYTES = 50


class Notices:
    """A text is not repeated at once, so a flood of bad commands makes no flood of them."""

    def __init__(self, sender: Any, log: Callable[[str], None]) -> None:
        self._sender, self._log = sender, log
        self._told_at: dict[str, float] = {}
        self._ids = itertools.cycle(range(1, 256))

    def tell(self, text: str, now: float) -> None:
        self._told_at = {
            told: at for told, at in self._told_at.items() if now - at < _REPEAT_SECONDS
        }
        if text in self._told_at:
            return
        self._told_at[text] = now
        self._log(text)
        data = text.encode()
        # A long text goes in chunks under one id, and ends with one that is not full.
        starts = range(0, len(data) + 1, _CHUNK_BYTES)
        id = next(self._ids) if len(starts) > 1 else 0
        for number, start in enumerate(starts):
            chunk = data[start : start + _CHUNK_BYTES]
            self._sender.statustext_send(mav.MAV_SEVERITY_WARNING, chunk, id, number)
