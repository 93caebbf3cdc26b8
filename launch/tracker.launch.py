"""Start kcf_tracker, and with `video` or `driver` its camera too."""

from __future__ import annotations

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from kcf_ros.parameter_file import PARAMETERS
from kcf_ros.ros.transport import large_frame_environment
from launch import LaunchContext, LaunchDescription

# Every argument defaults to empty, so that one that is left out overrides nothing.
TOPICS = {
    "image": "The camera's images (image; with a driver, image_raw).",
    "camera_info": "Its calibration (camera_info beside the image topic).",
    "depth": "Depth images aligned with the camera's (depth).",
    "detections": "A detector's boxes (detector/detections).",
    "click": "Clicks on the image (~/click).",
}
SETTINGS = (
    "preset",
    "model_dir",
    "kernel",
    "features",
    "update_rate",
    "image_transport",
    "max_targets",
)
OTHERS = {
    "namespace": "For every node started here.",
    "params_file": "The tracker's parameter YAML (the package's config/tracker.yaml).",
    "use_sim_time": "true to take the time from /clock.",
    "video": "Also play this video, folder of images, webcam number, or scene.",
    "driver": "Also start this camera driver, as PACKAGE/EXECUTABLE.",
    "driver_params": "The driver's parameter YAML.",
}
ARGUMENTS = TOPICS | {name: PARAMETERS[name].meaning for name in SETTINGS} | OTHERS


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    if given["video"] and given["driver"]:
        raise ValueError("give either video or driver, not both")
    if given["use_sim_time"].lower() not in ("", "true", "false"):
        raise ValueError(f"use_sim_time must be true or false, not '{given['use_sim_time']}'")
    clock = (
        {"use_sim_time": given["use_sim_time"].lower() == "true"} if given["use_sim_time"] else {}
    )
    common = {
        "namespace": given["namespace"],
        "additional_env": large_frame_environment(context.environment),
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
    overrides = {
        name: PARAMETERS[name].check(given[name]) for name in SETTINGS if given[name]
    } | clock
    started = [
        Node(
            package="kcf_ros",
            executable="kcf_tracker",
            # With its full name known, launch puts the overrides above any section of the file.
            name="kcf_tracker",
            parameters=[existing(given["params_file"] or str(default_file)), overrides],
            remappings=camera_topics
            + [(others[name], given[name]) for name in others if given[name]],
            **common,
        )
    ]
    if given["video"]:
        source = {"source": ParameterValue(given["video"], value_type=str)}
        started.append(
            Node(
                package="kcf_ros",
                executable="kcf_camera",
                parameters=[source | clock],
                remappings=camera_topics,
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


def existing(name: str) -> Path:
    """launch_ros would only warn about a missing file, and run with the defaults."""
    path = Path(name).expanduser()
    if not path.is_file():
        raise ValueError(f"{name}: no such parameter file")
    return path
