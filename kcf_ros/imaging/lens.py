"""From a point in the image to a ray in the camera's optical frame."""

from __future__ import annotations

import math
from typing import Any

Vector = tuple[float, float, float]

_MODELS = ("plumb_bob", "rational_polynomial", "equidistant")


class Lens:
    """A sensor_msgs/CameraInfo's model; ValueError with the cause if it is of no use."""

    def __init__(self, info: Any, rectified: bool) -> None:
        matrix = info.p[[0, 1, 2, 5, 6]] if rectified else info.k[[0, 1, 2, 4, 5]]
        self._fx, self._skew, self._cx, self._fy, self._cy = matrix.tolist()
        self._d = ([] if rectified else list(info.d)) + [0.0] * 8
        self._fisheye = not rectified and info.distortion_model == "equidistant"
        if not (self._fx > 0 and self._fy > 0 and math.isfinite(sum(matrix) + sum(self._d))):
            raise ValueError("the camera is not calibrated")
        if any(self._d) and (info.distortion_model not in _MODELS or any(self._d[8:])):
            raise ValueError(f"the distortion model '{info.distortion_model}' is not supported")
        self._binning = (info.binning_x or 1, info.binning_y or 1)
        self._offset = (info.roi.x_offset, info.roi.y_offset)
        self._size = (
            (info.roi.width or info.width) // self._binning[0],
            (info.roi.height or info.height) // self._binning[1],
        )

    def ray(self, point: tuple[float, float], image_size: tuple[int, int]) -> Vector:
        """The unit ray through a point measured from the image's corner."""
        if all(self._size) and self._size != image_size:
            raise ValueError(
                "CameraInfo is for {} x {} images, not {} x {}".format(*self._size, *image_size)
            )
        # CameraInfo puts whole numbers at the centres of the full sensor's pixels.
        u = self._offset[0] + point[0] * self._binning[0] - 0.5
        v = self._offset[1] + point[1] * self._binning[1] - 0.5
        y = (v - self._cy) / self._fy
        x, y = self._undistorted((u - self._cx - self._skew * y) / self._fx, y)
        radius = math.hypot(x, y)
        angle = radius if self._fisheye else math.atan(radius)
        spread = math.sin(angle) / radius if radius else 0.0
        return x * spread, y * spread, math.cos(angle)

    def _distorted(self, x: float, y: float) -> tuple[float, float]:
        """For a fisheye, the length of (x, y) is the angle from the axis, not its tangent."""
        d, r2 = self._d, x * x + y * y
        if self._fisheye:
            gain = 1 + r2 * (d[0] + r2 * (d[1] + r2 * (d[2] + r2 * d[3])))
            return x * gain, y * gain
        gain = (1 + r2 * (d[0] + r2 * (d[1] + r2 * d[4]))) / (
            1 + r2 * (d[5] + r2 * (d[6] + r2 * d[7]))
        )
        return (
            x * gain + 2 * d[2] * x * y + d[3] * (r2 + 2 * x * x),
            y * gain + 2 * d[3] * x * y + d[2] * (r2 + 2 * y * y),
        )

    def _undistorted(self, goal_x: float, goal_y: float) -> tuple[float, float]:
        """Newton's method: OpenCV's few fixed-point steps miss by pixels on a wide lens."""
        x, y, h = goal_x, goal_y, 1e-6
        for _ in range(30):
            at_x, at_y = self._distorted(x, y)
            miss_x, miss_y = goal_x - at_x, goal_y - at_y
            if math.hypot(miss_x, miss_y) < 1e-9:
                return x, y
            right, down = self._distorted(x + h, y), self._distorted(x, y + h)
            a, b = (right[0] - at_x) / h, (down[0] - at_x) / h
            c, d = (right[1] - at_y) / h, (down[1] - at_y) / h
            determinant = a * d - b * c
            if not (determinant > 0 and a + d > 0):
                break  # Past the radius where the model folds back.
            x += (d * miss_x - b * miss_y) / determinant
            y += (a * miss_y - c * miss_x) / determinant
        raise ValueError("the lens model does not reach this part of the image")
