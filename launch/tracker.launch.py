"""Start kcf_tracker, and on request its camera, the follower and the MAVLink node."""

from __future__ import annotations

import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from kcf_ros.control.settings import FOLLOW_SETTINGS
from kcf_ros.core.settings import Setting
from kcf_ros.mavlink.settings import MavlinkSettings
from kcf_ros.names import check_launch_arguments
from kcf_ros.parameter_file import PARAMETERS
from kcf_ros.ros.tether import tether_environment
from kcf_ros.ros.transport import large_frame_environment
from launch import LaunchContext, LaunchDescription

# Every argument defaults to empty, so that one that is left out overrides nothing.
TOPICS = {
    "image": "The camera's images (image; with a driver, image_raw).",
    "camera_info": "Its calibration (camera_info beside the image topic).",
    "depth": "Depth images aligned with the camera's (depth).",
    "detections": "A detector's boxes (detector/detections).",
    "click": "Clicks on the image (~/click).",
    "command": "The follower's output (cmd_vel, head_controller/..., or kcf_follow/command).",
    "odom": "A base's odometry (odom, beside a command topic that is named cmd_vel).",
    "scan": "A base's lidar, as sensor_msgs/LaserScan (scan).",
    "joint_states": "A head's joints (joint_states).",
    "joy": "The joystick of select_button and deadman_button (joy).",
}
SETTINGS = (
    "preset",
    "model_dir",
    "reid_model",
    "target",
    "target_dir",
    "kernel",
    "features",
    "update_rate",
    "image_transport",
    "max_targets",
    "auto_select",
    "horizontal_fov",
    "target_height",
)
FOLLOWER = (
    "distance",
    "max_speed",
    "max_acceleration",
    "max_rate",
    "base_width",
    "on_loss",
    "select_button",
    "deadman_button",
    "stamped",
    "controller",
    "pan_joint",
    "tilt_joint",
)
FOLLOWER_TOPICS = ("command", "odom", "scan", "joint_states", "joy")
COMMANDS = (
    "kcf_follow/command",
    "cmd_vel",
    "head_controller/joint_trajectory",
    "head_controller/commands",
)
OTHERS = {
    "namespace": "For every node started here.",
    "params_file": "The nodes' parameter YAML (the package's config/tracker.yaml).",
    "use_sim_time": "true to take the time from /clock.",
    "video": "Also play this video, folder of images, webcam number, or scene.",
    "driver": "Also start this camera driver, as PACKAGE/EXECUTABLE.",
    "driver_params": "The driver's parameter YAML.",
    "follow": "Also start the follower, to drive a base, joints or rates.",
    "mavlink": "Also start kcf_mavlink on this connection.",
    "gimbal": "true to steer the autopilot's gimbal, with mavlink.",
}
DECLARED = PARAMETERS | FOLLOW_SETTINGS
ARGUMENTS = TOPICS | {name: DECLARED[name].meaning for name in SETTINGS + FOLLOWER} | OTHERS


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    guarded = (*FOLLOWER, "params_file") if is_included() else None
    check_launch_arguments(context.launch_configurations, ARGUMENTS, guarded)
    if given["video"] and given["driver"]:
        raise ValueError("give either video or driver, not both")
    clock = checked(given, Setting("use_sim_time", False, ""))
    gimbal = checked(given, Setting("gimbal", False, ""))
    drive = checked(given, Setting("follow", "", "", choices=FOLLOW_SETTINGS["drive"].choices))
    following = checked(given, *map(FOLLOW_SETTINGS.get, FOLLOWER))
    if gimbal.get("gimbal"):
        if not given["mavlink"] or drive.setdefault("follow", "rates") != "rates":
            raise ValueError("gimbal needs mavlink:=CONNECTION, and takes the follower for itself")
    elif not drive and (needy := [name for name in FOLLOWER + FOLLOWER_TOPICS if given[name]]):
        raise ValueError(f"{needy[0]} needs follow:=base, joints or rates")
    common = {
        "namespace": given["namespace"],
        "additional_env": tether_environment() | large_frame_environment(context.environment),
        "output": "screen",
    }

    image = given["image"] or ("image_raw" if given["driver"] else "image")
    beside_image = "".join(image.removesuffix("/compressed").rpartition("/")[:2])
    camera_topics = [
        ("image", image),
        ("camera_info", given["camera_info"] or beside_image + "camera_info"),
    ]
    others = {"depth": "depth", "detections": "detector/detections", "click": "~/click"}
    default_file = Path(get_package_share_directory("kcf_ros"), "config", "tracker.yaml")
    file = existing(given["params_file"] or str(default_file))
    started = [
        Node(
            package="kcf_ros",
            executable="kcf_tracker",
            # With its full name known, launch puts the overrides above any section of the file.
            name="kcf_tracker",
            parameters=[file, typed(checked(given, *map(PARAMETERS.get, SETTINGS)) | clock)],
            remappings=camera_topics
            + [(others[name], given[name]) for name in others if given[name]],
            **common,
        )
    ]
    if drive:
        following["drive"] = drive["follow"]
        # diff_drive_controller has both in its own namespace.
        if given["command"].endswith(("/cmd_vel", "/cmd_vel_unstamped")):
            given["odom"] = given["odom"] or given["command"].rpartition("/")[0] + "/odom"
        outputs = [(topic, given["command"]) for topic in COMMANDS if given["command"]]
        inputs = [(name, given[name]) for name in FOLLOWER_TOPICS[1:] if given[name]]
        started.append(
            Node(
                package="kcf_ros",
                executable="kcf_follow",
                name="kcf_follow",
                parameters=[file, typed(following | clock)],
                remappings=outputs + inputs,
                **common,
            )
        )
        # Joints' goals and a gimbal's angles end by themselves.
        if drive["follow"] != "joints" and not gimbal.get("gimbal"):
            started.append(
                Node(package="kcf_ros", executable="kcf_brake", remappings=outputs, **common)
            )
    if given["mavlink"]:
        link = {"connection": MavlinkSettings(given["mavlink"]).connection} | gimbal | clock
        started.append(
            Node(
                package="kcf_ros",
                executable="kcf_mavlink",
                name="kcf_mavlink",
                parameters=[file, typed(link)],
                remappings=[("kcf_tracker/click", given["click"])] * bool(given["click"])
                + [("kcf_follow/command", given["command"])] * bool(given["command"]),
                **common,
            )
        )
    if given["video"]:
        started.append(
            Node(
                package="kcf_ros",
                executable="kcf_camera",
                parameters=[typed({"source": given["video"]} | clock)],
                # The built-in scene has a head of its own.
                remappings=[*camera_topics, ("head/command", "kcf_follow/command")],
                **common,
            )
        )
    if given["driver"]:
        package, _, executable = given["driver"].partition("/")
        if not package or not executable:
            raise ValueError(f"driver must be PACKAGE/EXECUTABLE, not '{given['driver']}'")
        files = [existing(given["driver_params"])] if given["driver_params"] else []
        parameters = [*files, clock] if clock else files
        # An empty namespace would override the one that a driver such as RealSense's gives itself.
        own = common | {"namespace": given["namespace"] or None}
        # First: launch fails on a driver that is not installed, and leaves running what it started.
        started.insert(
            0, Node(package=package, executable=executable, parameters=parameters, **own)
        )
    return started


def is_included() -> bool:
    """By another launch file, and not named to `ros2 launch` itself."""
    here = Path(__file__)
    by_package = ("kcf_ros", here.name) in pairwise(sys.argv)
    return not by_package and here.resolve() not in [Path(each).resolve() for each in sys.argv]


def checked(given: dict[str, str], *settings: Setting) -> dict[str, Any]:
    """The values of those that were given."""
    return {each.name: each.check(given[each.name]) for each in settings if given[each.name]}


def typed(values: dict[str, Any]) -> dict[str, Any]:
    """launch_ros would read text as YAML."""
    return {name: ParameterValue(value, value_type=type(value)) for name, value in values.items()}


def existing(name: str) -> Path:
    """launch_ros would only warn about a missing file, and run with the defaults."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise ValueError(f"{name}: no such parameter file")
    return path
