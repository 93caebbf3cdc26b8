"""The tracker that users hold: the core's, handed the files that its settings need."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .core.config import TrackerConfig
from .core.frame import Frame
from .core.pursuit.score import Score
from .core.pursuit.step import Parts
from .core.tracker import CoreTracker
from .network.nanotrack import load_network

WEIGHTS_FILE = Path(__file__).parent / "weights.json"


class Tracker(CoreTracker):
    """Follows one target. Bad input raises ValueError and leaves the track as it was.

    Frames are uint8 arrays, BGR or gray, of any strides; they are neither written to nor kept.
    """

    def __init__(
        self, frame: Frame, box: Iterable[float], config: TrackerConfig | None = None
    ) -> None:
        super().__init__(frame, box, TrackerConfig() if config is None else config, prepare)


def prepare(config: TrackerConfig) -> Parts:
    """Load what these settings need, once; a ValueError of one line says what to do."""
    if config.network:
        return Parts(Score(fitted()["assisted"]), load_network(config.model_dir))
    return Parts(Score(fitted()["robust"]))


@functools.cache
def fitted() -> dict[str, Any]:
    """What `make fit` wrote."""
    return json.loads(WEIGHTS_FILE.read_text())
