"""The core's speed beside OpenCV's trackers, by stage, and by frame size: speed.py [FOLDER]"""

from __future__ import annotations

import collections
import contextlib
import os
import sys
import time
import timeit
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2
import numpy as np
import scipy.fft

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.filter.features import Features
from kcf_ros.core.filter.fourier import rfft2
from kcf_ros.core.filter.locator import Locator
from kcf_ros.core.frame import sample
from kcf_ros.core.pursuit.camera import Camera
from kcf_ros.core.pursuit.guarded import GuardedPursuit
from kcf_ros.core.pursuit.judge import Judge
from kcf_ros.core.pursuit.search import Search
from kcf_ros.offline.bench import bench, run_together
from kcf_ros.offline.contenders import contender, ours
from kcf_ros.offline.report import means, table
from kcf_ros.offline.sequences import Sequence, find_sequences
from kcf_ros.scene import Scene
from testbed.stage import Stage, walk

_RACES = [
    ("robust", "opencv-csrt", "mean_ms"),
    ("kcf", "opencv-kcf-ungated", "mean_ms"),
    ("mosse", "opencv-mosse", "ms"),
    *([("assisted", "nanotrack", "mean_ms")] if "KCF_MODEL_DIR" in os.environ else []),
]
_STAGES = {
    "locate": [(Locator, "locate")],
    "judge": [(Judge, "__call__")],
    "camera": [(Camera, "motion"), (Camera, "view")],
    "learn": [(GuardedPursuit, "_learn_from")],
    "search": [(Search, "challenger")],
    "watch": [(Search, "watch")],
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

    def whole(part: str, method: Any) -> Any:
        def call(*arguments: Any) -> Any:
            began = time.perf_counter()
            result = method(*arguments)
            parts[part] += time.perf_counter() - began
            return result

        return call

    parts: dict[str, float] = collections.defaultdict(float)
    with contextlib.ExitStack() as stack:
        for stage, methods in _STAGES.items():
            for owner, name in methods:
                stack.enter_context(patch.object(owner, name, timed(stage, getattr(owner, name))))
        for name in "answer", "learn":
            method = whole(name, getattr(GuardedPursuit, name))
            stack.enter_context(patch.object(GuardedPursuit, name, method))
        bench(sequences, {"robust": contender("robust")}, 0, 1)
    total = sum(parts.values())
    print(", ".join(f"{stage} {seconds[stage] / total:.0%}" for stage in _STAGES))
    print(f"The answer takes {parts['answer'] / total:.0%} of a frame's time")


def _microseconds(call: Any) -> float:
    return min(timeit.repeat(call, number=200, repeat=7)) / 200 * 1e6


def ffts() -> None:
    print("| Signal | Ours, µs | SciPy | OpenCV | NumPy |")
    for shape in (20, 20, 34), (20, 20, 1), (48, 64, 1):
        signal = np.random.default_rng(0).random(shape, np.float32)
        # Each peer gets the layout that suits it, at no charge.
        planes = np.ascontiguousarray(signal.transpose(2, 0, 1))
        calls = (
            lambda: rfft2(signal),  # noqa: B023
            lambda: scipy.fft.rfft2(planes),  # noqa: B023
            lambda: [cv2.dft(plane) for plane in planes],  # noqa: B023
            lambda: np.fft.rfft2(planes),  # noqa: B023
        )
        print(f"| {shape} |", " | ".join(f"{_microseconds(call):.1f}" for call in calls), "|")


def floor() -> None:
    """What any such filter must do on a frame, with warm caches."""
    frame, region = Stage(640, 480).background, Box(200, 150, 150, 150)
    features, patch = Features("hog+color"), sample(frame, region, 80, 80)
    grid = features(patch)[0]
    calls = lambda: sample(frame, region, 80, 80), lambda: features(patch), lambda: rfft2(grid)
    print("Sampling {:.0f} µs, features {:.0f}, one FFT {:.0f}".format(*map(_microseconds, calls)))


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
    ffts()
    floor()


if __name__ == "__main__":
    main()
