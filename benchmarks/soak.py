"""Ten minutes of broken frames, new ROIs, parameter changes and camera restarts."""

from __future__ import annotations

import itertools
import sys
import time

import numpy as np
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image

from testbed.driven import Driven
from testbed.encodings import encode
from testbed.rig import Rig
from testbed.stage import PLAIN_PRESETS, Stage, walk

from .memory import resident_megabytes

_ROUNDS, _WARM_ROUNDS, _FRAMES = 60, 12, 300
_ALLOWED_MEGABYTES = 5


def main() -> None:
    stage, boxes = Stage(640, 480), walk(50)
    boxes += boxes[::-1]
    films = [[encode(stage.frame(box), name) for box in boxes] for name in ("bgr8", "yuyv", "nv12")]
    broken = Image(width=640, height=480, encoding="bgr8")
    kinds = itertools.cycle((ReliabilityPolicy.RELIABLE, ReliabilityPolicy.BEST_EFFORT))
    peaks = []
    with Rig() as rig:
        node = Driven(rig, input_timeout=1, lost_timeout=10, buffer_seconds=3)
        rig.node.create_subscription(Image, "kcf_tracker/debug_image", lambda _: None, 1)
        for _, images, preset in zip(
            range(_ROUNDS), itertools.cycle(films), itertools.cycle(PLAIN_PRESETS)
        ):
            node.camera = rig.publisher(
                Image, "image", QoSProfile(depth=1, reliability=next(kinds))
            )
            assert node.set(preset=preset).successful
            sizes = []
            for index in range(_FRAMES):
                node.send(broken if index % 37 == 36 else images[index % len(boxes)])
                if index % 60 == 30:
                    node.send_roi(boxes[index % len(boxes)])
                time.sleep(1 / 30)
                sizes.append(resident_megabytes(node.process.pid))
            rig.node.destroy_publisher(node.camera)
            peaks.append(max(sizes))
        alive, detected = node.process.poll() is None, sum(bool(a.detections) for a in node.arrays)
    growth = np.max(peaks[_WARM_ROUNDS:]) - np.max(peaks[:_WARM_ROUNDS])
    print(f"{node.count} frames sent, {detected} with a detection; still running: {alive}")
    print(f"peak memory {max(peaks):.1f} MB, {growth:+.1f} MB after the first two minutes")
    sys.exit(not alive or bool(growth > _ALLOWED_MEGABYTES))


if __name__ == "__main__":
    main()
