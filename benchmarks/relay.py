"""The least that a node can do: answer each image with an empty array."""

from __future__ import annotations

from rclpy.node import Node
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from kcf_ros.ros.running import run


class Relay(Node):
    def __init__(self) -> None:
        super().__init__("relay")
        self._answers = self.create_publisher(Detection2DArray, "~/detections", 10)
        self.create_subscription(Image, "~/image", self._answer, 1)

    def _answer(self, image: Image) -> None:
        self._answers.publish(Detection2DArray(header=image.header))


def main() -> None:
    run(Relay)
