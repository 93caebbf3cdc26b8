"""The image topic: good frames out, broken ones counted, and a word when nothing comes."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ..core.frame import Frame
from ..imaging.compressed import read_compressed
from ..imaging.images import read_image
from ..imaging.levels import Levels
from .subscription import MatchingSubscription

_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_FIRST_COMPLAINT_SECONDS = 3.0
_NEXT_COMPLAINT_SECONDS = 30.0

# The message, its frame, a way to get that frame again, and when it arrived.
FrameCallback = Callable[[Any, Frame, Callable[[], Frame], float], None]


class CameraInput:
    def __init__(self, node: Node, topic: str, on_frame: FrameCallback) -> None:
        self.broken = 0
        self._node, self._on_frame = node, on_frame
        self._base_topic = node.resolve_topic_name(topic)
        self._levels = Levels()
        self._choice: tuple[str, str] | None = None
        self._subscription: MatchingSubscription | None = None
        self._complain_at = time.monotonic() + _FIRST_COMPLAINT_SECONDS

    def watch(self, transport: str, reliability: str) -> None:
        """Call a few times a second."""
        if self._subscription is None or self._choice != (transport, reliability):
            if self._subscription:
                self._subscription.close()
            self._choice = (transport, reliability)
            kind, topic = Image, self._base_topic
            if transport == "compressed":
                kind, topic = CompressedImage, topic.removesuffix("/compressed") + "/compressed"
            self._subscription = MatchingSubscription(
                self._node, kind, topic, self._take, reliability
            )
        self._subscription.match()
        if time.monotonic() > self._complain_at:
            self._complain_at = time.monotonic() + _NEXT_COMPLAINT_SECONDS
            self._node.get_logger().warning(self._silence(self._subscription.topic))

    def _take(self, message: Any) -> None:
        arrival = time.monotonic()
        self._complain_at = arrival + _FIRST_COMPLAINT_SECONDS
        raw = isinstance(message, Image)
        read = partial(read_image if raw else read_compressed, message, self._levels)
        try:
            frame = read()
        except ValueError as error:
            self.broken += 1
            self._node.get_logger().warning(
                f"Dropped a broken frame ({self.broken} so far): {error}", throttle_duration_sec=5
            )
            return
        self._on_frame(message, frame, (lambda: frame) if raw else read, arrival)

    def _silence(self, awaited: str) -> str:
        existing = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if _IMAGE_TYPES.intersection(types)
            and self._node.count_publishers(topic)
            and "/debug_image" not in topic
        ]
        return f"No images on {awaited}. Image topics that exist: {', '.join(existing) or 'none'}"
