"""The node's health, on /diagnostics."""

from __future__ import annotations

import time
from collections import Counter, deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from ..engine.engine import Engine
from .outputs import output

_LEVELS = {
    "idle": DiagnosticStatus.OK,
    "tracking": DiagnosticStatus.OK,
    "searching": DiagnosticStatus.WARN,
    "lost": DiagnosticStatus.WARN,
    "no_input": DiagnosticStatus.ERROR,
}


class Diagnostics:
    def __init__(self, node: Node, engine: Engine) -> None:
        # From the arrival of each of the latest frames to the end of its publication.
        self.milliseconds: deque[float] = deque(maxlen=300)
        self._node, self._engine = node, engine
        self._publisher = output(node, DiagnosticArray, "/diagnostics")
        self._since, self._counts = time.monotonic(), Counter[str]()

    def publish(self) -> None:
        engine, now = self._engine, time.monotonic()
        counts, problems = engine.counts, engine.log.problems
        seconds, new = now - self._since, counts - self._counts
        self._since, self._counts = now, counts.copy()
        p50, p99 = np.percentile(self.milliseconds or [0.0], (50, 99))
        primary = engine.targets.primary
        values = {
            "state": engine.state,
            "stopped": str(engine.stopped).lower(),
            "score": f"{primary.track.estimate.score if primary else 0:.2f}",
            "input_rate_hz": f"{(new['answered'] + new['skipped']) / seconds:.1f}",
            "output_rate_hz": f"{new['answered'] / seconds:.1f}",
            "dropped_frames": str(counts.total() - counts["answered"] + engine.camera_clock.missed),
            "broken_frames": str(counts["broken"]),
            "processing_ms_p50": f"{p50:.2f}",
            "processing_ms_p99": f"{p99:.2f}",
            **problems,
        }
        for target in engine.targets.placed.values():
            box, score, _ = target.track.estimate
            who = f"chosen by {target.chosen_by.value}"
            values[f"target {target.id}"] = f"{target.phase.value}, score {score:.2f}, {box}, {who}"
        status = DiagnosticStatus(
            level=max(
                _LEVELS[engine.state], DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
            ),
            name=self._node.get_fully_qualified_name(),
            message=engine.state,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
