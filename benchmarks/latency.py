"""From publishing an image to receiving its detections, beside a relay node."""

from __future__ import annotations

import argparse
import itertools
import os
import random
import sys
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D, Detection2DArray

from kcf_ros import Box, TrackerConfig
from kcf_ros.ros.messages import detection_message, nanoseconds
from kcf_ros.ros.transport import large_frame_environment, loopback_environment
from kcf_ros.tracker import prepare
from testbed.driven import TRACKER, header_at
from testbed.encodings import encode
from testbed.rig import Rig, wait
from testbed.stage import Stage, paste, texture

_RATES = (60, 90, 120, 180, 240, 360, 480)
_DELIVERED = 0.99
_TURNS, _FRAMES_A_TURN = 5, 50
# Size, encoding, targets, and the presets that are compared. One is also sent a detector's boxes.
_DETECTED = "detected"
_CASES = [
    ((640, 480), "bgr8", 1, ["robust", "assisted", _DETECTED]),
    ((640, 480), "yuyv", 1, ["robust"]),
    ((1920, 1080), "bgr8", 1, ["robust"]),
    ((1920, 1080), "yuyv", 1, ["robust"]),
    ((640, 480), "bgr8", 10, ["robust"]),
]


class Line:
    """A camera, and the answers of the one node that reads it."""

    def __init__(self, rig: Rig, image: str, node: str, images: list[Image], seen: int) -> None:
        self._images = itertools.cycle(images + images[::-1])
        self._headers = map(header_at, itertools.count())
        self._answered: dict[int, float] = {}
        self._seen = seen
        rig.node.create_subscription(Detection2DArray, f"{node}/detections", self._on_answer, 100)
        self._camera = rig.publisher(Image, image, 1)
        self._detector = (
            rig.publisher(Detection2DArray, f"{node}/boxes") if node == _DETECTED else None
        )
        self._steps, self._sent = itertools.cycle([*range(15), *range(14, -1, -1)]), deque(maxlen=5)

    def play(self, count: int, rate: float) -> np.ndarray:
        """Each frame's milliseconds; NaN where no answer came with every target in it."""
        sent, start = {}, time.perf_counter()
        for index in range(count):
            image = next(self._images)
            image.header = next(self._headers)
            time.sleep(max(start + index / rate - time.perf_counter(), 0))
            sent[nanoseconds(image.header.stamp)] = time.perf_counter()
            self._camera.publish(image)
            self._sent.append((image.header, next(self._steps)))
            if self._detector and self._answered and index % 3 == 0:
                # Ten boxes at 10 Hz, four frames late, at any moment of a frame's period.
                header, step = self._sent[0]
                boxes = (box.moved(2 * step, step) for box in _places(10))
                found = [detection_message(header, box) for box in boxes]
                time.sleep(random.uniform(0.1, 0.9) / rate)
                self._detector.publish(Detection2DArray(header=header, detections=found))
        self.reached_rate = count / (time.perf_counter() - start)
        time.sleep(0.1)
        return np.array([self._answered.get(key, np.nan) - at for key, at in sent.items()]) * 1e3

    def sustains(self, rate: float) -> bool:
        delivered = np.isfinite(self.play(round(3 * rate), rate)).mean()
        return delivered >= _DELIVERED and self.reached_rate > 0.98 * rate

    def _on_answer(self, answer: Any) -> None:
        if len(answer.detections) == self._seen:
            self._answered[nanoseconds(answer.header.stamp)] = time.perf_counter()


def _places(count: int) -> list[Box]:
    return [Box(60 + 110 * (n % 5), 110 + 190 * (n // 5), 64, 64) for n in range(count)]


def film(size: tuple[int, int], encoding: str, targets: int) -> tuple[list[Image], list[Box]]:
    """Moving targets, each a seventh of the frame's height, and their first boxes."""
    background, zoom = cv2.resize(Stage(640, 480).background, size), size[1] / 480
    boxes = [Box(*(zoom * value for value in place)) for place in _places(targets)]
    images = []
    for step in range(15):
        frame = background.copy()
        for number, box in enumerate(boxes):
            paste(frame, texture(number), box.moved(2 * zoom * step, zoom * step))
        images.append(encode(frame, encoding))
    return images, boxes


def measure(
    size: tuple[int, int], encoding: str, targets: int, presets: list[str], top_rate: bool
) -> Iterator[str]:
    """One row for each preset."""
    images, boxes = film(size, encoding, targets)
    with Rig() as rig:
        rig.start("benchmarks.relay")
        lines = [tracking(rig, preset, images, boxes) for preset in presets]
        lines.append(Line(rig, "relay/image", "relay", images, 0))
        for line in lines:
            line.play(30, 30)
        # They take turns, so that a change in the machine's load meets all.
        turns = [[line.play(_FRAMES_A_TURN, 30) for line in lines] for _ in range(_TURNS)]
        *times, floor = np.hstack(turns)
        medians = np.nanmedian(times, axis=1)
        for preset, line, ours, p50 in zip(presets, lines, times, medians, strict=False):
            top = max(itertools.takewhile(line.sustains, _RATES), default=30) if top_rate else ""
            yield (
                f"| {size[0]} x {size[1]} | {encoding} | {targets} | {preset} "
                f"| {np.isfinite(ours).mean():.1%} | {p50:.2f} | {np.nanpercentile(ours, 99):.2f} "
                f"| {np.nanmedian(floor):.2f} | {p50 / np.nanmedian(floor):.2f} "
                f"| {p50 / medians[0]:.2f} | {top} |"
            )


def tracking(rig: Rig, preset: str, images: list[Image], boxes: list[Box]) -> Line:
    """A node of its own that follows these boxes."""
    names = ("-r", f"__node:={preset}", "-r", f"image:={preset}/image")
    patient = {"input_timeout": 600, "lost_timeout": 0}
    names += "-r", f"detector/detections:={preset}/boxes"
    process = rig.start(
        TRACKER,
        *names,
        preset=preset.replace(_DETECTED, "robust"),
        max_targets=len(boxes),
        **patient,
    )
    wait(lambda: process.poll() or rig.node.count_subscribers(f"{rig.namespace}/{preset}/image"))
    if process.poll():
        sys.exit(process.log)
    line = Line(rig, f"{preset}/image", preset, images, len(boxes))
    # Once there and back, so that the newest frame is the first.
    line.play(2 * len(images), 30)
    choices = rig.publisher(Detection2D, f"{preset}/target")
    for box in boxes:
        choices.publish(detection_message(Header(), box))
    process.expect("Target accepted", len(boxes))
    return line


def can_run(preset: str) -> bool:
    try:
        prepare(TrackerConfig.from_preset(preset.replace(_DETECTED, "robust")))
    except ValueError as error:
        print(f"No row for {preset}: {error}", file=sys.stderr)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="compare these in every case")
    parser.add_argument("--top-rate", action="store_true", help="also find it, which takes minutes")
    parser.add_argument("--only", type=int, help="only this row of cases, counted from 1")
    options = parser.parse_args()
    # This process is the camera, and the allocator reads its settings only at the start.
    os.environ.update(loopback_environment())
    if missing := large_frame_environment():
        os.execve(sys.executable, sys.orig_argv, os.environ | missing)
    print(
        "| Frame | Encoding | Targets | Preset | Detected | p50 ms | p99 ms | Relay ms "
        "| Over the relay | Over the first preset | Top Hz |"
    )
    cases = _CASES[options.only - 1 : options.only] if options.only else _CASES
    for size, encoding, targets, presets in cases:
        ready = list(filter(can_run, options.presets or presets))
        for row in measure(size, encoding, targets, ready, options.top_rate) if ready else []:
            print(row, flush=True)


if __name__ == "__main__":
    main()
