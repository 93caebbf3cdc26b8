"""The debug image, drawn on its own thread and only while someone looks."""

from __future__ import annotations

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ..core.box import Box
from ..core.frame import Frame, frame_size
from ..draw import Mark, overlay
from ..engine.report import Report, Status
from ..engine.timing import RateLimit
from ..imaging.images import whole
from ..imaging.shrinking import halved
from .messages import image_message, jpeg_message
from .outputs import output

# 4K. Drawing and sending a picture takes several copies of it.
_MOST_PIXELS = 9_000_000


class DebugView:
    def __init__(self, node: Node, status: Callable[[], Status]) -> None:
        # The camera's pixels to one of the picture's.
        self.zoom = 1
        self._status = status
        self._outputs = (
            (output(node, Image, "~/debug_image", 1), image_message),
            (output(node, CompressedImage, "~/debug_image/compressed", 1), jpeg_message),
        )
        self._rate_limit = RateLimit()
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None

    def offer(self, report: Report, milliseconds: float, now: float, rate_hz: float) -> None:
        """Call with the report on the newest frame."""
        watched = [pair for pair in self._outputs if pair[0].get_subscription_count()]
        if not watched or (self._job and not self._job.done()):
            return
        if not self._rate_limit.allows(now, rate_hz):
            return
        if self._job:
            self._job.result()  # Raises what the worker raised.
        status = self._status()
        assert status.frame is not None
        self.zoom = 2 if math.prod(frame_size(status.frame)) > _MOST_PIXELS else 1
        banner = f"{'stopped' if status.stopped else report.state}  {milliseconds:.1f} ms"
        for target in status.targets:
            if target.primary and not target.on_frame:
                banner += "  " + target.why_unseen
        boxes = [(self._shown(each.box), bool(each.id)) for each in status.detector_boxes]
        drawing = status.frame, self._marks(report, status), banner, status.response, boxes
        self._job = self._worker.submit(self._publish, watched, report.header, *drawing)

    def close(self) -> None:
        self._worker.shutdown()

    def _shown(self, box: Box) -> Box:
        return Box(*(value / self.zoom for value in box))

    def _marks(self, report: Report, status: Status) -> list[Mark]:
        placed = {each.id: each.position.point for each in report.seen or [] if each.position}
        marks = []
        for id, phase, _, primary, estimate, on_frame, why_unseen in status.targets:
            if phase != "lost" and on_frame:
                box, score, visible = estimate
                metres = math.hypot(*placed[id]) if id in placed else None
                reason = "" if visible else why_unseen
                mark = Mark(box, score, visible, id, primary, metres, reason, estimate.pose)
                marks.append(mark.zoomed(1 / self.zoom))
        return marks

    def _publish(
        self,
        outputs: list[Any],
        header: Any,
        frame: Frame,
        marks: list[Mark],
        status: str,
        response: np.ndarray | None,
        detector_boxes: list[tuple[Box, bool]],
    ) -> None:
        pixels = halved(frame).pixels if self.zoom > 1 else whole(frame)
        picture = overlay(pixels, marks, status, response, detector_boxes)
        for publisher, make_message in outputs:
            publisher.publish(make_message(header, picture))
