"""Bearing and position of a box, from the latest CameraInfo and the nearest depth image."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from ..core.box import Box
from ..imaging.depth import DepthImage
from ..imaging.lens import Lens, Vector
from .history import nanoseconds
from .settings import NodeSettings

_DEPTH_IMAGES_KEPT = 4


class Geometry:
    def __init__(self, warn: Callable[[str], None]) -> None:
        self.info: Any = None
        self._depths: deque[tuple[int, float, DepthImage]] = deque(maxlen=_DEPTH_IMAGES_KEPT)
        self._warn = warn
        self._said: deque[str] = deque(maxlen=8)

    def take_info(self, message: Any) -> None:
        self.info = message

    def take_depth(self, message: Any, now: float) -> None:
        try:
            self._depths.append((nanoseconds(message.header.stamp), now, DepthImage.read(message)))
        except ValueError as error:
            self._say_once(f"No position: {error}")

    def locate(
        self, box: Box, size: tuple[int, int], stamp: int, now: float, settings: NodeSettings
    ) -> tuple[Vector | None, Vector | None]:
        """The unit ray and the position in metres; None for what cannot be known."""
        if self.info is None:
            return None, None
        try:
            ray = Lens(self.info, settings.rectified).ray(box.centre, size)
        except ValueError as error:
            self._say_once(f"No bearing: {error}")
            return None, None
        # Arrival counts too, because stamps may repeat or be zero.
        near = [
            (abs(depth_stamp - stamp), -arrival, image)
            for depth_stamp, arrival, image in self._depths
            if abs(depth_stamp - stamp) <= settings.depth_tolerance * 1e9
            and now - arrival <= settings.input_timeout
        ]
        if not near or ray[2] <= 0:
            return ray, None
        try:
            z = min(near, key=lambda entry: entry[:2])[2].of(box, size)
        except ValueError as error:
            self._say_once(f"No position: {error}")
            return ray, None
        return ray, None if z is None else (ray[0] * z / ray[2], ray[1] * z / ray[2], z)

    def _say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.append(text)
            self._warn(text)
