"""Write docs/images/demo.gif: the demo's scene, tracked and followed frame by frame."""

from __future__ import annotations

import math
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from kcf_ros import Tracker
from kcf_ros.control.follower import Follower, FollowSettings
from kcf_ros.draw import Mark, overlay
from kcf_ros.scene import FOCAL_LENGTH, HEIGHT, WIDTH, Scene

GIF = Path(__file__).parents[1] / "docs/images/demo.gif"
# The whole picture moves, so each frame costs its full size.
FRAMES, EVERY, SHRINK, COLOURS = 270, 3, 0.5, 96


def pictures() -> Iterator[np.ndarray]:
    scene, follower = Scene(), Follower(FollowSettings())
    tracker = Tracker(scene.render(0), scene.target_box(0))
    for index in range(FRAMES):
        frame, now = scene.render(index), index / scene.rate
        found = tracker.update(frame)
        box, score, visible = found.box, found.score, found.visible
        if visible:
            right, down = box.centre[0] - WIDTH / 2, box.centre[1] - HEIGHT / 2
            follower.see(now, -math.atan2(right, FOCAL_LENGTH), math.atan2(down, FOCAL_LENGTH), now)
        scene.turn(*(rate / scene.rate for rate in follower.command(now + 1 / 60)))
        if index % EVERY == 0:
            small = cv2.resize(frame, None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_AREA)
            mark = Mark(box._make(SHRINK * value for value in box), score, visible)
            yield overlay(small, [mark], "tracking" if visible else "searching")[:, :, ::-1]


if __name__ == "__main__":
    drawn = list(pictures())
    # With a palette for each frame the colours would flicker.
    palette = Image.fromarray(np.vstack(drawn)).quantize(COLOURS, Image.FASTOCTREE)
    first, *rest = (Image.fromarray(rgb).quantize(palette=palette, dither=0) for rgb in drawn)
    first.save(GIF, save_all=True, append_images=rest, duration=1000 * EVERY / Scene.rate, loop=0)
