"""From publishing an image to receiving its detections, beside a relay node."""

from __future__ import annotations

import itertools
import os
import sys
import time
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray

from kcf_ros import Box
from kcf_ros.ros.messages import detection_message, nanoseconds
from kcf_ros.ros.transport import large_frame_environment, loopback_environment
from testbed.driven import TRACKER, header_at
from testbed.encodings import encode
from testbed.rig import Rig
from testbed.stage import Stage, paste, texture

_RATES = (60, 90, 120, 180, 240, 360, 480)
_DELIVERED = 0.99


class Line:
    """A camera, and the answers of the one node that reads it."""

    def __init__(self, rig: Rig, image: str, node: str, images: list[Image], seen: int) -> None:
        self._images = itertools.cycle(images + images[::-1])
        self._headers = map(header_at, itertools.count())
        self._answered: dict[int, float] = {}
        self._seen = seen
        rig.node.create_subscription(Detection2DArray, f"{node}/detections", self._on_answer, 100)
        self._camera = rig.publisher(Image, image, 1)

    def play(self, count: int, rate: float) -> np.ndarray:
        """Each frame's milliseconds; NaN where no answer came with every target in it."""
        sent, start = {}, time.perf_counter()
        for index in range(count):
            image = next(self._images)
            image.header = next(self._headers)
            time.sleep(max(start + index / rate - time.perf_counter(), 0))
            sent[nanoseconds(image.header.stamp)] = time.perf_counter()
            self._camera.publish(image)
        self.reached_rate = count / (time.perf_counter() - start)
        time.sleep(0.1)
        return np.array([self._answered.get(key, np.nan) - at for key, at in sent.items()]) * 1e3

    def sustains(self, rate: float) -> bool:
        delivered = np.isfinite(self.play(round(3 * rate), rate)).mean()
        return delivered >= _DELIVERED and self.reached_rate > 0.98 * rate

    def _on_answer(self, answer: Any) -> None:
        if len(answer.detections) == self._seen:
            self._answered[nanoseconds(answer.header.stamp)] = time.perf_counter()


def film(size: tuple[int, int], encoding: str, targets: int) -> tuple[list[Image], list[Box]]:
    """Moving targets, each a seventh of the frame's height, and their first boxes."""
    background, zoom = cv2.resize(Stage(640, 480).background, size), size[1] / 480
    places = [Box(60 + 110 * (n % 5), 110 + 190 * (n // 5), 64, 64) for n in range(targets)]
    boxes = [Box(*(zoom * value for value in place)) for place in places]
    images = []
    for step in range(15):
        frame = background.copy()
        for number, box in enumerate(boxes):
            paste(frame, texture(number), box.moved(2 * zoom * step, zoom * step))
        images.append(encode(frame, encoding))
    return images, boxes


def measure(size: tuple[int, int], encoding: str, targets: int = 1) -> str:
    images, boxes = film(size, encoding, targets)
    with Rig() as rig:
        process = rig.start(TRACKER, max_targets=targets, input_timeout=60)
        rig.start("benchmarks.relay")
        tracker = Line(rig, "image", "kcf_tracker", images, targets)
        relay = Line(rig, "relay/image", "relay", images, 0)
        tracker.play(30, 30)
        choices = rig.publisher(Detection2D, "kcf_tracker/target")
        for box in boxes:
            choices.publish(detection_message(Header(), box))
        process.expect("Target accepted", targets)
        # They take turns, so that a change in the machine's load meets both. The first warms up.
        turns = [[line.play(120, 30) for line in (tracker, relay)] for _ in range(6)]
        ours, theirs = np.hstack(turns[1:])
        highest = max(itertools.takewhile(tracker.sustains, _RATES), default=30)
    p50, p99, floor = *np.nanpercentile(ours, (50, 99)), np.nanmedian(theirs)
    return (
        f"| {size[0]} x {size[1]} | {encoding} | {targets} | {np.isfinite(ours).mean():.1%} "
        f"| {p50:.2f} | {p99:.2f} | {floor:.2f} | {p50 / floor:.2f} | {highest} |"
    )


def main() -> None:
    # This process is the camera, and the allocator reads its settings only at the start.
    os.environ.update(loopback_environment())
    if missing := large_frame_environment():
        os.execve(
            sys.executable, [sys.executable, "-m", "benchmarks.latency"], os.environ | missing
        )
    print("| Frame | Encoding | Targets | Detected | p50 ms | p99 ms | Relay ms | Ratio | Top Hz |")
    for size, encoding in itertools.product(((640, 480), (1920, 1080)), ("bgr8", "yuyv")):
        print(measure(size, encoding), flush=True)
    print(measure((640, 480), "bgr8", targets=10))


if __name__ == "__main__":
    main()
