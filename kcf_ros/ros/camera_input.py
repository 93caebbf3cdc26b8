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
from .silence import Silence, published_topics
from .subscription import MatchingSubscription

_IMAGE_TYPES = {"sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"}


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
        self._silence = Silence()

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
        if self._silence.is_due(time.monotonic()):
            self._node.get_logger().warning(self._complaint(self._subscription))

    def _take(self, message: Any) -> None:
        arrival = time.monotonic()
        self._silence.end(arrival)
        header, compressed = message.header, isinstance(message, CompressedImage)
        read = partial(read_compressed if compressed else read_image, message, self._levels)
        image = inputs.Image(nanoseconds(header.stamp), message.data, read, header, compressed)
        self._on_image(image, arrival)

    def _complaint(self, awaited: MatchingSubscription) -> str:
        existing = published_topics(self._node, _IMAGE_TYPES)
        others = f"Image topics that exist: {', '.join(existing) or 'none'}"
        return f"No images on {awaited.topic}. {awaited.wrong_type or others}"
