"""A camera that times the answers of the node that reads it."""

from __future__ import annotations

import itertools
import random
import time
from collections import deque
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from sensor_msgs.msg import Image
from vision_msgs.msg import Detection2DArray

from kcf_ros import Box
from kcf_ros.ros.messages import detection_message, nanoseconds
from testbed.driven import header_at
from testbed.encodings import encode
from testbed.rig import Process, Rig
from testbed.stage import Stage, paste, texture

_DELIVERED = 0.99
_FRAMES_A_TURN = 50


class Line:
    """`milliseconds` and `processor_ms` are of its turns. The first process is that node's."""

    def __init__(
        self,
        rig: Rig,
        process: Process,
        node: str,
        images: list[Image],
        seen: int,
        has_detector: bool = False,
    ) -> None:
        self.processes = [process]
        self.milliseconds: list[float] = []
        self._turn_seconds: list[np.ndarray] = []
        self._images = itertools.cycle(images + images[::-1])
        self._headers = map(header_at, itertools.count())
        self._answered: dict[int, float] = {}
        self._seen = seen
        rig.node.create_subscription(Detection2DArray, f"{node}/detections", self._on_answer, 100)
        self._camera = rig.publisher(Image, f"{node}/image", 1)
        self._detector = rig.publisher(Detection2DArray, f"{node}/boxes") if has_detector else None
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

    def take_turn(self) -> None:
        before = np.array([_processor_seconds(each) for each in self.processes])
        self.milliseconds += self.play(_FRAMES_A_TURN, 30).tolist()
        self._turn_seconds.append([_processor_seconds(each) for each in self.processes] - before)

    def processor_ms(self) -> list[float]:
        """For each process: a frame's, in the median turn."""
        return list(np.median(self._turn_seconds, axis=0) * 1e3 / _FRAMES_A_TURN)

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


def _processor_seconds(process: Process) -> float:
    """Of all its threads, DDS's included. Linux counts this in nanoseconds, and `stat` in ticks."""
    threads = Path(f"/proc/{process.pid}/task").glob("*/schedstat")
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9
