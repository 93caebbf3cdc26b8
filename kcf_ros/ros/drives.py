"""The follower's commands as each kind of robot takes them."""

from __future__ import annotations

import math
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ..control.follower import HELD, Follower
from ..control.joint import HORIZON, Joint, joint_limits
from ..control.pace import Pace
from .messages import nanoseconds
from .running import LATCHED

# Seconds for which a stop is repeated. Silence then leaves the robot to a joystick or a planner.
_LINGER = 0.4


class Drive:
    """A publisher of commands, and the subscriptions that it needs."""

    # The setting that chooses between the message types.
    type_setting = "drive"

    def __init__(self, node: Node, follower: Follower, clock: Any) -> None:
        self._node, self._follower, self._clock = node, follower, clock
        self._subscriptions: list[Any] = []
        self._active_at = -math.inf
        self._publisher = self._connect()

    def send(self, now: float) -> None:
        raise NotImplementedError

    def problems(self, now: float) -> dict[str, str]:
        kind, topic = self._publisher.msg_type, self._publisher.topic_name
        ours = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        # DDS drops what has another type, and tells no one.
        for other in self._node.get_subscriptions_info_by_topic(topic):
            if other.topic_type != ours:
                text = f"{other.node_name} takes {other.topic_type} on {topic}, not {ours}"
                return {"command": f"{text}. Change the parameter {self.type_setting}"}
        if self._follower.sees(now) and not self._publisher.get_subscription_count():
            return {"command": f"Nothing subscribes to {topic}"}
        return {}

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _connect(self) -> Any:
        raise NotImplementedError

    def _listen(self, kind: type, topic: str, callback: Any, qos: Any) -> None:
        self._subscriptions.append(self._node.create_subscription(kind, topic, callback, qos))

    def _is_active(self, now: float) -> bool:
        if self._follower.sees(now):
            self._active_at = now
        return now - self._active_at < _LINGER

    def _stamped(self, twist: Twist, frame_id: str) -> TwistStamped:
        header = Header(stamp=self._node.get_clock().now().to_msg(), frame_id=frame_id)
        return TwistStamped(header=header, twist=twist)


class RatesDrive(Drive):
    def _connect(self) -> Any:
        return self._node.create_publisher(TwistStamped, "~/command", 1)

    def send(self, now: float) -> None:
        twist = Twist()
        twist.angular.z, twist.angular.y = self._follower.command(now)
        self._publisher.publish(self._stamped(twist, self._follower.settings.frame_id))


class BaseDrive(Drive):
    type_setting = "stamped"

    def _connect(self) -> Any:
        self._pace = Pace()
        self._listen(PointStamped, "kcf_tracker/position", self._on_position, 1)
        kind = TwistStamped if self._follower.settings.stamped else Twist
        return self._node.create_publisher(kind, "cmd_vel", 1)

    def send(self, now: float) -> None:
        settings, twist = self._follower.settings, Twist()
        twist.linear.x, twist.angular.z = self._pace.drive(now, self._follower)
        if self._is_active(now):
            stamped = self._publisher.msg_type is TwistStamped
            self._publisher.publish(self._stamped(twist, settings.base_frame) if stamped else twist)

    def problems(self, now: float) -> dict[str, str]:
        found = super().problems(now)
        if self._follower.sees(now) and not self._pace.sees(now, self._follower.settings):
            found["range"] = "No range, so it only turns. The tracker needs depth or target_height"
        elif self._follower.sees(now) and self._pace.blocked:
            found["range"] = (
                "The base is stopped until the range changes: driving has no effect. "
                "It is blocked, or the camera repeats one picture"
            )
        return found

    def _on_position(self, message: PointStamped) -> None:
        # Along the floor, since a low camera is far below the middle of a near target.
        metres = math.hypot(message.point.x, message.point.z)
        self._pace.see(self._clock(), metres, nanoseconds(message.header.stamp))


class JointsDrive(Drive):
    type_setting = "controller"

    def _connect(self) -> Any:
        settings = self._follower.settings
        self._names = {"pan": settings.pan_joint, "tilt": settings.tilt_joint}
        self._joints = {name: Joint() for name in self._names.values() if name}
        self._limits: dict[str, tuple[float, float]] = {}
        self._listen(JointState, "joint_states", self._on_joints, qos_profile_sensor_data)
        self._listen(String, "robot_description", self._on_description, LATCHED)
        if settings.controller == "position":
            return self._node.create_publisher(Float64MultiArray, "head_controller/commands", 1)
        return self._node.create_publisher(JointTrajectory, "head_controller/joint_trajectory", 1)

    def send(self, now: float) -> None:
        if not self._is_active(now) or self._unknown(now):
            self._follower.command(now, [HELD, HELD])
            return
        rates = self._follower.command(now, [self._advance(now, axis) for axis in self._names])
        by_name = dict(zip(self._names.values(), rates, strict=True))
        ends = [joint.turn(by_name[name]) for name, joint in self._joints.items()]
        goals = [joint.goal for joint in self._joints.values()]
        if self._publisher.msg_type is Float64MultiArray:
            self._publisher.publish(Float64MultiArray(data=goals))
            return
        # A controller starts each trajectory from where the joint is, so with the end alone it
        # would fall further behind on every one.
        end = Duration(nanosec=round(HORIZON * 1e9))
        points = [
            JointTrajectoryPoint(positions=goals),
            JointTrajectoryPoint(positions=ends, time_from_start=end),
        ]
        self._publisher.publish(JointTrajectory(joint_names=list(self._joints), points=points))

    def problems(self, now: float) -> dict[str, str]:
        found = super().problems(now)
        if self._follower.sees(now) and (unknown := self._unknown(now)):
            topic = self._subscriptions[0].topic_name
            found["joints"] = f"{topic} lacks {unknown}. Check pan_joint and tilt_joint"
        return found

    def _unknown(self, now: float) -> str:
        return " and ".join(repr(name) for name, j in self._joints.items() if not j.is_known(now))

    def _advance(self, now: float, axis: str) -> tuple[float, float]:
        settings, name = self._follower.settings, self._names[axis]
        if not name:
            return HELD
        if axis in self._follower.problems:
            self._joints[name].relax()
        low, high = self._limits.get(name, (-math.inf, math.inf))
        low = max(low, getattr(settings, f"{axis}_min"))
        return self._joints[name].advance(now, low, min(high, getattr(settings, f"{axis}_max")))

    def _on_joints(self, message: JointState) -> None:
        for name, position in zip(message.name, message.position, strict=False):
            if name in self._joints:
                self._joints[name].measure(self._clock(), position)

    def _on_description(self, message: String) -> None:
        try:
            self._limits = joint_limits(message.data)
        except ValueError as error:
            self._node.get_logger().warning(f"robot_description gives no joint limits: {error}")


DRIVES = {"rates": RatesDrive, "base": BaseDrive, "joints": JointsDrive}
