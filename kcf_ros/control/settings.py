"""The follower's parameters."""

from __future__ import annotations

import dataclasses

from ..core.settings import check_fields, setting, settings_of


@dataclasses.dataclass(frozen=True)
class FollowSettings:
    gain: float = setting(4.0, "Rate for each radian still to be turned, in 1/s.", 0, 100)
    max_rate: float = setting(1.0, "Limit on each rate of turn, in rad/s.", 0, 100)
    timeout: float = setting(
        0.25, "Seconds without a new bearing, or range, before it stops.", 0.02, 10
    )
    on_loss: str = setting(
        "stop",
        "While the target is hidden: stop, turn to where it went, or let a base pursue its path.",
        choices=("stop", "turn", "pursue"),
    )
    select_button: int = setting(
        -1, "The button of joy that selects a target; -1 is none.", -1, 255
    )
    deadman_button: int = setting(
        -1, "The button of joy that must be held for any motion; -1 is none.", -1, 255
    )
    frame_id: str = setting("camera_link", "The frame of ~/command: x forward, y left, z up.")
    drive: str = setting(
        "rates",
        "What it commands: rates of pan and tilt, a mobile base, or a head's joints.",
        choices=("rates", "base", "joints"),
    )
    reverse_pan: bool = setting(False, "A positive command turns the camera right, not left.")
    reverse_tilt: bool = setting(False, "A positive command tilts the camera up, not down.")

    distance: float = setting(1.5, "Base: metres to keep from the camera to the target.", 0.2, 100)
    max_speed: float = setting(0.8, "Base: limit on the speed towards the target, in m/s.", 0, 20)
    max_backup_speed: float = setting(
        0.0, "Base: limit on the speed away from a target that is too near, in m/s.", 0, 20
    )
    max_acceleration: float = setting(
        1.0, "Base: limit on changes of speed, in m/s². No more than it can brake.", 0.05, 50
    )
    max_off_centre: float = setting(
        0.44, "Base: radians that it may look away from the target to keep to its path.", 0, 3.2
    )
    base_width: float = setting(0.5, "Base: its width in metres, with any margin.", 0.01, 20)
    reverse_travel: bool = setting(False, "Base: the camera faces backwards.")
    stamped: bool = setting(True, "Base: cmd_vel is TwistStamped; false is Twist.")
    base_frame: str = setting("base_link", "Base: the frame of a stamped cmd_vel.")

    dead_zone: float = setting(
        0.0, "Head: radians that the target may move before a head at rest starts.", 0, 1
    )
    aim_left: float = setting(0.0, "Head: radians left of the centre to hold the target.", -1, 1)
    aim_up: float = setting(0.0, "Head: radians above the centre to hold the target.", -1, 1)
    turn_acceleration: float = setting(
        0.0, "Head: limit on speeding up, in rad/s², for smooth starts; 0 is none.", 0, 1000
    )
    home_after: float = setting(
        0.0, "Head: seconds without the target before it goes home; 0 is never.", 0, 86400
    )
    pan_home: float = setting(0.0, "Head: the pan joint's home, in radians.", -1000, 1000)
    tilt_home: float = setting(0.0, "Head: the tilt joint's home.", -1000, 1000)

    controller: str = setting(
        "trajectory",
        "Joints: a joint trajectory controller, or a forward position controller.",
        choices=("trajectory", "position"),
    )
    pan_joint: str = setting("pan_joint", "Joints: the one that pans; empty if there is none.")
    tilt_joint: str = setting("tilt_joint", "Joints: the one that tilts; empty if there is none.")
    pan_min: float = setting(-1.57, "Joints: the lowest pan, in radians.", -1000, 1000)
    pan_max: float = setting(1.57, "Joints: the highest pan.", -1000, 1000)
    tilt_min: float = setting(-0.78, "Joints: the lowest tilt.", -1000, 1000)
    tilt_max: float = setting(0.78, "Joints: the highest tilt.", -1000, 1000)

    def __post_init__(self) -> None:
        check_fields(self)
        for axis in ("pan", "tilt"):
            if getattr(self, f"{axis}_min") >= getattr(self, f"{axis}_max"):
                raise ValueError(f"{axis}_min must be below {axis}_max")
        if self.drive == "joints" and self.pan_joint == self.tilt_joint:
            raise ValueError("pan_joint and tilt_joint must differ, and one must have a name")


FOLLOW_SETTINGS = settings_of(FollowSettings)
