"""A detector's messages as the engine takes them, whether rclpy or a bag's reader made them."""

from __future__ import annotations

import math
from typing import Any

from ..core.box import Box
from ..core.pose import Pose
from .inputs import Detection, Detections, by_score

# Of yolo_ros and ultralytics_ros. Neither can be a dependency.
DETECTOR_TYPES = "yolo_msgs/msg/DetectionArray", "ultralytics_ros/msg/YoloResult"


def detections_command(message: Any) -> Detections:
    """Of a Detection2DArray or one of `DETECTOR_TYPES`. Some stamp only the array, or the boxes."""
    boxes = getattr(message.detections, "detections", message.detections)
    headers = (part.header for part in (message, *boxes) if hasattr(part, "header"))
    stamps = (nanoseconds(header.stamp) for header in headers)
    return Detections([_detection(each) for each in boxes], next(filter(None, stamps), 0))


def _detection(found: Any) -> Detection:
    if hasattr(found, "results"):
        return Detection(box_of(found), *class_and_score(found))
    box = _pose(found.bbox.center, found.bbox.size.x, found.bbox.size.y).box
    return Detection(box, found.class_name or str(found.class_id), found.score)


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def box_of(detection: Any) -> Box:
    """Of a Detection2D; upright, round one that is turned."""
    return pose_of(detection).box


def pose_of(detection: Any) -> Pose:
    return _pose(detection.bbox.center, detection.bbox.size_x, detection.bbox.size_y)


def _pose(centre: Any, width: float, height: float) -> Pose:
    """The message's angle is anticlockwise. What is no box stays none, to be refused by name."""
    place, angle = complex(centre.position.x, centre.position.y), -centre.theta
    if not math.isfinite(angle):
        return Pose(place, math.nan, math.nan)
    return Pose(place, width, height, angle if min(width, height) > 0 else 0.0)


def class_and_score(detection: Any) -> tuple[str, float]:
    """Of the likeliest hypothesis. A detection with none is taken at its word."""
    hypotheses = [
        (found.hypothesis.class_id, found.hypothesis.score) for found in detection.results
    ]
    return max(hypotheses, key=lambda pair: by_score(pair[1]), default=("", 1.0))
