"""A detector's messages in a bag, read by the definitions that the bag holds, or else by ours."""

from __future__ import annotations

import functools
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from ...engine.inputs import Detections
from ...engine.messages import detections_command
from .storage import Record, unpacked

# Humble's SQLite bags hold no definitions.
_FIELDS = {
    "vision_msgs": {
        "Detection2DArray": "std_msgs/Header header; Detection2D[] detections",
        "Detection2D": "std_msgs/Header header; ObjectHypothesisWithPose[] results; "
        "BoundingBox2D bbox; string id",
        "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis; "
        "geometry_msgs/PoseWithCovariance pose",
        "ObjectHypothesis": "string class_id; float64 score",
        "BoundingBox2D": "Pose2D center; float64 size_x; float64 size_y",
        "Pose2D": "Point2D position; float64 theta",
        "Point2D": "float64 x; float64 y",
    },
    "ultralytics_ros": {
        "YoloResult": "std_msgs/Header header; vision_msgs/Detection2DArray detections; "
        "sensor_msgs/Image[] masks",
    },
    # Of what follows `bbox`, only the length matters.
    "yolo_msgs": {
        "DetectionArray": "std_msgs/Header header; Detection[] detections",
        "Detection": "int32 class_id; string class_name; float64 score; string id; Box bbox; "
        "float64[10] box_3d; string box_frame; int32[2] mask_size; vision_msgs/Point2D[] mask; "
        "Joint[] joints; Joint3D[] joints_3d; string joints_frame",
        "Box": "vision_msgs/Pose2D center; vision_msgs/Point2D size",
        "Joint": "int32 id; float64[3] values",
        "Joint3D": "int32 id; float64[4] values",
    },
}


def read_detections(record: Record) -> Detections:
    """ValueError if the message is damaged, or its fields are not those that the node reads."""
    try:
        store = _types(record.kind, record.definition)
        return detections_command(store.deserialize_cdr(unpacked(record.data), record.kind))
    except Exception:  # What a damaged message raises in a reader is of any type.
        raise ValueError(f"it is damaged, or no {record.kind} of Humble or later") from None


@functools.cache
def _types(kind: str, definition: str) -> Any:
    if definition:
        store, types = get_typestore(Stores.EMPTY), get_types_from_msg(definition, kind)
    else:
        store, types = get_typestore(Stores.ROS2_HUMBLE), {}
        for package, messages in _FIELDS.items():
            for name, fields in messages.items():
                types |= get_types_from_msg(fields.replace("; ", "\n"), f"{package}/msg/{name}")
    # The library makes Python code of these, so a bag's constants, which are any text, stay out.
    store.register({name: ([], fields) for name, (_, fields) in types.items()})
    return store
