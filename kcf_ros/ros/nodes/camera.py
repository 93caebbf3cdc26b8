"""kcf_camera: play any source, such as a video or a bag, as a camera."""

from __future__ import annotations

import dataclasses
import math
import time
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header
from std_srvs.srv import Trigger

from ... import scene
from ...core.settings import check_fields, setting
from ...offline.sources import Incomplete, open_source
from ...offline.sources.bag import TopicNeeded
from ..messages import image_message
from ..parameters import declare_fixed
from ..running import Finished, every, run

# Like a real head, the simulated one stops when its commands do.
_COMMAND_SECONDS = 0.5


@dataclasses.dataclass(frozen=True)
class CameraSettings:
    source: str = setting("scene", "A video, bag, folder, stream, webcam's number, or scene.")
    topic: str = setting("", "A bag's image topic, if it has several.")
    rate_hz: float = setting(0.0, "Frames a second; 0 is the source's own rate.", 0, 1000)
    loop: bool = setting(True, "Start again at the end instead of exiting.")
    paused: bool = setting(False, "Send nothing until the ~/play service is called.")
    frame_id: str = setting("camera_optical_frame", "The images' frame.")

    def __post_init__(self) -> None:
        check_fields(self)


class CameraNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_camera")
        self._settings = declare_fixed(self, CameraSettings)
        try:
            self._source = open_source(self._settings.source, self._settings.topic)
        except TopicNeeded as error:
            raise ValueError(str(error).replace("--topic", "the parameter topic")) from None
        self._frames = self._source.frames()
        self._playing = not self._settings.paused
        self._command, self._commanded = TwistStamped(), -math.inf
        self._image = self.create_publisher(Image, "image", 1)
        self._info = self.create_publisher(CameraInfo, "camera_info", 1)
        self.create_subscription(TwistStamped, "head/command", self._on_command, 1)
        self.create_service(Trigger, "~/play", self._on_play)
        # Reading a live source waits for its next frame, and its stated rate may be a guess.
        own_rate = self._source.rate if self._source.count else 1000
        self._period = 1 / (self._settings.rate_hz or own_rate)
        every(self, self._period, self._send_frame)

    def _on_command(self, command: TwistStamped) -> None:
        self._command, self._commanded = command, time.monotonic()

    def _on_play(self, _: Any, response: Any) -> Any:
        self._playing = response.success = True
        return response

    def _send_frame(self) -> None:
        if not self._playing:
            return
        source = self._source
        if (
            isinstance(source, scene.Scene)
            and time.monotonic() - self._commanded < _COMMAND_SECONDS
        ):
            rates = self._command.twist.angular
            source.turn(rates.z * self._period, rates.y * self._period)
        due = self.get_clock().now()
        picture = self._next_picture()
        if picture is None and self._settings.loop and source.count:
            self._frames = source.frames()
            picture = self._next_picture()
        if picture is None:
            raise Finished
        stamp = due if source.count else self.get_clock().now()
        header = Header(stamp=stamp.to_msg(), frame_id=self._settings.frame_id)
        if isinstance(source, scene.Scene):
            self._info.publish(_scene_info(header))
        self._image.publish(image_message(header, picture))

    def _next_picture(self) -> np.ndarray | None:
        try:
            return next(self._frames, None)
        except Incomplete as note:
            self.get_logger().warning(str(note), once=True)
            return None
        except ValueError as error:
            raise SystemExit(f"error: {error}") from None


def _scene_info(header: Header) -> CameraInfo:
    return CameraInfo(
        header=header,
        width=scene.WIDTH,
        height=scene.HEIGHT,
        distortion_model="plumb_bob",
        d=[0.0] * 5,
        k=scene.CAMERA_MATRIX.ravel(),
        r=np.eye(3).ravel(),
        p=(scene.CAMERA_MATRIX @ np.eye(3, 4)).ravel(),
    )


def main() -> None:
    run(CameraNode)
