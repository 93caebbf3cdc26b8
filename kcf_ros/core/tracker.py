"""One target's tracker: checks its input, and runs the loop that the settings ask for."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .box import Box, checked_box
from .config import TrackerConfig
from .estimate import Estimate
from .filter.classic import ClassicLoop
from .frame import Frame, frame_size
from .pursuit.camera import Thumbnail
from .pursuit.step import Parts, Pursuit


class CoreTracker:
    def __init__(
        self,
        frame: Frame,
        box: Iterable[float],
        config: TrackerConfig,
        parts_for: Callable[[TrackerConfig], Parts],
    ) -> None:
        self._size, self._parts_for = frame_size(frame), parts_for
        self._box = checked_box(box, *self._size)
        self._running = config
        self.reconfigure(config)
        self._start(frame)
        # The frame that has been answered but not yet learned, and whether the target was seen.
        self._answered: tuple[Frame, bool] | None = None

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
        return self.loop.location.response

    def update(self, frame: Frame) -> Estimate:
        estimate = self.answer(frame)
        self.learn()
        return estimate

    def answer(self, frame: Frame, thumbnail: Thumbnail | None = None) -> Estimate:
        """The first part of `update`. The frame must stay as it is until `learn` has run.

        Trackers of one camera save time if they share the frame's thumbnail.
        """
        self._check(frame)
        self.learn()
        estimate = self.loop.answer(frame, self._running, thumbnail)
        self._box, self._answered = estimate.box, (frame, estimate.visible)
        return estimate

    def learn(self) -> None:
        """The part of `update` that the answer need not wait for."""
        if self._answered is None:
            return
        (frame, visible), self._answered = self._answered, None
        if visible and self._running is not self._config:
            self._start(frame)
        else:
            self.loop.learn(frame, self._running)

    def assess(self, frame: Frame, box: Iterable[float]) -> float:
        """The score that the target would get at or near this box. It changes nothing."""
        self._check(frame)
        checked = checked_box(box, *self._size)
        self.learn()
        return self.loop.assess(frame, checked)

    def move(self, frames: Sequence[Frame], box: Iterable[float], teach: bool = False) -> None:
        """Put the filter on this box of the first frame, and follow it through the others.

        The last is the latest frame. With `teach` the box is learned too, and nothing is forgotten.
        """
        for frame in frames:
            self._check(frame)
        checked = checked_box(box, *self._size)
        self.learn()
        self.loop.move(frames, checked, teach, self._running)

    def vouch(self, log_odds: float, elsewhere: float = 0.0, frames_ago: int = 0) -> None:
        """Add evidence to the score of what was followed then, and to that of any other place.

        It replaces what was said before, and fades within a few seconds.
        """
        if not abs(log_odds) + abs(elsewhere) < 100:
            raise ValueError(f"log-odds must lie within 100, not {log_odds} and {elsewhere}")
        self.learn()
        self.loop.vouch(log_odds, elsewhere, frames_ago)

    def reconfigure(self, config: TrackerConfig) -> None:
        """`update_rate` and `min_score` apply at once.

        Other settings need a new model, which is made on the next frame with the target visible.
        """
        if not isinstance(config, TrackerConfig):
            raise ValueError(f"config must be a TrackerConfig, not {config!r}")
        self._parts = self._parts_for(config)
        changed = dataclasses.replace(self._running, update_rate=config.update_rate)
        if not config.network:
            changed = dataclasses.replace(changed, model_dir=config.model_dir)
        # A new model's threshold may not suit the old one's scores.
        if changed.trust == config.trust:
            changed = dataclasses.replace(changed, min_score=config.min_score)
        self._config = config
        self._running = config if changed == config else changed

    def _start(self, frame: Frame) -> None:
        config = self._running = self._config
        self.loop: Pursuit | ClassicLoop = (
            Pursuit(frame, self._box, config, self._parts)
            if config.trust
            else ClassicLoop(frame, self._box, config)
        )

    def _check(self, frame: Frame) -> None:
        size = frame_size(frame)
        if size != self._size:
            raise ValueError(
                "the frame is {} x {}, but the first was {} x {}".format(*size, *self._size)
            )
