"""Between the project's types and ROS's."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
from cv_bridge import CvBridge
from sensor_msgs.msg import CompressedImage
from vision_msgs.msg import Detection2D, ObjectHypothesisWithPose

from ..core.box import Box
from ..imaging.lens import Vector

_BRIDGE = CvBridge()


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
    position: Vector | None = None,
) -> Detection2D:
    result = ObjectHypothesisWithPose()
    result.hypothesis.class_id, result.hypothesis.score = class_id, float(score)
    if position is None:
        result.pose.covariance[0] = -1.0  # ROS's mark for "no estimate"
    else:
        set_xyz(result.pose.pose.position, position)
    message = Detection2D(header=header, id=id, results=[result])
    centre = message.bbox.center.position
    centre.x, centre.y = map(float, box.centre)
    message.bbox.size_x, message.bbox.size_y = float(box.width), float(box.height)
    return message


def set_xyz(field: Any, values: Vector) -> None:
    field.x, field.y, field.z = values


def image_message(header: Any, picture: np.ndarray) -> Any:
    """bgr8. Naming the encoding to cv_bridge fails under OpenCV 5."""
    message = _BRIDGE.cv2_to_imgmsg(picture)
    message.header, message.encoding = header, "bgr8"
    return message


def jpeg_message(header: Any, picture: np.ndarray) -> CompressedImage:
    message = CompressedImage(header=header, format="bgr8; jpeg compressed bgr8")
    message.data.frombytes(cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 80))[1])
    return message
