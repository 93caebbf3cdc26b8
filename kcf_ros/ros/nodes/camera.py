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
from ...addresses import shown
from ...core.settings import check_fields, setting
from ...offline.sources import Incomplete, Source, open_source
from ...offline.sources.bag import TopicNeeded
from ..messages import image_message
from ..parameters import declare_fixed
from ..running import Finished, every, run

# Like a real head, the simulated one stops when its commands do.
_COMMAND_SECONDS = 0.5
_RECONNECT_SECONDS = 1.0


@dataclasses.dataclass(frozen=True)
class SourceSettings:
    """Anyone on the network can read a parameter, so `source` keeps only an address's host."""

    source: str = setting("scene", "A video, bag, folder, stream, webcam's number, or scene.")

    def __post_init__(self) -> None:
        if isinstance(self.source, list):  # The usual complaint would quote it.
            raise ValueError("source must be text, not a list")
        check_fields(self)
        vars(self).update(_whole=self.source, source=shown(self.source))

    def open(self, topic: str = "") -> Source:
        return open_source(vars(self)["_whole"], topic)


@dataclasses.dataclass(frozen=True)
class CameraSettings(SourceSettings):
    topic: str = setting("", "A bag's image topic, if it has several.")
    rate_hz: float = setting(0.0, "Frames a second; 0 is the source's own rate.", 0, 1000)
    loop: bool = setting(True, "Start again at the end instead of exiting.")
    paused: bool = setting(False, "Wait for the ~/play service, and then for a subscriber.")
    frame_id: str = setting("camera_optical_frame", "The images' frame.")


class CameraNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_camera")
        self._settings = declare_fixed(self, CameraSettings)
        try:
            self._source = self._settings.open(self._settings.topic)
        except TopicNeeded as error:
            raise ValueError(str(error).replace("--topic", "the parameter topic")) from None
        self._frames = self._source.frames()
        self._dropped = False
        self._playing = self._started = not self._settings.paused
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
        # A box that was drawn on the first frame is wrong for any other, so it must not be lost.
        if self._playing and not self._started:
            self._started = self._image.get_subscription_count() > 0
        if not self._started:
            return
        if self._dropped:
            self._reconnect()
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
        if self._dropped:
            return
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
            self.get_logger().warning(f"{error}. Reconnecting.")
            self._dropped = True
            return None

    def _reconnect(self) -> None:
        time.sleep(_RECONNECT_SECONDS)
        try:
            self._source = self._settings.open()
        except ValueError as error:
            self.get_logger().warning(f"{error}. Still trying.", throttle_duration_sec=30)
        else:
            self.get_logger().info(f"Reconnected to {self._source.name}")
            self._frames, self._dropped = self._source.frames(), False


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
