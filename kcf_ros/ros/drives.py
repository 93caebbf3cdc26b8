"""The follower's commands as each kind of robot takes them, and the feedback that it gives."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ..control.base import BaseFollower
from ..control.clock import RobotClock
from ..control.follower import HELD, Follower
from ..control.joint import HORIZON, Joint, joint_limits
from ..control.settings import FollowSettings
from .messages import nanoseconds
from .running import LATCHED

# Where kcf_brake hears a copy of each velocity. On the command's own topic others speak too.
ECHOES = {
    (TwistStamped, "kcf_follow/command"): "kcf_follow/echo/command",
    (TwistStamped, "cmd_vel"): "kcf_follow/echo/cmd_vel",
    (Twist, "cmd_vel"): "kcf_follow/echo/cmd_vel_unstamped",
}
# Seconds for which a stop is repeated. Silence then leaves the robot to a joystick or a planner.
_LINGER = 0.4
_SKEW = 0.25  # seconds between two clocks that are worth a warning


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
            now, stamp = self._clock(), nanoseconds(header.stamp)
            take(now, *values, stamp, self._robot_clock.age(now, stamp / 1e9, self._own_time()))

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


class BaseDrive(Drive):
    type_setting = "stamped"

    def _connect(self, settings: FollowSettings) -> None:
        self.law = BaseFollower(settings)
        self._listen(PointStamped, "kcf_tracker/position", self._on_position, 1)
        self._odometry = self._listen(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        kind = TwistStamped if settings.stamped else Twist
        self._advertise(kind, "cmd_vel", ECHOES[kind, "cmd_vel"])

    def send(self, now: float) -> None:
        twist = Twist()
        twist.linear.x, twist.angular.z = self.law.command(now)
        if not self._is_sending(now, self.law.is_active(now)):
            return
        if self._publishers[0].msg_type is Twist:
            self._publish(twist)
            return
        # diff_drive_controller drops a command that is old by the robot's own clock.
        stamp = Time(seconds=self._robot_clock.time(now) or self._own_time()).to_msg()
        header = Header(stamp=stamp, frame_id=self.law.settings.base_frame)
        self._publish(TwistStamped(header=header, twist=twist))

    def problems(self, now: float) -> dict[str, str]:
        found = super().problems(now)
        robot_time = self._robot_clock.time(now)
        if robot_time is not None and abs(robot_time - self._own_time()) > _SKEW:
            found["clock"] = (
                f"This node's clock is {'behind' if robot_time > self._own_time() else 'ahead of'} "
                "the odometry's, so commands are stamped by the odometry's. "
                "Check use_sim_time, and that both machines keep one time"
            )
        elif robot_time is None and self.law.sees(now) and not self.law.has_odometry(now):
            others = self._topics((Odometry,), self._node.count_publishers)
            found["odom"] = (
                f"No odometry on {self._odometry.topic_name}, so it goes by its own commands and "
                "clock. A base whose clock is ahead would drop them. "
                f"Odometry topics that exist: {others}"
            )
        return found

    def faults(self, now: float) -> dict[str, str]:
        return self.law.problems(now)

    def _on_position(self, message: PointStamped) -> None:
        # Along the floor, since a low camera is far below the middle of a near target.
        self._measured(self.law.locate, message.header, message.point.z, -message.point.x)

    def _on_odometry(self, message: Odometry) -> None:
        now, place, q = self._clock(), message.pose.pose.position, message.pose.pose.orientation
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
        self._robot_clock.hear(now, nanoseconds(message.header.stamp) / 1e9)
        self.law.measure(now, place.x, place.y, yaw)


class HeadDrive(Drive):
    def _connect(self, settings: FollowSettings) -> None:
        self.law = Follower(settings)
        self._names = {"pan": settings.pan_joint, "tilt": settings.tilt_joint}
        self._joints = {name: Joint() for name in self._names.values() if name}
        self._states = self._listen(
            JointState, "joint_states", self._on_joints, qos_profile_sensor_data
        )

    def _lacking(self, now: float) -> dict[str, str]:
        names = " and ".join(repr(name) for name, j in self._joints.items() if not j.is_known(now))
        text = f"{self._states.topic_name} lacks {names}. Check pan_joint and tilt_joint"
        return {"joints": text} if names else {}

    def _on_joints(self, message: JointState) -> None:
        now, positions = self._clock(), dict(zip(message.name, message.position, strict=False))
        ours = {axis: name for axis, name in self._names.items() if name and name in positions}
        for axis, name in ours.items():
            self._joints[name].measure(now, positions[name])
            self.law.measure(now, axis, positions[name])
        if ours:
            self._robot_clock.hear(now, nanoseconds(message.header.stamp) / 1e9)


class RatesDrive(HeadDrive):
    def _connect(self, settings: FollowSettings) -> None:
        super()._connect(settings)
        self._advertise(TwistStamped, "~/command", ECHOES[TwistStamped, "kcf_follow/command"])

    def send(self, now: float) -> None:
        twist = Twist()
        twist.angular.z, twist.angular.y = self.law.command(now)
        if self._is_sending(now, not self.paused):
            stamp = self._node.get_clock().now().to_msg()
            header = Header(stamp=stamp, frame_id=self.law.settings.frame_id)
            self._publish(TwistStamped(header=header, twist=twist))

    def problems(self, now: float) -> dict[str, str]:
        found = super().problems(now)
        if self.law.settings.home_after and (lacking := self._lacking(now)):
            found["joints"] = f"It cannot go home: {lacking['joints']}"
        return found


class JointsDrive(HeadDrive):
    type_setting = "controller"

    def _connect(self, settings: FollowSettings) -> None:
        super()._connect(settings)
        self._limits: dict[str, tuple[float, float]] = {}
        self._listen(String, "robot_description", self._on_description, LATCHED)
        if settings.controller == "position":
            self._advertise(Float64MultiArray, "head_controller/commands")
        else:
            self._advertise(JointTrajectory, "head_controller/joint_trajectory")

    def send(self, now: float) -> None:
        if not self._is_sending(now, self.law.is_active(now)) or self._lacking(now):
            self.law.command(now, [HELD, HELD])
            return
        rates = self.law.command(now, [self._advance(now, axis) for axis in self._names])
        by_name = dict(zip(self._names.values(), rates, strict=True))
        ends = [joint.turn(by_name[name]) for name, joint in self._joints.items()]
        goals = [joint.goal for joint in self._joints.values()]
        if self._publishers[0].msg_type is Float64MultiArray:
            self._publish(Float64MultiArray(data=goals))
            return
        # A controller starts each trajectory from where the joint is, so with the end alone it
        # would fall further behind on every one.
        end = Duration(nanosec=round(HORIZON * 1e9))
        points = [
            JointTrajectoryPoint(positions=goals),
            JointTrajectoryPoint(positions=ends, time_from_start=end),
        ]
        self._publish(JointTrajectory(joint_names=list(self._joints), points=points))

    def problems(self, now: float) -> dict[str, str]:
        return super().problems(now) | (self._lacking(now) if self.law.sees(now) else {})

    def _advance(self, now: float, axis: str) -> tuple[float, float]:
        settings, name = self.law.settings, self._names[axis]
        if not name:
            return HELD
        if axis in self.law.problems:
            self._joints[name].relax()
        low, high = self._limits.get(name, (-math.inf, math.inf))
        low = max(low, getattr(settings, f"{axis}_min"))
        return self._joints[name].advance(now, low, min(high, getattr(settings, f"{axis}_max")))

    def _on_description(self, message: String) -> None:
        try:
            self._limits = joint_limits(message.data)
        except ValueError as error:
            self._node.get_logger().warning(f"robot_description gives no joint limits: {error}")


def _type_name(kind: type) -> str:
    return f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"


DRIVES = {"rates": RatesDrive, "base": BaseDrive, "joints": JointsDrive}
