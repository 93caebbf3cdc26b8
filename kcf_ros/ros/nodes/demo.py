"""kcf_demo: send the ROI, start the camera, print what the tracker says, and save its pictures."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from pathlib import Path

from rclpy.node import Node
from sensor_msgs.msg import Image, RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D

from ...core.box import checked_box
from ...core.frame import frame_size
from ...core.settings import setting
from ...imaging.images import read_image, whole
from ...imaging.levels import Levels
from ...offline.numbers import parse_box
from ...offline.outputs import VideoFile, check_outputs
from ...scene import Scene
from ..messages import box_of, class_and_score
from ..parameters import declare_fixed
from ..running import LATCHED, Finished, every, run
from .camera import SourceSettings

_START_SECONDS = 30.0
# Time for the tracker to discover this node and the camera, once this node has discovered both.
_SETTLE_SECONDS = 1.0
_PRINT_EVERY = 15


@dataclasses.dataclass(frozen=True)
class DemoSettings(SourceSettings):
    roi: str = setting("", "x,y,width,height on the first frame; the scene has its own.")
    output: str = setting("out/demo.mp4", "Where the debug images are saved.")


class DemoNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_demo")
        settings = declare_fixed(self, DemoSettings)
        source = settings.open()
        if not settings.roi and not isinstance(source, Scene):
            raise ValueError("a video needs the target's box on its first frame: x,y,width,height")
        box = parse_box(settings.roi) if settings.roi else Scene().target_box(0)
        with contextlib.closing(source.frames()) as frames:
            x, y, width, height = map(round, checked_box(box, *frame_size(next(frames))))
        self._roi = RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)

        self._output = Path(settings.output)
        self._output.parent.mkdir(parents=True, exist_ok=True)
        check_outputs([self._output], [Path(settings.source)])
        self._video = VideoFile(self._output, source.rate)
        self._levels = Levels()
        self._detections = self._pictures = 0
        self._deadline = time.monotonic() + _START_SECONDS
        self._steps = [self._await_nodes, self._send_roi, self._start_camera]
        self._step_due = 0.0

        self._roi_publisher = self.create_publisher(RegionOfInterest, "kcf_tracker/roi", 1)
        self._play = self.create_client(Trigger, "kcf_camera/play")
        self.create_subscription(String, "kcf_tracker/state", self._on_state, LATCHED)
        self.create_subscription(Detection2D, "kcf_tracker/detection", self._on_detection, 100)
        self.create_subscription(Image, "kcf_tracker/debug_image", self._on_picture, 30)
        every(self, 0.1, self._proceed)

    def destroy_node(self) -> None:
        if self._pictures:
            self._video.keep()
            _say(f"{self._detections} detections; {self._pictures} frames saved in {self._output}")
        self._video.discard()
        super().destroy_node()

    def _proceed(self) -> None:
        if not self._pictures and time.monotonic() > self._deadline:
            raise SystemExit("error: the camera or the tracker did not start")
        if self._steps and time.monotonic() > self._step_due and self._steps[0]():
            self._steps.pop(0)
            self._step_due = time.monotonic() + _SETTLE_SECONDS

    def _await_nodes(self) -> bool:
        return self._play.service_is_ready() and self._roi_publisher.get_subscription_count() > 0

    def _send_roi(self) -> bool:
        self._roi_publisher.publish(self._roi)
        return True

    def _start_camera(self) -> bool:
        self._play.call_async(Trigger.Request())
        return True

    def _on_state(self, state: String) -> None:
        if self._pictures and state.data == "no_input":
            raise Finished
        if not self._steps:
            _say(f"state: {state.data}")

    def _on_detection(self, detection: Detection2D) -> None:
        if self._detections % _PRINT_EVERY == 0:
            box = "x {:6.1f}  y {:6.1f}  width {:5.1f}  height {:5.1f}".format(*box_of(detection))
            _say(f"target {detection.id}:  {box}  score {class_and_score(detection)[1]:.2f}")
        self._detections += 1

    def _on_picture(self, message: Image) -> None:
        self._video.write(whole(read_image(message, self._levels)))
        self._pictures += 1


def _say(text: str) -> None:
    print(text, flush=True)


def main() -> None:
    run(DemoNode)
