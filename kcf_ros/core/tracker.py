"""The tracker that users hold."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

import numpy as np

from .box import Box, checked_box
from .config import TrackerConfig
from .estimate import Estimate
from .frame import Frame, frame_size
from .pursuit.guarded import ClassicPursuit, GuardedPursuit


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
        self._answered: Frame | None = None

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
        estimate = self.answer(frame)
        self.learn()
        return estimate

    def answer(self, frame: Frame) -> Estimate:
        """The first part of `update`. The frame must stay as it is until `learn` has run."""
        self._check(frame)
        self.learn()
        estimate = self._pursuit.step(frame, self._running)
        self._box = estimate.box
        if estimate.visible and self._running is not self._config:
            self._answered = frame
        return estimate

    def learn(self) -> None:
        """The part of `update` that the answer need not wait for."""
        frame, self._answered = self._answered, None
        if frame is not None:
            self._start(frame)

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
