"""A detector's messages as the engine takes them, whether rclpy or a bag's reader made them."""

from __future__ import annotations

from typing import Any

from ..core.box import Box
from .inputs import Detection, Detections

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
    centre, size = found.bbox.center.position, found.bbox.size
    box = Box.around(centre.x, centre.y, size.x, size.y)
    return Detection(box, found.class_name or str(found.class_id), found.score)


def nanoseconds(stamp: Any) -> int:
    return stamp.sec * 1_000_000_000 + stamp.nanosec


def box_of(detection: Any) -> Box:
    """Of a Detection2D."""
    box = detection.bbox
    return Box.around(box.center.position.x, box.center.position.y, box.size_x, box.size_y)


def class_and_score(detection: Any) -> tuple[str, float]:
    """Of the likeliest hypothesis. A detection with none is taken at its word."""
    hypotheses = [
        (found.hypothesis.class_id, found.hypothesis.score) for found in detection.results
    ]
    return max(hypotheses, key=lambda pair: pair[1], default=("", 1.0))
