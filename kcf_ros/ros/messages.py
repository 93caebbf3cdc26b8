"""Between the project's types and ROS's."""

from __future__ import annotations

import math
from typing import Any

import cv2
import numpy as np
from geometry_msgs.msg import Pose
from sensor_msgs.msg import CompressedImage, Image
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from ..core.box import Box
from ..engine.report import Position
from ..imaging.lens import Vector

# A tracker knows no orientation: this is the variance of an angle that could be any.
_ANY_ANGLE = math.pi**2 / 3


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def box_of(detection: Detection2D) -> Box:
    box = detection.bbox
    return Box.around(box.center.position.x, box.center.position.y, box.size_x, box.size_y)


def class_and_score(detection: Detection2D) -> tuple[str, float]:
    """Of the likeliest hypothesis. A detection with none is taken at its word."""
    hypotheses = [
        (found.hypothesis.class_id, found.hypothesis.score) for found in detection.results
    ]
    return max(hypotheses, key=lambda pair: pair[1], default=("", 1.0))


def detection_message(
    header: Any,
    box: Box,
    id: str = "",
    class_id: str = "",
    score: float = 1.0,
    position: Position | None = None,
) -> Detection2D:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_id, float(score)
    if position is None:
        result.pose.covariance[0] = -1.0  # ROS's mark for "no estimate"
    else:
        set_xyz(result.pose.pose.position, position.point)
        covariance = result.pose.covariance.reshape(6, 6)
        covariance[:3, :3], covariance[3:, 3:] = position.covariance, _ANY_ANGLE * np.eye(3)
    message = Detection2D(header=header, id=id, results=[result])
    centre = message.bbox.center.position
    centre.x, centre.y = map(float, box.centre)
    message.bbox.size_x, message.bbox.size_y = float(box.width), float(box.height)
    return message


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
