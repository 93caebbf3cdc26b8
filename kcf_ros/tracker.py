"""The tracker that users hold: the core's, handed the files that its settings need."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

from .core.box import Box
from .core.click import choice
from .core.config import TrackerConfig
from .core.frame import Frame
from .core.recognition.portrait import Portrait
from .core.tracker import CoreTracker
from .core.tracking.confidence import Confidence
from .core.tracking.track import Parts
from .network.nanotrack import load_network
from .network.reid import load_embedder
from .weights import click_weights, fitted


class Tracker(CoreTracker):
    """Follows one target. Bad input raises ValueError and leaves the track as it was.

    Frames are uint8 arrays, BGR or gray, of any strides; they are neither written to nor kept.
    In place of a box it takes portraits of a target, which it then searches for.
    """

    def __init__(
        self,
        frame: Frame,
        box: Iterable[float] | Sequence[Portrait],
        config: TrackerConfig | None = None,
        time: float | None = None,
    ) -> None:
        super().__init__(frame, box, TrackerConfig() if config is None else config, prepare, time)


def prepare(config: TrackerConfig) -> Parts:
    """Load what these settings need, once; a ValueError of one line says what to do."""
    return Parts(
        _confidence(),
        load_network(config.model_dir) if config.network else None,
        load_embedder(config.reid_model) if config.reid_model else None,
    )


def box_at_point(frame: Frame, x: float, y: float) -> Box:
    """The box of the object at this point."""
    return choice.box_at_point(frame, x, y, click_weights())


@functools.cache
def _confidence() -> Confidence:
    return Confidence(fitted()["confidence"])
