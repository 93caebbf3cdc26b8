"""The tracker that users hold."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

import numpy as np

from .box import Box, checked_box
from .config import TrackerConfig
from .frame import Frame, frame_size
from .pursuit import ClassicPursuit, Estimate, GuardedPursuit


class Tracker:
    """Follows one target. Bad input raises ValueError and leaves the track as it was.

    Frames are uint8 arrays, BGR or gray, of any strides; they are neither written to nor kept.
    """

    def __init__(
        self, frame: Frame, box: Iterable[float], config: TrackerConfig | None = None
    ) -> None:
        self._size = frame_size(frame)
        self._box = checked_box(box, *self._size)
        self.reconfigure(TrackerConfig() if config is None else config)
        self._start(frame)

    @property
    def box(self) -> Box:
        """The latest estimate's; at first, the given box cut to the frame."""
        return self._box

    @property
    def config(self) -> TrackerConfig:
        return self._config

    @property
    def response(self) -> np.ndarray | None:
        """The filter's latest response to each cyclic shift, with no shift at index (0, 0)."""
        return self._pursuit.response

    def update(self, frame: Frame) -> Estimate:
        self._check(frame)
        estimate = self._pursuit.step(frame, self._running)
        self._box = estimate.box
        if estimate.visible and self._running is not self._config:
            self._start(frame)
        return estimate

    def assess(self, frame: Frame, box: Iterable[float]) -> float:
        """The score that the target would get at or near this box. It changes nothing."""
        self._check(frame)
        return self._pursuit.assess(frame, checked_box(box, *self._size))

    def reconfigure(self, config: TrackerConfig) -> None:
        """`update_rate` and `min_score` apply at once.

        Other settings need a new model, which is made on the next frame with the target visible.
        """
        if not isinstance(config, TrackerConfig):
            raise ValueError(f"config must be a TrackerConfig, not {config!r}")
        running = getattr(self, "_running", config)
        changed = dataclasses.replace(running, update_rate=config.update_rate)
        # A new model's threshold may not suit the old one's scores.
        if changed.trust == config.trust:
            changed = dataclasses.replace(changed, min_score=config.min_score)
        self._config = config
        self._running: TrackerConfig = config if changed == config else changed

    def _start(self, frame: Frame) -> None:
        pursuit = GuardedPursuit if self._config.trust else ClassicPursuit
        self._pursuit = pursuit(frame, self._box, self._config)
        self._running = self._config

    def _check(self, frame: Frame) -> None:
        size = frame_size(frame)
        if size != self._size:
            raise ValueError(
                "the frame is {} x {}, but the first was {} x {}".format(*size, *self._size)
            )
