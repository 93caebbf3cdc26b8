"""One target in a stretch of video, and the ways to cut and alter that."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kcf_ros import Box
from testbed.episodes import Episode

# Effects on whole frames take longer than tracking does, so wider frames are halved for them.
_WIDEST = 720
_SECONDS_AFTER_RETURN = 3


class Clip(NamedTuple):
    rate: float
    frames: Sequence[np.ndarray]
    # For each frame: the target's box, NaN while it is absent; the share of it that shows; and a
    # real detector's boxes.
    truth: np.ndarray
    showing: np.ndarray
    detections: Sequence[list[Box]]

    @classmethod
    def of(cls, frames: Sequence[np.ndarray], truth: np.ndarray, rate: float = 30) -> Clip:
        return cls(rate, frames, truth, (truth[:, 2] > 0) * 1.0, [[]] * len(frames))

    @classmethod
    def filmed(cls, episode: Episode, rate: float = 30) -> Clip:
        numbers = range(episode.length)
        truth = np.array([episode.box(number) or [np.nan] * 4 for number in numbers])
        clip = cls.of([episode.frame(number) for number in numbers], truth, rate)
        return clip._replace(showing=clip.showing * (1 - episode.hidden))

    @property
    def length(self) -> int:
        return len(self.frames)

    @property
    def view(self) -> Box:
        return Box(0, 0, *self.frames[0].shape[1::-1])

    def box(self, number: int) -> Box | None:
        return Box(*self.truth[number].tolist()) if self.truth[number, 2] > 0 else None

    def overlap_in_view(self, box: Box, number: int) -> float:
        """Of the parts of this box and the true one that are in the picture."""
        truth, view = self.box(number), self.view
        return box.intersection(view).overlap(truth.intersection(view)) if truth else 0.0

    def part(self, start: int, stop: int | None = None, step: int = 1) -> Clip:
        return Clip(self.rate, *(column[start:stop:step] for column in self[1:]))

    def mirrored(self) -> Clip:
        def mirror(box: Box) -> Box:
            return box._replace(x=self.view.width - box.x - box.width)

        return self._replace(
            frames=[cv2.flip(frame, 1) for frame in self.frames],
            truth=np.array([mirror(Box(*row)) for row in self.truth]),
            detections=[[mirror(box) for box in boxes] for boxes in self.detections],
        )

    def small(self) -> Clip:
        """Without its detections."""
        if self.view.width <= _WIDEST:
            return Clip.of(self.frames, self.truth, self.rate)
        halved = [
            cv2.resize(frame, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            for frame in self.frames
        ]
        return Clip.of(halved, self.truth / 2, self.rate)

    def looked_away(
        self, before: float, gap: float, scenery: np.ndarray
    ) -> tuple[Clip, int] | None:
        """With a pan over other scenery cut into it, and the first frame after that.

        The video runs on unseen. None if it is too short, or the target is mostly hidden before.
        """
        start, back = round(before * self.rate), round((before + gap) * self.rate)
        if self.length < back + 2 * self.rate or (self.showing[:start] >= 0.5).mean() < 0.7:
            return None
        clip = self.part(0, back + round(_SECONDS_AFTER_RETURN * self.rate))
        (height, width), away = self.frames[0].shape[:2], back - start
        scenery = cv2.resize(scenery[::-1], (width + 3 * away, height))
        if np.ptp(self.frames[0][::8, ::8], axis=2).max() < 8:  # a gray video
            scenery = np.ascontiguousarray(scenery[:, :, [1, 1, 1]])
        frames, detections = list(clip.frames), list(clip.detections)
        truth, showing = clip.truth.copy(), clip.showing.copy()
        frames[start:back] = [scenery[:, 3 * step :][:, :width] for step in range(away)]
        detections[start:back], truth[start:back], showing[start:back] = [[]] * away, np.nan, 0
        return Clip(self.rate, frames, truth, showing, detections), back

    def photo(self, zoom: float) -> np.ndarray:
        """Of the target on the first frame."""
        x, y, width, height = map(round, Box(*self.truth[0]).intersection(self.view))
        return cv2.resize(self.frames[0][y : y + height, x : x + width], None, fx=zoom, fy=zoom)
