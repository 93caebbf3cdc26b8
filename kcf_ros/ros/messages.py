"""Between the project's types and ROS's."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose
from sensor_msgs.msg import CompressedImage, Image, LaserScan
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from ..core.box import Box
from ..core.pose import Pose as TurnedBox
from ..engine.messages import box_of as box_of
from ..engine.messages import class_and_score as class_and_score
from ..engine.messages import nanoseconds as nanoseconds
from ..engine.report import Outcome, Position
from ..imaging.lens import Vector
from ..imaging.obstacles import BEAM_STEP, LEAST_RANGE, MOST_RANGE, Scan

# A tracker knows no orientation: this is the covariance of angles that could be any.
_ANY_ANGLES = np.eye(3) * math.pi**2 / 3


class DetectionWriter:
    """Writes over one message, since making its dozen nested parts takes longer than sending it."""

    def __init__(self) -> None:
        result = ObjectHypothesisWithPose()
        self._message = Detection2D(results=[result])
        self._hypothesis, self._point = result.hypothesis, result.pose.pose.position
        self._bbox, self._centre = self._message.bbox, self._message.bbox.center.position
        self._covariance, self._has_position = result.pose.covariance.reshape(6, 6), True

    def write(
        self,
        header: Any,
        box: TurnedBox,
        id: str,
        class_id: str,
        score: float,
        position: Position | None,
    ) -> Detection2D:
        self._message.header, self._message.id = header, id
        self._hypothesis.class_id, self._hypothesis.score = class_id, float(score)
        self._centre.x, self._centre.y = float(box.centre.real), float(box.centre.imag)
        # The message's angle is anticlockwise.
        self._bbox.center.theta = 0.0 - float(box.angle)
        self._bbox.size_x, self._bbox.size_y = float(box.width), float(box.height)
        if position:
            set_xyz(self._point, position.point)
            self._covariance[:3, :3], self._covariance[3:, 3:] = position.covariance, _ANY_ANGLES
        elif self._has_position:
            set_xyz(self._point, (0.0, 0.0, 0.0))
            self._covariance[:] = 0.0
            self._covariance[0, 0] = -1.0  # ROS's mark for "no estimate"
        self._has_position = position is not None
        return self._message


def detection_message(header: Any, box: Box, id: str = "", class_id: str = "") -> Detection2D:
    return DetectionWriter().write(header, TurnedBox.of(box), id, class_id, 1.0, None)


def outcome_message(outcome: Outcome) -> DiagnosticArray:
    """Under the choice's own header, by which its sender knows it."""
    box = outcome.box._asdict() if outcome.box else {}
    values = {"id": outcome.id, **box, "frame_stamp": outcome.stamp}
    choice = outcome.choice
    return verdict_message(choice.header or Header(), choice.source, outcome.refusal, values)


def verdict_message(
    header: Any, name: str, refusal: str, values: dict[str, Any]
) -> DiagnosticArray:
    """The values go only with what is not refused."""
    status = DiagnosticStatus(name=name, level=DiagnosticStatus.ERROR, message=refusal)
    if not refusal:
        status.level, status.message = DiagnosticStatus.OK, "accepted"
        status.values = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    return DiagnosticArray(header=header, status=[status])


def id_and_refusal(outcome: DiagnosticArray) -> tuple[str, str]:
    """Of a message on `~/choice`. One of the two is empty."""
    id = accepted_values(outcome).get("id", "")
    return id, "" if id else outcome.status[0].message


def accepted_values(outcome: DiagnosticArray) -> dict[str, str]:
    """Empty for a refusal."""
    return {pair.key: pair.value for pair in outcome.status[0].values}


def accepted_box(outcome: DiagnosticArray) -> Box:
    values = accepted_values(outcome)
    return Box(*(float(values[name]) for name in Box._fields))


def set_xyz(field: Any, values: Vector) -> None:
    field.x, field.y, field.z = values


def pose_at(point: Vector) -> Pose:
    """Level with the camera and facing away from it, with x forward and z up as a robot has."""
    pose, half_turn = Pose(), math.atan2(point[0], point[2]) / 2
    set_xyz(pose.position, point)
    cos, sin = math.cos(half_turn) / 2, math.sin(half_turn) / 2
    set_xyz(pose.orientation, (cos + sin, sin - cos, cos - sin))
    pose.orientation.w = cos + sin
    return pose


def scan_message(header: Any, scan: Scan) -> LaserScan:
    message = LaserScan(header=header, range_min=LEAST_RANGE, range_max=MOST_RANGE)
    message.angle_min, message.angle_max = float(scan.angles[0]), float(scan.angles[-1])
    message.angle_increment = BEAM_STEP
    message.ranges.frombytes(scan.ranges.astype(np.float32).tobytes())
    return message


def image_message(header: Any, picture: np.ndarray) -> Image:
    """bgr8. cv_bridge is not used: apt's crashes under a NumPy 2 from pip."""
    height, width = picture.shape[:2]
    message = Image(header=header, height=height, width=width, encoding="bgr8", step=3 * width)
    message.data.frombytes(np.ascontiguousarray(picture).reshape(-1).data)
    return message


def jpeg_message(header: Any, picture: np.ndarray) -> CompressedImage:
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 80))[1])
    return message
