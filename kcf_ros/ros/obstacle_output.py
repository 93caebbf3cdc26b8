"""`~/obstacles`: a scan of each depth image, made when no position waits for it."""

from __future__ import annotations

import time
from typing import Any, NamedTuple

from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from ..engine.engine import Engine
from ..engine.messages import nanoseconds
from ..imaging.depth import DepthImage
from .messages import scan_message
from .outputs import is_read, output


class _Unscanned(NamedTuple):
    stamp: Any
    depth: DepthImage


class ObstacleOutput:
    def __init__(self, node: Node, engine: Engine) -> None:
        self._engine = engine
        self._publisher = output(node, LaserScan, "~/obstacles")
        self._unscanned: _Unscanned | None = None

    def offer(self, stamp: Any, depth: DepthImage) -> None:
        """Depth that has come before its image waits for a `flush`, as that image is due."""
        self.flush()
        if not is_read(self._publisher):
            self._engine.log.solved("obstacles")
            return
        self._unscanned, newest = _Unscanned(stamp, depth), self._engine.history.newest
        if newest and newest.stamp >= nanoseconds(stamp):
            self.flush()

    def flush(self) -> None:
        waiting, self._unscanned = self._unscanned, None
        if waiting and (scan := self._engine.obstacles(waiting.depth, time.monotonic())):
            camera = self._engine.settings.optical_frame or waiting.depth.frame_id or "camera"
            header = Header(stamp=waiting.stamp, frame_id=f"{camera}_level")
            self._publisher.publish(scan_message(header, scan))
