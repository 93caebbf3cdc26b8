"""kcf_brake: send zeros when the follower falls silent in the middle of a motion.

It is a process of its own, already connected, since some bases keep their last velocity for ever.
"""

from __future__ import annotations

import math
import time
from functools import partial
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time

from ..drives.drive import ECHOES
from ..messages import nanoseconds
from ..running import every, let_last_messages_arrive, run

_SILENCE, _BRAKING = 0.25, 2.0  # seconds


class BrakeNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_brake")
        self._output: tuple[type, str] | None = None
        self._publisher: Any = None
        # The follower's last command, if that was no stop, and when it came.
        self._motion: Any = None
        self._heard_at = -math.inf
        self._braking = False
        for output, echo in ECHOES.items():
            hear = partial(self._on_command, output)
            self.create_subscription(output[0], echo, hear, qos_profile_sensor_data)
        every(self, 0.02, self._watch)

    def destroy_node(self) -> None:
        if self._motion:
            self._send_zero()
            let_last_messages_arrive()
        super().destroy_node()

    def _on_command(self, output: tuple[type, str], command: Any) -> None:
        if output != self._output:
            if self._publisher:
                self.destroy_publisher(self._publisher)
            self._output, self._publisher = output, self.create_publisher(*output, 1)
        moving = getattr(command, "twist", command) != Twist()
        self._motion, self._heard_at = command if moving else None, time.monotonic()
        self._braking = False

    def _watch(self) -> None:
        if not self._motion or time.monotonic() - self._heard_at < _SILENCE:
            return
        self._send_zero()
        if not self._braking:
            self._braking = True
            self.get_logger().error(
                f"The follower fell silent while moving: stopping {self._publisher.topic_name}"
            )
        if time.monotonic() - self._heard_at > _SILENCE + _BRAKING:
            self._motion = None

    def _send_zero(self) -> None:
        zero = self._publisher.msg_type()
        if isinstance(zero, TwistStamped):
            # The follower's stamps are on the robot's clock, which may not be ours.
            zero.header.frame_id = self._motion.header.frame_id
            if stamp := nanoseconds(self._motion.header.stamp):
                waited = round((time.monotonic() - self._heard_at) * 1e9)
                zero.header.stamp = Time(nanoseconds=stamp + waited).to_msg()
        self._publisher.publish(zero)


def main() -> None:
    run(BrakeNode)
