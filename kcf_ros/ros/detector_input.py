"""The detector's topic: its messages as the engine takes them, and a word when nothing comes."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from vision_msgs.msg import Detection2DArray

from ..engine.inputs import Detections
from ..engine.messages import DETECTOR_TYPES, detections_command
from .silence import Silence, published_topics
from .subscription import MatchingSubscription

_TOPIC = "detector/detections"


class DetectorInput:
    def __init__(self, node: Node, obey: Callable[[Detections], None]) -> None:
        self._node, self._obey = node, obey
        topic = node.resolve_topic_name(_TOPIC)
        self._is_named = topic != node.resolve_topic_name(_TOPIC, only_expand=True)
        self._silence, self._heard = Silence(), False
        self.subscription = MatchingSubscription(
            node, Detection2DArray, topic, self._take, other_types=DETECTOR_TYPES
        )

    def watch(self, now: float) -> None:
        """Call a few times a second."""
        topic = self.subscription.topic
        if not self._silence.is_due(now) or self.subscription.wrong_type:
            return
        # Some detectors send nothing while they find nothing.
        if self._heard and self._node.count_publishers(topic):
            return
        existing = published_topics(self._node, self.subscription.types)
        expected = self._is_named or self._heard
        if expected or existing:
            self._node.get_logger().warning(
                f"No detections on {topic}. "
                f"Detection topics that exist: {', '.join(existing) or 'none'}"
            )
        if existing and not expected:
            self._silence.never_mention()  # That detector may be meant for another node.

    def _take(self, message: Any) -> None:
        self._heard = True
        self._silence.end(time.monotonic())
        self._obey(detections_command(message))
