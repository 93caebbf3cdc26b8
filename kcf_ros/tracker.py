"""The tracker that users hold: the core's, handed the files that its settings need."""

from __future__ import annotations

import functools
import json
from collections.abc import Iterable
from pathlib import Path

from .core.config import TrackerConfig
from .core.frame import Frame
from .core.pursuit.judge import inputs_of
from .core.pursuit.score import ScoreModel
from .core.tracker import CoreTracker, Models
from .network.nanotrack import load_network

SCORE_FILE = Path(__file__).parent / "core" / "pursuit" / "score.json"


class Tracker(CoreTracker):
    """Follows one target. Bad input raises ValueError and leaves the track as it was.

    Frames are uint8 arrays, BGR or gray, of any strides; they are neither written to nor kept.
    """

    def __init__(
        self, frame: Frame, box: Iterable[float], config: TrackerConfig | None = None
    ) -> None:
        super().__init__(frame, box, TrackerConfig() if config is None else config, prepare)


def prepare(config: TrackerConfig) -> Models:
    """Load what these settings need, once; a ValueError of one line names the cure."""
    if config.network:
        return Models(_score_model("assisted"), load_network(config.model_dir))
    return Models(_score_model("robust"), None)


@functools.cache
def _score_model(name: str) -> ScoreModel:
    return ScoreModel(json.loads(SCORE_FILE.read_text())[name], list(inputs_of(name == "assisted")))
