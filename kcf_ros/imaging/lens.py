"""From a point in the image to a ray in the camera's optical frame."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

Vector = tuple[float, float, float]

_FISHEYES = ("equidistant", "fisheye", "kannala_brandt", "kannala_brandt4")
_PINHOLES = ("", "plumb_bob", "rational_polynomial", "radtan", "brown_conrady")
# OpenCV's thin-prism and tilted models, which have no names in ROS.
_PINHOLE_LENGTHS = (12, 14)
# A real lens is centred to a few percent of the sensor; rectifying a stereo pair moves it further.
_MOST_OFF_CENTRE, _MOST_OFF_CENTRE_RECTIFIED = 0.11, 0.3
# The focal length over the width, which is 0.2 for the widest fisheyes.
_SHORTEST_FOCAL = 0.05
_STEPS, _CLOSE_ENOUGH = 30, 1e-7
_OUT_OF_REACH = "the lens model does not reach this part of the image"


class Calibration(NamedTuple):
    """What a sensor_msgs/CameraInfo says, as a value that can be compared."""

    model: str
    d: tuple[float, ...]
    k: tuple[float, ...]
    p: tuple[float, ...]
    size: tuple[int, int]
    binning: tuple[int, int] = (1, 1)
    roi: tuple[int, int, int, int] = (0, 0, 0, 0)

    @classmethod
    def from_fov(cls, degrees: float, size: tuple[int, int]) -> Calibration:
        """A centred pinhole with square pixels and this horizontal field of view."""
        focal = size[0] / 2 / math.tan(math.radians(degrees) / 2)
        x, y = ((side - 1) / 2 for side in size)
        k = (focal, 0, x, 0, focal, y, 0, 0, 1)
        return cls("", (), k, (*k[:3], 0, *k[3:6], 0, *k[6:], 0), size)

    @classmethod
    def read(cls, info: Any) -> Calibration:
        return cls(
            info.distortion_model.strip().lower(),
            tuple(info.d),
            tuple(info.k.tolist()),
            tuple(info.p.tolist()),
            (info.width, info.height),
            (info.binning_x or 1, info.binning_y or 1),
            (info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height),
        )


class Lens:
    """For images of one size; ValueError with the cause if the calibration is of no use."""

    def __init__(self, calibration: Calibration, rectified: bool, size: tuple[int, int]) -> None:
        model, d, k, p, sensor, self._binning, roi = calibration
        matrix = (*p[:3], *p[5:7]) if rectified else (*k[:3], *k[4:6])
        self._fx, self._skew, self._cx, self._fy, self._cy = matrix
        self._fisheye = not rectified and model in _FISHEYES
        self._d = np.array([*(() if rectified else d), *[0.0] * 14][:14])
        self._distorts, self._offset = bool(self._d.any()), roi[:2]
        self.focal_length, self.size = self._fx / self._binning[0], size

        if not (self._fx > 0 and self._fy > 0 and math.isfinite(sum(matrix) + self._d.sum())):
            raise ValueError("the camera is not calibrated")
        if self._distorts and not (model in _FISHEYES + _PINHOLES or len(d) in _PINHOLE_LENGTHS):
            raise ValueError(f"the distortion model '{model}' is not supported")
        named = tuple((roi[2 + axis] or sensor[axis]) // self._binning[axis] for axis in (0, 1))
        if all(named) and named != size:
            raise ValueError("CameraInfo is for {} x {} images, not {} x {}".format(*named, *size))
        if not all(sensor):
            sensor = (size[0] * self._binning[0], size[1] * self._binning[1])
        self._check_plausible("P" if rectified else "K", *sensor)

    def ray(self, x: float, y: float) -> Vector:
        """The unit ray through a point measured from the image's corner."""
        # CameraInfo puts whole numbers at the centres of the full sensor's pixels.
        y = (self._offset[1] + y * self._binning[1] - 0.5 - self._cy) / self._fy
        x = (self._offset[0] + x * self._binning[0] - 0.5 - self._cx - self._skew * y) / self._fx
        if self._distorts and not self._fisheye:
            x, y = self._undistorted(x, y)
        radius = math.hypot(x, y)
        angle = self._fisheye_angle(radius) if self._fisheye else math.atan(radius)
        spread = math.sin(angle) / radius if radius else 0.0
        return x * spread, y * spread, math.cos(angle)

    def _check_plausible(self, name: str, width: int, height: int) -> None:
        if self._fx < _SHORTEST_FOCAL * width:
            raise ValueError(f"the camera is not calibrated: {name}'s focal length is {self._fx:g}")
        off_centre = max(abs(self._cx / width - 0.5), abs(self._cy / height - 0.5))
        if off_centre > (_MOST_OFF_CENTRE if name == "K" else _MOST_OFF_CENTRE_RECTIFIED):
            raise ValueError(
                f"{name} has its centre at ({self._cx:.0f}, {self._cy:.0f}), so it was made for "
                f"another resolution than {width} x {height}. A crop belongs in CameraInfo's roi"
            )

    def _undistorted(self, x: float, y: float) -> tuple[float, float]:
        """Newton's method on OpenCV's model: its own inverse misses by pixels on a wide lens."""
        goal, point, still, unit = np.array([x, y]), np.array([[x, y, 1.0]]), np.zeros(3), np.eye(3)
        for _ in range(_STEPS):
            projected, slopes = cv2.projectPoints(point, still, still, unit, self._d)
            miss_x, miss_y = (goal - projected.ravel()).tolist()
            (a, b), (c, d) = slopes[:, 3:5].tolist()
            determinant = a * d - b * c
            if not (determinant > 0 and a + d > 0):
                break  # Past the radius where the model folds back.
            point[0, 0] += (d * miss_x - b * miss_y) / determinant
            point[0, 1] += (a * miss_y - c * miss_x) / determinant
            # Each step squares the miss.
            if miss_x**2 + miss_y**2 < _CLOSE_ENOUGH / 10:
                return float(point[0, 0]), float(point[0, 1])
        raise ValueError(_OUT_OF_REACH)

    def _fisheye_angle(self, radius: float) -> float:
        """OpenCV's inverse stops at 90° from the axis, and such lenses see further."""
        k1, k2, k3, k4 = self._d[:4].tolist()
        angle = radius
        for _ in range(_STEPS):
            a2 = angle * angle
            miss = radius - angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4))))
            slope = 1 + a2 * (3 * k1 + a2 * (5 * k2 + a2 * (7 * k3 + a2 * 9 * k4)))
            if slope <= 0 or not 0 <= angle < math.pi:
                break
            angle += miss / slope
            if abs(miss) < _CLOSE_ENOUGH:
                return angle
        raise ValueError(_OUT_OF_REACH)
