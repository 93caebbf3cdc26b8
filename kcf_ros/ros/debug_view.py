"""The debug image, drawn on its own thread and only while someone looks."""

from __future__ import annotations

import math
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ..core.box import Box
from ..core.frame import Frame, frame_size
from ..draw import Mark, overlay
from ..engine.engine import Engine
from ..engine.report import Report
from ..engine.target import Phase
from ..engine.timing import RateLimit
from ..imaging.images import whole
from ..imaging.shrinking import halved
from .messages import image_message, jpeg_message
from .outputs import output

# 4K. Drawing and sending a picture takes several copies of it.
_MOST_PIXELS = 9_000_000


class DebugView:
    def __init__(self, node: Node, engine: Engine) -> None:
        # The camera's pixels to one of the picture's.
        self.zoom = 1
        self._engine = engine
        self._outputs = (
            (output(node, Image, "~/debug_image", 1), image_message),
            (output(node, CompressedImage, "~/debug_image/compressed", 1), jpeg_message),
        )
        self._rate_limit = RateLimit()
        self._worker = ThreadPoolExecutor(1)
        self._job: Future[None] | None = None

    def offer(self, report: Report, milliseconds: float) -> None:
        """Call with the report on the newest frame."""
        engine, held = self._engine, self._engine.history.frames[-1]
        watched = [pair for pair in self._outputs if pair[0].get_subscription_count()]
        if not watched or (self._job and not self._job.done()):
            return
        if not self._rate_limit.allows(held.arrival, engine.settings.debug_rate_hz):
            return
        if self._job:
            self._job.result()  # Raises what the worker raised.
        size, primary = frame_size(held.read()), engine.targets.primary
        self.zoom = 2 if math.prod(size) > _MOST_PIXELS else 1
        searched = primary and primary.phase is not Phase.LOST
        response = primary.track.tracker.response if primary and searched else None
        status = f"{'stopped' if engine.stopped else report.state}  {milliseconds:.1f} ms"
        if primary and primary.track.size != size:
            status += "  " + primary.track.why_unseen(size)
        drawing = (held.read(), self._marks(report, size), status, response)
        self._job = self._worker.submit(self._publish, watched, report.header, *drawing)

    def close(self) -> None:
        self._worker.shutdown()

    def _marks(self, report: Report, size: tuple[int, int]) -> list[Mark]:
        placed = {each.id: each.position.point for each in report.seen or [] if each.position}
        marks = []
        for target in self._engine.targets.placed.values():
            if target.phase is not Phase.LOST and target.track.size == size:
                box, score, visible = target.track.estimate
                shown = Box(*(value / self.zoom for value in box))
                primary = target is self._engine.targets.primary
                metres = math.hypot(*placed[target.id]) if target.id in placed else None
                reason = "" if visible else target.track.why_unseen(size)
                marks.append(Mark(shown, score, visible, target.id, primary, metres, reason))
        return marks

    def _publish(
        self,
        outputs: list[Any],
        header: Any,
        frame: Frame,
        marks: list[Mark],
        status: str,
        response: np.ndarray | None,
    ) -> None:
        pixels = halved(frame).pixels if self.zoom > 1 else whole(frame)
        picture = overlay(pixels, marks, status, response)
        for publisher, make_message in outputs:
            publisher.publish(make_message(header, picture))
