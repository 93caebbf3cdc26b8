"""Hide an annotated target behind a blind, and see what a tracker says meanwhile and after."""

from __future__ import annotations

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.offline.bench import run_together
from kcf_ros.offline.contenders import Contender

_CLOSING, _HIDDEN, _AFTER = 10, 30, 30
_GRACE = 3
FRAMES_NEEDED = _HIDDEN + _AFTER


class Occlusion:
    """A blind of other scenery comes down over the target's path, shut from frame `shut` on."""

    def __init__(
        self, frames: list[np.ndarray], truth: np.ndarray, shut: int, scenery: np.ndarray
    ) -> None:
        self._shut, self._truth = shut, truth[: shut + FRAMES_NEEDED]
        self._frames = frames[: shut + FRAMES_NEEDED]
        path = np.array([Box(*row).scaled(1.2, 1.2) for row in truth[shut : shut + _HIDDEN]])
        columns, rows = (
            range(
                max(int(path[:, axis].min()), 0), int((path[:, axis] + path[:, axis + 2]).max()) + 1
            )
            for axis in (0, 1)
        )
        blind = cv2.resize(scenery[:, ::-1], frames[0].shape[1::-1])
        if np.abs(np.diff(frames[0].astype(int))).max() < 8:  # a gray video
            blind = blind[:, :, [1, 1, 1]]
        for index in range(shut - _CLOSING, shut + _HIDDEN):
            drop = len(rows) * min(index - shut + _CLOSING, _CLOSING) // _CLOSING
            part = np.s_[rows.start : rows.start + drop, columns.start : columns.stop]
            self._frames[index] = frames[index].copy()
            self._frames[index][part] = blind[part]

    @staticmethod
    def fits(truth: np.ndarray, shut: int) -> bool:
        """Whether the sequence is long enough, and the target does not leave by itself."""
        end = shut + FRAMES_NEEDED
        return len(truth) >= end and bool(np.isfinite(truth[:end]).all())

    def measure(self, tracker: Contender) -> dict[str, np.ndarray]:
        (run,) = run_together(self._frames, [(tracker, Box(*self._truth[0]))])
        found = run.reported & (run.overlaps(self._truth) > 0.3)
        return {
            "ghost": run.reported[self._shut + _GRACE : -_AFTER].mean(),
            "recovered": np.array(float(found[-_AFTER:].sum() >= 5)),
        }
