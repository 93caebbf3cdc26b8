"""The core's speed beside OpenCV's trackers, by stage, and by frame size: speed.py [FOLDER]"""

from __future__ import annotations

import collections
import contextlib
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
from kcf_ros.core.pursuit.appearance import Memory
from kcf_ros.core.pursuit.trust import Trust

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.filter.locator import Locator
from kcf_ros.core.pursuit.search import Search
from kcf_ros.offline.bench import bench, run_together
from kcf_ros.offline.contenders import contender, ours
from kcf_ros.offline.report import means, table
from kcf_ros.offline.sequences import Sequence, find_sequences
from kcf_ros.scene import Scene
from testbed.stage import Stage, walk

_RACES = (
    ("robust", "opencv-csrt", "mean_ms"),
    ("kcf", "opencv-kcf-ungated", "mean_ms"),
    ("mosse", "opencv-mosse", "ms"),
)
_STAGES = {
    "locate": [(Locator, "locate")],
    "judge": [(Trust, "judge")],
    "size": [(Locator, "fit_size")],
    "learn": [(Locator, "learn"), (Memory, "learn")],
    "search and watch": [(Search, "candidate"), (Search, "watch")],
}


def race(sequences: list[Sequence]) -> None:
    results = bench(sequences, {name: contender(name) for r in _RACES for name in r[:2]}, 0, 1)
    print(table(results))
    mean = means(results)
    for name, peer, figure in _RACES:
        print(f"{name} is {mean[peer][figure] / mean[name][figure]:.1f} times as fast as {peer}")
    print(f"robust's p99 is {mean['robust']['p99_ms'] / mean['robust']['ms']:.1f} times its median")


def stages(sequences: list[Sequence]) -> None:
    seconds: dict[str, float] = collections.defaultdict(float)
    running: list[str] = []

    def timed(stage: str, method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            running.append(stage)
            began = time.perf_counter()
            result = method(*arguments)
            running.pop()
            if not running:  # A stage inside another counts for the outer one.
                seconds[stage] += time.perf_counter() - began
            return result

        return call

    with contextlib.ExitStack() as stack:
        for stage, methods in _STAGES.items():
            for owner, name in methods:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        bench(sequences, {"robust": contender("robust")}, 0, 1)
    for stage in _STAGES:
        print(f"{stage}: {seconds[stage] / sum(seconds.values()):.0%}")


def frame_sizes() -> None:
    boxes = walk(40, Box(200, 200, 72, 64))
    small = Stage(640, 480).frames(boxes)
    films = {
        zoom: [cv2.resize(frame, None, fx=zoom, fy=zoom) for frame in small] for zoom in (1, 6)
    }
    seconds, overlaps = collections.defaultdict(list), {}
    for zoom in [1, 6] * 5:
        truth = zoom * np.array(boxes)
        (run,) = run_together(films[zoom], [(ours(TrackerConfig()), Box(*truth[0]))])
        seconds[zoom] += run.seconds
        overlaps[zoom] = run.overlaps(truth).mean()
    print(
        f"3840 x 2880 takes {np.mean(seconds[6]) / np.mean(seconds[1]):.2f} times as long as "
        f"640 x 480; mean overlap {overlaps[6]:.3f} against {overlaps[1]:.3f}"
    )


def main() -> None:
    if any(sys.argv[1:]):
        sequences = find_sequences(Path(sys.argv[1]))[::4]
    else:
        scene = Scene()
        truth = np.array([scene.target_box(index) for index in range(scene.count)])
        sequences = [Sequence(scene.name, scene, truth, Path())]
    race(sequences)
    stages(sequences)
    frame_sizes()


if __name__ == "__main__":
    main()
