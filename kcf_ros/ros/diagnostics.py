"""The node's health, on /diagnostics."""

from __future__ import annotations

import time
from collections import Counter, deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..engine.log import printable
from ..engine.report import Status
from .outputs import is_read, output

_LEVELS = {
    "idle": DiagnosticStatus.OK,
    "tracking": DiagnosticStatus.OK,
    "searching": DiagnosticStatus.WARN,
    "lost": DiagnosticStatus.WARN,
    "no_input": DiagnosticStatus.ERROR,
}


class Diagnostics:
    def __init__(self, node: Node) -> None:
        # From the arrival of each of the latest frames to the end of its publication.
        self.milliseconds: deque[float] = deque(maxlen=300)
        self._node = node
        self._publisher = output(node, DiagnosticArray, "/diagnostics")
        self._since, self._counts = time.monotonic(), Counter[str]()

    def publish(self, tracker: Status) -> None:
        now, counts, problems = time.monotonic(), tracker.counts, tracker.problems
        seconds, new = now - self._since, counts - self._counts
        self._since, self._counts = now, counts.copy()
        if not is_read(self._publisher):
            return
        p50, p99 = np.percentile(self.milliseconds or [0.0], (50, 99))
        score = next((each.estimate.score for each in tracker.targets if each.primary), 0)
        values = {
            "state": tracker.state,
            "stopped": str(tracker.stopped).lower(),
            "score": f"{score:.2f}",
            "input_rate_hz": f"{(new['answered'] + new['skipped']) / seconds:.1f}",
            "output_rate_hz": f"{new['answered'] / seconds:.1f}",
            "dropped_frames": str(counts.total() - counts["answered"]),
            "broken_frames": str(counts["broken"]),
            "processing_ms_p50": f"{p50:.2f}",
            "processing_ms_p99": f"{p99:.2f}",
            **problems,
        }
        for target in tracker.targets:
            box, score, _ = target.estimate
            who = f"chosen by {target.chosen_by}"
            values[f"target {printable(target.id)}"] = (
                f"{target.phase}, score {score:.2f}, {box}, {who}"
            )
        status = DiagnosticStatus(
            level=max(
                _LEVELS[tracker.state], DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
            ),
            name=self._node.get_fully_qualified_name(),
            message=tracker.state,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
