"""A tracker node that is driven one frame at a time."""

from __future__ import annotations

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import Header, String
from vision_msgs.msg import Detection2DArray

from kcf_ros import Box
from kcf_ros.ros.messages import image_message
from kcf_ros.ros.running import LATCHED

from .rig import Rig, wait

TRACKER = "kcf_ros.ros.nodes.tracker"


def header_at(index: int) -> Header:
    """Of a 25 Hz camera's frame."""
    stamp = Time(sec=1000 + index // 25, nanosec=index % 25 * 40_000_000)
    return Header(stamp=stamp, frame_id="camera")


def roi_of(box: Box) -> RegionOfInterest:
    x, y, width, height = map(round, box)
    return RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)


class Driven:
    """Its time-outs are long unless given, so that a busy machine changes no result."""

    def __init__(self, rig: Rig, *arguments: str, **parameters: Any) -> None:
        patient = {"input_timeout": 60, "lost_timeout": 0, "buffer_seconds": 60}
        self.rig, self.count = rig, 0
        self.process = rig.start(TRACKER, *arguments, **(patient | parameters))
        self._states = rig.listen(String, "kcf_tracker/state", LATCHED)
        self.arrays = rig.listen(Detection2DArray, "kcf_tracker/detections")
        self._roi = rig.publisher(RegionOfInterest, "kcf_tracker/roi")
        self.camera: Any = None

    @property
    def states(self) -> list[str]:
        return [state.data for state in self._states]

    def settle(self) -> None:
        """Returns once the node has taken what was sent."""
        self.rig.sync("kcf_tracker")

    def diagnostics(self) -> dict[str, str]:
        """The values of its next report."""
        reports = self.rig.listen(DiagnosticArray, "/diagnostics")

        def own() -> list[Any]:
            statuses = [report.status[0] for report in reports]
            return [status for status in statuses if status.name.startswith(self.rig.namespace)]

        return {pair.key: pair.value for pair in wait(own)[0].values}

    def await_state(self, state: str) -> None:
        wait(lambda: self.states[-1:] == [state])

    def send(self, image: Any, header: Header | None = None) -> Header:
        """Publish a picture or a message with the next stamp."""
        message = image_message(Header(), image) if isinstance(image, np.ndarray) else image
        message.header = header or header_at(self.count)
        self.count += 1
        self.camera = self.camera or self.rig.publisher(Image, "image")
        self.camera.publish(message)
        return message.header

    def step(self, image: Any, header: Header | None = None) -> list[Any]:
        """The detections on this frame."""
        known = len(self.arrays)
        sent = self.send(image, header)
        return wait(lambda: [a for a in self.arrays[known:] if a.header == sent])[0].detections

    def choose(self, box: Box, outcome: str = "ROI accepted") -> None:
        before = self.process.log.count(outcome)
        self.send_roi(box)
        self.process.expect(outcome, before + 1)

    def send_roi(self, box: Box) -> None:
        self._roi.publish(roi_of(box))

    def begin(self, image: Any, box: Box) -> None:
        self.step(image)
        self.choose(box)

    def set(self, **values: Any) -> Any:
        changes = [
            Parameter(name, value=value).to_parameter_msg() for name, value in values.items()
        ]
        service = "kcf_tracker/set_parameters_atomically"
        return self.rig.call(SetParametersAtomically, service, parameters=changes).result

    def get(self, name: str) -> Any:
        value = self.rig.call(GetParameters, "kcf_tracker/get_parameters", names=[name]).values[0]
        return (
            None,
            value.bool_value,
            value.integer_value,
            value.double_value,
            value.string_value,
        )[value.type]
