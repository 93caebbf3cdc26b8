"""Reasons, for the operator's screen and for the log."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mav

_REPEAT_SECONDS = 1.0


class Notices:
    """The texts are few and fixed, so a flood of bad commands makes no flood of them."""

    def __init__(self, sender: Any, log: Callable[[str], None]) -> None:
        self._sender, self._log = sender, log
        self._told_at: dict[str, float] = {}

    def tell(self, text: str, now: float) -> None:
        if now - self._told_at.get(text, -math.inf) >= _REPEAT_SECONDS:
            self._told_at[text] = now
            self._sender.statustext_send(mav.MAV_SEVERITY_WARNING, text.encode())
            self._log(text)
