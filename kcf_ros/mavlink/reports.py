"""The messages in which the camera describes itself and its target."""

from __future__ import annotations

import math
from typing import Any

from pymavlink.dialects.v20 import common as mav

from ..core.box import Box

VENDOR = b"kcf_ros"
TRACKS = mav.CAMERA_CAP_FLAGS_HAS_TRACKING_POINT | mav.CAMERA_CAP_FLAGS_HAS_TRACKING_RECTANGLE


def heartbeat() -> Any:
    return mav.MAVLink_heartbeat_message(
        mav.MAV_TYPE_CAMERA, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE, 3
    )


def information(now: float, size: tuple[int, int] | None) -> Any:
    width, height = size or (0, 0)
    return mav.MAVLink_camera_information_message(
        time_boot_ms=int(now * 1000) % 2**32,
        vendor_name=VENDOR.ljust(32, b"\0"),
        model_name=b"KCF tracker".ljust(32, b"\0"),
        firmware_version=0,
        focal_length=math.nan,
        sensor_size_h=math.nan,
        sensor_size_v=math.nan,
        resolution_h=min(width, 2**16 - 1),
        resolution_v=min(height, 2**16 - 1),
        lens_id=0,
        flags=TRACKS,
        cam_definition_version=0,
        cam_definition_uri=b"",
    )


def tracking_status(box: Box | None, size: tuple[int, int] | None) -> Any:
    """An unseen target is reported as idle: QGroundControl draws a box for any other status."""
    if not (box and size):
        return mav.MAVLink_camera_tracking_image_status_message(0, 0, 0, *[math.nan] * 7)
    edges = box.x, box.y, box.x + box.width, box.y + box.height
    return mav.MAVLink_camera_tracking_image_status_message(
        mav.CAMERA_TRACKING_STATUS_FLAGS_ACTIVE,
        mav.CAMERA_TRACKING_MODE_RECTANGLE,
        mav.CAMERA_TRACKING_TARGET_DATA_IN_STATUS,
        *[math.nan] * 3,  # The point and its radius.
        *(min(max(edge / side, 0), 1) for edge, side in zip(edges, size * 2, strict=True)),
    )
