"""What a controller reads: detections, bearing, position and state."""

from __future__ import annotations

from typing import Any

from geometry_msgs.msg import PointStamped, Vector3Stamped
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.qos_overriding_options import QoSOverridingOptions
from std_msgs.msg import String
from vision_msgs.msg import Detection2D, Detection2DArray

from .geometry import Geometry
from .history import Shot
from .messages import detection_message, set_xyz
from .running import LATCHED
from .targets import Target, Targets


def output(node: Node, kind: type, topic: str, qos: QoSProfile | int = 10) -> Any:
    """A reliable publisher with the standard QoS overrides."""
    overrides = QoSOverridingOptions.with_default_policies()
    return node.create_publisher(kind, topic, qos, qos_overriding_options=overrides)


class Outputs:
    def __init__(self, node: Node, targets: Targets, geometry: Geometry) -> None:
        self.state = ""
        self._targets, self._geometry = targets, geometry
        self._detection = output(node, Detection2D, "~/detection")
        self._detections = output(node, Detection2DArray, "~/detections")
        self._bearing = output(node, Vector3Stamped, "~/bearing")
        self._position = output(node, PointStamped, "~/position")
        self._state = output(node, String, "~/state", LATCHED)

    def publish_state(self, state: str) -> None:
        if state != self.state:
            self.state = state
            self._state.publish(String(data=state))

    def publish_frame(self, header: Any, shot: Shot) -> None:
        seen = [target for target in self._targets.current.values() if target.visible]
        detections = [self._describe(target, header, shot) for target in seen]
        self._detections.publish(Detection2DArray(header=header, detections=detections))

    def publish_nothing(self, header: Any) -> None:
        self._detections.publish(Detection2DArray(header=header))

    def _describe(self, target: Target, header: Any, shot: Shot) -> Detection2D:
        """The primary target also goes out on the topics that are its alone."""
        box, score, _ = target.track.estimate
        ray, position = self._geometry.locate(
            box, target.track.size, shot.stamp, shot.arrival, self._targets.settings
        )
        detection = detection_message(header, box, target.id, target.class_id, score, position)
        if target is self._targets.primary:
            self._detection.publish(detection)
            if ray:
                bearing = Vector3Stamped(header=header)
                set_xyz(bearing.vector, ray)
                self._bearing.publish(bearing)
            if position:
                point = PointStamped(header=header)
                set_xyz(point.point, position)
                self._position.publish(point)
        return detection
