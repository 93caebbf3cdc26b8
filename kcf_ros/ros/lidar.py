"""A laser scan as beams from the camera's view, however the lidar is mounted."""

from __future__ import annotations

from typing import Any

import numpy as np
from rclpy.qos import DurabilityPolicy, QoSProfile

from ..control.free_space import Beams
from ..control.settings import FollowSettings

STATIC_FRAMES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def beams(scan: Any) -> Beams:
    """Angles and ranges by REP 117: infinite where nothing is in range, and NaN where unknown."""
    ranges = np.array(scan.ranges, float)
    ranges[np.isneginf(ranges)] = scan.range_min
    ranges[(ranges < scan.range_min) | (ranges == 0)] = np.nan
    ranges[ranges > (scan.range_max or np.inf)] = np.inf
    return Beams(scan.angle_min + scan.angle_increment * np.arange(len(ranges)), ranges)


class Lidar:
    """Its mounting is read from the static transforms."""

    def __init__(self) -> None:
        self.problem = ""
        self._links: dict[str, tuple[str, np.ndarray]] = {}

    def hear(self, message: Any) -> None:
        for link in message.transforms:
            parent = link.header.frame_id.lstrip("/")
            self._links[link.child_frame_id.lstrip("/")] = parent, _matrix(link.transform)

    def read(self, scan: Any, settings: FollowSettings) -> Beams:
        frames = scan.header.frame_id.lstrip("/"), settings.base_frame.lstrip("/")
        (root, lidar), (base_root, base) = map(self._from_root, frames)
        mounting, self.problem = np.linalg.inv(base) @ lidar, ""
        if root != base_root:
            mounting, self.problem = (
                np.eye(4),
                (
                    f"/tf_static does not join the scan's frame '{frames[0]}' to base_frame "
                    f"'{frames[1]}', so the lidar is taken to face forwards"
                ),
            )
        angles, ranges, _ = beams(scan)
        ahead = -1 if settings.reverse_travel else 1
        x, y = ahead * mounting[:2, :2] @ (np.cos(angles), np.sin(angles))
        # A lidar often sees the base's own posts.
        places = mounting[0, 3] + 1j * mounting[1, 3] + ahead * (x + 1j * y) * ranges.clip(max=1e3)
        ranges[np.abs(places) < settings.base_width / 2] = np.inf
        return Beams(np.arctan2(y, x), ranges, ahead * float(mounting[1, 3]))

    def _from_root(self, frame: str) -> tuple[str, np.ndarray]:
        matrix = np.eye(4)
        for _ in self._links:  # A loop of frames must not hang the node.
            if frame in self._links:
                frame, link = self._links[frame]
                matrix = link @ matrix
        return frame, matrix


def _matrix(transform: Any) -> np.ndarray:
    q, shift, matrix = transform.rotation, transform.translation, np.eye(4)
    cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]])
    matrix[:3, :3] += 2 * (q.w * cross + cross @ cross)
    matrix[:3, 3] = shift.x, shift.y, shift.z
    return matrix
