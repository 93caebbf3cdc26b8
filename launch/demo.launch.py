"""A simulated pan-tilt camera follows a target past an obstacle, or a video is tracked."""

from __future__ import annotations

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from kcf_ros.addresses import shown
from kcf_ros.ros.demo import LARGE_FRAMES, LEADER, demo_arguments
from kcf_ros.ros.tether import tether_environment
from kcf_ros.ros.transport import large_frame_environment
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "video": ("", "A video to play instead of the built-in scene."),
    "roi": ("", "x,y,width,height on the video's first frame."),
    "output": ("out/demo.mp4", "Where the debug images are saved."),
}


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=text)
        for name, (default, text) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=nodes)])


def nodes(context: LaunchContext) -> list[Node]:
    given = {name: context.launch_configurations[name] for name in ARGUMENTS}
    # launch prints a dead node's command line. The whole address goes in a file, which wins.
    source = given["video"] or "scene"
    given["video"] = shown(source)
    private = [{"source": ParameterValue(source, value_type=str)}]
    tether, large = tether_environment(), large_frame_environment(context.environment)
    return [
        Node(
            package="kcf_ros",
            executable=executable,
            ros_arguments=arguments,
            parameters=private if executable in (LEADER, "kcf_camera") else None,
            additional_env=tether | large if executable in LARGE_FRAMES else tether,
            on_exit=Shutdown() if executable == LEADER else None,
            output="screen",
        )
        for executable, arguments in demo_arguments(**given).items()
    ]
