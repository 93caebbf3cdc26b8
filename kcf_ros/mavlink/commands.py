"""Which commands on the link are the camera's, and what they mean."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import common as mav

from .reports import TRACKS, VENDOR

POINT, RECTANGLE = mav.MAV_CMD_CAMERA_TRACK_POINT, mav.MAV_CMD_CAMERA_TRACK_RECTANGLE
STOP = mav.MAV_CMD_CAMERA_STOP_TRACKING
# Of each tracking command's parameters, this many come before the camera's id.
_CAMERA_ID_AT = {POINT: 3, RECTANGLE: 4, STOP: 0}
_INT32_MAX = 2**31 - 1  # COMMAND_INT's NaN


class Command(NamedTuple):
    id: int
    system: int
    component: int
    parameters: tuple[float, ...]
    # POINT, RECTANGLE or STOP, if it is one of those for this camera.
    tracking: int | None
    # Whether it was sent to this camera alone.
    direct: bool


class Commands:
    def __init__(self, system: int, component: int) -> None:
        self._system, self._component = system, component
        self._is_only_tracker = True

    def read(self, message: Any) -> Command | None:
        """Give it every message."""
        kind, sender = message.get_type(), (message.get_srcSystem(), message.get_srcComponent())
        if kind == "CAMERA_INFORMATION" and sender[0] == self._system and message.flags & TRACKS:
            self._is_only_tracker &= bytes(message.vendor_name).startswith(VENDOR)
        if kind not in ("COMMAND_LONG", "COMMAND_INT"):
            return None
        fifth = message.param5 if kind == "COMMAND_LONG" else message.x
        fifth = math.nan if fifth == _INT32_MAX else fifth
        parameters = message.param1, message.param2, message.param3, message.param4, fifth
        id, to = message.command, message.target_component
        direct, tracking = to == self._component, None
        if id in _CAMERA_ID_AT:
            camera = parameters[_CAMERA_ID_AT[id]]
            tracking = id if camera in (0, self._component) or math.isnan(camera) else None
        elif id == mav.MAV_CMD_VIDEO_STOP_CAPTURE and direct and sender[0] != self._system:
            tracking = STOP  # The only stop that Mission Planner has. A mission's is not meant so.
        # Mission Planner clicks on the autopilot, which passes that to no MAVLink camera.
        overheard = to == mav.MAV_COMP_ID_AUTOPILOT1 and tracking and self._is_only_tracker
        if message.target_system in (0, self._system) and (direct or to == 0 or overheard):
            return Command(id, *sender, parameters, tracking, direct)
        return None
