"""Rates of change that uneven time steps do not upset."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from ..imaging.lens import Vector
from .report import Velocity

# A longer window is steadier and later: the rate is that of its middle.
_WINDOW_SECONDS = 0.2
_SHORTEST_SPAN, _LONGEST_GAP = 0.06, 1.0


class Slope:
    """The least-squares rate of some values over the latest moments."""

    def __init__(self) -> None:
        self._samples: deque[tuple[float, Sequence[float]]] = deque()

    def add(self, seconds: float, values: Sequence[float]) -> list[float] | None:
        samples = self._samples
        if samples and seconds - samples[-1][0] > _LONGEST_GAP:
            samples.clear()
        samples.append((seconds, values))
        while len(samples) > 2 and seconds - samples[1][0] >= _WINDOW_SECONDS:
            samples.popleft()
        if len(samples) < 3 or seconds - samples[0][0] < _SHORTEST_SPAN:
            return None
        middle = sum(time for time, _ in samples) / len(samples)
        spread = sum((time - middle) ** 2 for time, _ in samples)
        return [
            sum((time - middle) * sample[axis] for time, sample in samples) / spread
            for axis in range(len(values))
        ]


class Motion:
    """A target's velocity relative to the camera, while it is seen without a break."""

    def __init__(self) -> None:
        self._rays = Slope()

    def velocity(
        self, seconds: float, ray: Vector, distance: float | None, range_rate: float
    ) -> Velocity | None:
        """`range_rate` is the distance's rate of change."""
        turn = self._rays.add(seconds, ray)
        if turn is None:
            return None
        (x, y, z), (dx, dy, dz) = ray, turn
        angular = (y * dz - z * dy, z * dx - x * dz, x * dy - y * dx)
        if distance is None:
            return Velocity(angular, None)
        # The fitted turn is a little behind the ray, so only its part across the ray is used.
        along = range_rate - distance * (x * dx + y * dy + z * dz)
        return Velocity(
            angular,
            (along * x + distance * dx, along * y + distance * dy, along * z + distance * dz),
        )
