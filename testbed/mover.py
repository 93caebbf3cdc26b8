"""A camera node whose target goes to and fro, and whose stamps tell where it is."""

from __future__ import annotations

import itertools
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from kcf_ros import Box
from kcf_ros.ros.messages import image_message, jpeg_message, nanoseconds
from kcf_ros.ros.running import every, run

from .driven import header_at
from .stage import Stage


def place_at(header: Any) -> Box:
    index = (nanoseconds(header.stamp) - nanoseconds(header_at(0).stamp)) // 40_000_000
    return Box(20 + 2 * abs(index % 220 - 110), 90, 48, 40)


class Mover(Node):
    def __init__(self) -> None:
        super().__init__("mover")
        self._stage, self._headers = Stage(), map(header_at, itertools.count())
        compressed = self.declare_parameter("image_transport", "raw").value == "compressed"
        kind, topic = (CompressedImage, "image/compressed") if compressed else (Image, "image")
        self._camera = self.create_publisher(kind, topic, 10)
        self._message = jpeg_message if compressed else image_message
        every(self, 0.04, self._send)

    def _send(self) -> None:
        header = next(self._headers)
        self._camera.publish(self._message(header, self._stage.frame(place_at(header))))


def main() -> None:
    run(Mover)
