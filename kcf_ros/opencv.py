"""The tracker behind the two calls of OpenCV's."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from .core.box import Box
from .core.config import TrackerConfig
from .core.frame import Frame, frame_size
from .tracker import Tracker


class OpenCVTracker:
    """Takes the place of `cv2.TrackerCSRT_create()` and its kind in a script."""

    def __init__(self, config: TrackerConfig | None = None) -> None:
        self._config = config
        self._tracker: Tracker | None = None
        self._levels: Any = None

    def init(self, frame: Any, box: Iterable[float]) -> bool:
        """Start, or start again. True, as from OpenCV's older trackers; bad input raises."""
        self._tracker = Tracker(self._converted(frame), box, self._config)
        return True

    def update(self, frame: Any) -> tuple[bool, tuple[int, int, int, int]]:
        """Whether the target is seen, and its box within the frame; all zeros if it is not."""
        if self._tracker is None:
            raise ValueError("call init(frame, box) before update(frame)")
        frame = self._converted(frame)
        estimate = self._tracker.update(frame)
        # A negative corner would make a slice start from the far side.
        x, y, width, height = estimate.box.intersection(Box(0, 0, *frame_size(frame)))
        left, top, right, bottom = map(round, map(float, (x, y, x + width, y + height)))
        if not estimate.visible or right <= left or bottom <= top:
            return False, (0, 0, 0, 0)
        return True, (left, top, right - left, bottom - top)

    def _converted(self, frame: Any) -> Frame:
        if type(frame).__name__ == "UMat":
            frame = frame.get()
        if not isinstance(frame, np.ndarray):
            return frame
        if frame.shape[2:] == (4,):
            frame = frame[:, :, :3]
        if frame.dtype == np.uint8 or frame.ndim < 2:
            return frame
        # Imported late, so that `import kcf_ros` needs no OpenCV.
        from .imaging.images import plain_frame
        from .imaging.levels import Levels

        self._levels = self._levels or Levels()
        return plain_frame(frame, self._levels)
