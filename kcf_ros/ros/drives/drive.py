"""What all drives share: a control law, its commands' publisher, and its subscriptions."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped
from rclpy.node import Node
from std_msgs.msg import Header

from ...control.clock import RobotClock
from ...control.settings import FollowSettings
from ..messages import nanoseconds
from ..running import let_last_messages_arrive

# Where kcf_brake hears a copy of each velocity. On the command's own topic others speak too.
ECHOES = {
    (TwistStamped, "kcf_follow/command"): "kcf_follow/echo/command",
    (TwistStamped, "cmd_vel"): "kcf_follow/echo/cmd_vel",
    (Twist, "cmd_vel"): "kcf_follow/echo/cmd_vel_unstamped",
}
# Seconds for which a stop is repeated. Silence then leaves the robot to a joystick or a planner.
_LINGER = 0.4


class Drive:
    """A control law, the publisher of its commands, and the subscriptions that it needs."""

    # The setting that chooses between the message types.
    type_setting = "drive"
    law: Any

    def __init__(self, node: Node, settings: FollowSettings, clock: Callable[[], float]) -> None:
        self._node, self._clock, self._robot_clock = node, clock, RobotClock()
        self._subscriptions: list[Any] = []
        self._publishers: list[Any] = []
        self._active_at = -math.inf
        self.paused = False
        self._connect(settings)

    def see(self, header: Header, pan: float, tilt: float) -> None:
        self._measured(self.law.see, header, pan, tilt)

    def send(self, now: float) -> None:
        raise NotImplementedError

    def problems(self, now: float) -> dict[str, str]:
        kind, topic = self._publishers[0].msg_type, self._publishers[0].topic_name
        ours = _type_name(kind)
        # DDS drops what has another type, and tells no one.
        for other in self._node.get_subscriptions_info_by_topic(topic):
            if other.topic_type != ours:
                text = f"{other.node_name} takes {other.topic_type} on {topic}, not {ours}"
                return {"command": f"{text}. Change the parameter {self.type_setting}"}
        if self.law.sees(now) and not self._publishers[0].get_subscription_count():
            kinds = (Twist, TwistStamped) if kind in (Twist, TwistStamped) else (kind,)
            others = self._topics(kinds, self._node.count_subscribers)
            return {
                "command": f"Nothing subscribes to {topic}. Topics that take commands: {others}"
            }
        return {}

    def faults(self, now: float) -> dict[str, str]:
        """Why the law has given up, or holds back."""
        return self.law.problems

    def close(self) -> None:
        let_last_messages_arrive()
        for publisher in self._publishers:
            self._node.destroy_publisher(publisher)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _connect(self, settings: FollowSettings) -> None:
        raise NotImplementedError

    def _listen(self, kind: type, topic: str, callback: Any, qos: Any) -> Any:
        self._subscriptions.append(self._node.create_subscription(kind, topic, callback, qos))
        return self._subscriptions[-1]

    def _advertise(self, kind: type, *topics: str) -> None:
        self._publishers = [self._node.create_publisher(kind, topic, 1) for topic in topics]

    def _publish(self, message: Any) -> None:
        for publisher in self._publishers:
            publisher.publish(message)

    def _measured(self, take: Callable[..., None], header: Header, *values: float) -> None:
        if not self.paused:
            now = self._clock()
            take(now, *values, nanoseconds(header.stamp), self._age(now, header))

    def _feedback_age(self, now: float, header: Header) -> float:
        return self._robot_clock.hear(now, nanoseconds(header.stamp) / 1e9, self._own_time())

    def _age(self, now: float, header: Header) -> float | None:
        return self._robot_clock.age(now, nanoseconds(header.stamp) / 1e9, self._own_time())

    def _own_time(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _is_sending(self, now: float, active: bool) -> bool:
        if active:
            self._active_at = now
        return now - self._active_at < _LINGER

    def _topics(self, kinds: tuple[type, ...], count: Callable[[str], int]) -> str:
        names = set(map(_type_name, kinds))
        topics = self._node.get_topic_names_and_types()
        found = [topic for topic, types in topics if names.intersection(types) and count(topic)]
        return ", ".join(topic for topic in found if "kcf_" not in topic) or "none"


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
