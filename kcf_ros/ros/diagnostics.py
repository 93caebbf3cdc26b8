"""The node's health, on /diagnostics."""

from __future__ import annotations

import time
from collections import deque

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from .outputs import output
from .targets import Targets

_LEVELS = {
    "idle": DiagnosticStatus.OK,
    "tracking": DiagnosticStatus.OK,
    "searching": DiagnosticStatus.WARN,
    "lost": DiagnosticStatus.WARN,
    "no_input": DiagnosticStatus.ERROR,
}


class Diagnostics:
    def __init__(self, node: Node, targets: Targets) -> None:
        self._node, self._targets = node, targets
        self._publisher = output(node, DiagnosticArray, "/diagnostics")
        self._since = time.monotonic()
        self._received = self._processed = self._skipped = self._missed = 0
        self._milliseconds: deque[float] = deque(maxlen=300)
        self._gaps: deque[int] = deque(maxlen=30)
        self._stamp = 0

    def count_frame(self, stamp: int, milliseconds: float | None) -> None:
        """None stands for a frame that `max_rate_hz` skipped."""
        self._received += 1
        if milliseconds is None:
            self._skipped += 1
        else:
            self._processed += 1
            self._milliseconds.append(milliseconds)
        self._count_missed(stamp)

    def _count_missed(self, stamp: int) -> None:
        """DDS does not say what it overwrote, so count the gaps between stamps."""
        gap, self._stamp = stamp - self._stamp, stamp
        if 0 < gap < self._targets.settings.input_timeout * 1e9:
            self._gaps.append(gap)
            period = sorted(self._gaps)[len(self._gaps) // 4]
            self._missed += max(int(gap / period - 0.75), 0)

    def publish(self, state: str, broken: int) -> None:
        now = time.monotonic()
        seconds, self._since = now - self._since, now
        p50, p99 = np.percentile(self._milliseconds or [0.0], (50, 99))
        primary = self._targets.primary
        values = {
            "state": state,
            "score": f"{primary.track.estimate.score if primary else 0:.2f}",
            "input_rate_hz": f"{self._received / seconds:.1f}",
            "output_rate_hz": f"{self._processed / seconds:.1f}",
            "dropped_frames": str(self._skipped + self._missed + broken),
            "broken_frames": str(broken),
            "processing_ms_p50": f"{p50:.2f}",
            "processing_ms_p99": f"{p99:.2f}",
        }
        for target in self._targets.current.values():
            box, score, _ = target.track.estimate
            values[f"target {target.id}"] = f"{target.state}, score {score:.2f}, {box}"
        self._received = self._processed = 0
        status = DiagnosticStatus(
            level=_LEVELS[state],
            name=self._node.get_fully_qualified_name(),
            message=state,
            values=[KeyValue(key=key, value=value) for key, value in values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self._node.get_clock().now().to_msg()
        self._publisher.publish(message)
