"""A word when an input's topic is silent, with the topics that it could have been."""

from __future__ import annotations

import math
import time
from collections.abc import Collection

from rclpy.node import Node

_FIRST_SECONDS, _NEXT_SECONDS = 3.0, 30.0


class Silence:
    def __init__(self) -> None:
        self.end(time.monotonic())

    def end(self, now: float) -> None:
        self._due = now + _FIRST_SECONDS

    def never_mention(self) -> None:
        self._due = math.inf

    def is_due(self, now: float) -> bool:
        """To be mentioned: soon after it begins, and then rarely."""
        due = now > self._due
        if due:
            self._due = now + _NEXT_SECONDS
        return due


def published_topics(node: Node, types: Collection[str]) -> list[str]:
    """Without any tracker's own outputs."""
    topics = dict(node.get_topic_names_and_types())
    trackers = [
        name.removesuffix("debug_image") for name in topics if name.endswith("/debug_image")
    ]
    outputs = tuple(name + end for name in trackers for end in ("debug_image", "detections"))
    return [
        topic
        for topic, offered in topics.items()
        if set(offered) & set(types)
        and not topic.startswith(outputs)
        and node.count_publishers(topic)
    ]
