"""The debug image, drawn on its own thread and only while someone looks."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ..core.frame import Frame
from ..draw import Mark, overlay
from ..imaging.images import whole
from .messages import image_message, jpeg_message
from .outputs import output
from .pace import Pace
from .targets import Targets


class DebugView:
    def __init__(self, node: Node, targets: Targets) -> None:
        self._targets = targets
        self._outputs = (
            (output(node, Image, "~/debug_image", 1), image_message),
            (output(node, CompressedImage, "~/debug_image/compressed", 1), jpeg_message),
        )
        self._pace = Pace()
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None

    def offer(self, header: Any, frame: Frame, now: float, status: str) -> None:
        watched = [pair for pair in self._outputs if pair[0].get_subscription_count()]
        busy = self._job is not None and not self._job.done()
        if not watched or busy or not self._pace.allows(now, self._targets.settings.debug_rate_hz):
            return
        if self._job:
            self._job.result()  # Raises what the worker raised.
        marks = [
            Mark(*target.track.estimate, target.id)
            for target in self._targets.current.values()
            if not target.lost and target.track.size == frame.shape[1::-1]
        ]
        primary = self._targets.primary
        response = primary.track.tracker.response if primary and not primary.lost else None
        self._job = self._worker.submit(_publish, watched, header, frame, marks, status, response)

    def close(self) -> None:
        self._worker.shutdown()


def _publish(
    outputs: list[Any],
    header: Any,
    frame: Frame,
    marks: list[Mark],
    status: str,
    response: np.ndarray | None,
) -> None:
    picture = overlay(whole(frame), marks, status, response)
    for publisher, make_message in outputs:
        publisher.publish(make_message(header, picture))
