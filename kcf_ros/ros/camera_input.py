"""The image topic: its messages as the engine takes them, and a word when nothing comes."""

from __future__ import annotations

import time
from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from ..engine import inputs
from ..imaging.compressed import read_compressed
from ..imaging.images import read_image
from ..imaging.levels import Levels
from .messages import nanoseconds
from .subscription import MatchingSubscription

_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}
_FIRST_COMPLAINT_SECONDS = 3.0
_NEXT_COMPLAINT_SECONDS = 30.0


class CameraInput:
    """`on_image` gets each image, not yet decoded, and when it arrived."""

    def __init__(
        self, node: Node, topic: str, on_image: Callable[[inputs.Image, float], None]
    ) -> None:
        self._node, self._on_image = node, on_image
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
            self._node.get_logger().warning(self._silence(self._subscription))

    def _take(self, message: Any) -> None:
        arrival = time.monotonic()
        self._complain_at = arrival + _FIRST_COMPLAINT_SECONDS
        header, compressed = message.header, isinstance(message, CompressedImage)
        read = partial(read_compressed if compressed else read_image, message, self._levels)
        image = inputs.Image(nanoseconds(header.stamp), message.data, read, header, compressed)
        self._on_image(image, arrival)

    def _silence(self, awaited: MatchingSubscription) -> str:
        existing = [
            topic
            for topic, types in self._node.get_topic_names_and_types()
            if _IMAGE_TYPES.intersection(types)
            and self._node.count_publishers(topic)
            and "/debug_image" not in topic
        ]
        others = f"Image topics that exist: {', '.join(existing) or 'none'}"
        return f"No images on {awaited.topic}. {awaited.wrong_type or others}"
