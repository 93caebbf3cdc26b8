"""A mobile base: `cmd_vel`, odometry and range sensors."""

from __future__ import annotations

import math

from geometry_msgs.msg import PointStamped, Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.qos import QoSProfile, ReliabilityPolicy, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

from ...control.base import BaseFollower
from ...control.settings import FollowSettings
from ..lidar import STATIC_FRAMES, Lidar, beams
from .drive import ECHOES, Drive

_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_SKEW = 0.25  # seconds between two clocks that are worth a warning


class BaseDrive(Drive):
    type_setting = "stamped"

    def _connect(self, settings: FollowSettings) -> None:
        self.law = BaseFollower(settings)
        self._listen(PointStamped, "kcf_tracker/position", self._on_position, 1)
        self._odometry = self._listen(Odometry, "odom", self._on_odometry, qos_profile_sensor_data)
        self._lidar = Lidar()
        self._listen(TFMessage, "/tf_static", self._lidar.hear, STATIC_FRAMES)
        self._listen(LaserScan, "scan", self._on_scan, _NEWEST)
        self._listen(LaserScan, "kcf_tracker/obstacles", self._on_obstacles, _NEWEST)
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
        stamp = Time(seconds=max(self._own_time() - (self._robot_clock.skew(now) or 0), 0)).to_msg()
        header = Header(stamp=stamp, frame_id=self.law.settings.base_frame)
        self._publish(TwistStamped(header=header, twist=twist))

    def problems(self, now: float) -> dict[str, str]:
        found = super().problems(now)
        skew = self._robot_clock.skew(now)
        if self._lidar.problem:
            found["scan"] = self._lidar.problem
        if skew is not None and abs(skew) > _SKEW:
            found["clock"] = (
                f"This node's clock is {'behind' if skew < 0 else 'ahead of'} "
                "the odometry's, so commands are stamped by the odometry's. "
                "Check use_sim_time, and that both machines keep one time"
            )
        elif skew is None and self.law.sees(now) and not self.law.has_odometry(now):
            others = self._topics((Odometry,), self._node.count_publishers)
            found["odom"] = (
                f"No odometry on {self._odometry.topic_name}, so it goes by its own commands and "
                "clock, at 0.5 m/s at most. A base whose clock is ahead would drop them. "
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
        self.law.measure(now, place.x, place.y, yaw, self._feedback_age(now, message.header))

    def _on_obstacles(self, scan: LaserScan) -> None:
        now = self._clock()
        self.law.scan(now, "depth", beams(scan), self._age(now, scan.header))

    def _on_scan(self, scan: LaserScan) -> None:
        now, seen = self._clock(), self._lidar.read(scan, self.law.settings)
        self.law.scan(now, "scan", seen, self._age(now, scan.header))
