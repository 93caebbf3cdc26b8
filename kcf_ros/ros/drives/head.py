"""A pan-tilt head, by rates or by its joints' positions."""

from __future__ import annotations

import math

from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Twist, TwistStamped
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, Header, String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from ...control.follower import HELD, Follower
from ...control.joint import HORIZON, Joint
from ...control.settings import FollowSettings
from ..running import LATCHED
from ..urdf import joint_limits
from .drive import ECHOES, Drive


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
        age = self._feedback_age(now, message.header) if ours else 0.0
        for axis, name in ours.items():
            self._joints[name].measure(now, positions[name], age)
            self.law.measure(now, axis, positions[name], age)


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
