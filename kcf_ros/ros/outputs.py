"""The engine's reports as messages."""

from __future__ import annotations

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import (
    PointStamped,
    PoseStamped,
    TransformStamped,
    TwistStamped,
    Vector3Stamped,
)
from rclpy.node import Node, PublisherEventCallbacks
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2D, Detection2DArray

from ..core.pose import Pose
from ..engine.report import Position, Report, SeenTarget
from ..engine.settings import NodeSettings
from .messages import DetectionWriter, outcome_message, pose_at, set_xyz
from .running import LATCHED


def output(node: Node, kind: type, topic: str, qos: QoSProfile | int = 10) -> Any:
    """A reliable publisher with the standard QoS overrides."""
    overrides = QoSOverridingOptions.with_default_policies()
    # The executor looks at every event handler before it takes a frame.
    no_events = PublisherEventCallbacks(use_default_callbacks=False)
    return node.create_publisher(
        kind, topic, qos, qos_overriding_options=overrides, event_callbacks=no_events
    )


def is_read(publisher: Any) -> bool:
    """Now, or by a later subscriber if an override has made it transient local."""
    return (
        publisher.get_subscription_count() > 0
        or publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
    )


class Outputs:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._last_state = self._frame_id = ""
        self._array, self._writers = Detection2DArray(), list[DetectionWriter]()
        self._detection = output(node, Detection2D, "~/detection")
        self._detections = output(node, Detection2DArray, "~/detections")
        self._bearing = output(node, Vector3Stamped, "~/bearing")
        self._position = output(node, PointStamped, "~/position")
        self._pose = output(node, PoseStamped, "~/pose")
        self._velocity = output(node, TwistStamped, "~/velocity")
        self._tf: Any = None
        self._state = output(node, String, "~/state", LATCHED)
        self._choice = output(node, DiagnosticArray, "~/choice", 100)
        self._image_size = output(node, RegionOfInterest, "~/image_size", LATCHED)
        self._last_size: tuple[int, int] | None = None

    def publish(self, report: Report, settings: NodeSettings) -> None:
        header, target_frame = report.header, settings.target_frame
        if header and settings.optical_frame:
            header = Header(stamp=header.stamp, frame_id=settings.optical_frame)
        if target_frame and not self._tf:
            # Every TF listener on the robot would connect to it, so it is made only on demand.
            from tf2_msgs.msg import TFMessage

            self._tf = output(self._node, TFMessage, "/tf", 100)
        if report.state != self._last_state:
            self._last_state = report.state
            self._state.publish(String(data=report.state))
        if report.image_size and report.image_size != self._last_size:
            width, height = self._last_size = report.image_size
            self._image_size.publish(RegionOfInterest(width=width, height=height))
        if report.seen is not None:
            seen = report.seen
            if not settings.turned_boxes:
                seen = [each._replace(pose=Pose.of(each.box)) for each in seen]
            self._publish_seen(header or self._header_now(), seen)
        if report.position:
            self._publish_position(header, report.position, target_frame)
        for outcome in report.outcomes:
            self._choice.publish(outcome_message(outcome))
        for line in report.log:
            if line.warning:
                self._node.get_logger().warning(line.text)
            else:
                self._node.get_logger().info(line.text)

    def _header_now(self) -> Header:
        return Header(stamp=self._node.get_clock().now().to_msg(), frame_id=self._frame_id)

    def _publish_seen(self, header: Any, seen: list[SeenTarget]) -> None:
        self._frame_id = header.frame_id
        primary = next((target for target in seen if target.primary), None)
        if is_read(self._detections):
            self._array.header, self._array.detections = header, self._written(header, seen)
            self._detections.publish(self._array)
        if primary:
            self._publish_primary(header, primary)

    def _written(self, header: Any, seen: list[SeenTarget]) -> list[Detection2D]:
        while len(self._writers) < len(seen):
            self._writers.append(DetectionWriter())
        return [
            writer.write(header, each.pose, each.id, each.class_id, each.score, each.position)
            for writer, each in zip(self._writers, seen, strict=False)
        ]

    def _publish_primary(self, header: Any, target: SeenTarget) -> None:
        if is_read(self._detection):
            self._detection.publish(*self._written(header, [target]))
        if target.ray and is_read(self._bearing):
            bearing = Vector3Stamped(header=header)
            set_xyz(bearing.vector, target.ray)
            self._bearing.publish(bearing)
        if target.velocity and is_read(self._velocity):
            velocity = TwistStamped(header=header)
            set_xyz(velocity.twist.angular, target.velocity.angular)
            set_xyz(velocity.twist.linear, target.velocity.linear or (0.0, 0.0, 0.0))
            self._velocity.publish(velocity)

    def _publish_position(self, header: Any, position: Position, target_frame: str) -> None:
        if is_read(self._position):
            point = PointStamped(header=header)
            set_xyz(point.point, position.point)
            self._position.publish(point)
        if is_read(self._pose):
            self._pose.publish(PoseStamped(header=header, pose=pose_at(position.point)))
        if target_frame and is_read(self._tf):
            frame = TransformStamped(header=header, child_frame_id=target_frame)
            set_xyz(frame.transform.translation, position.point)
            frame.transform.rotation = pose_at(position.point).orientation
            self._tf.publish(self._tf.msg_type(transforms=[frame]))
