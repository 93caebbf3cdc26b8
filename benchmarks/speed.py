"""The core's speed beside OpenCV's trackers, in calls, and by frame size: speed.py [FOLDER]"""

from __future__ import annotations

import collections
import cProfile
import itertools
import os
import sys
import time
import timeit
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy.fft

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.filter.features import Features
from kcf_ros.core.filter.fourier import rfft2
from kcf_ros.core.frame import sample
from kcf_ros.core.pose import Pose
from kcf_ros.offline.bench import bench, run_together
from kcf_ros.offline.contenders import contender, ours
from kcf_ros.offline.report import means, table
from kcf_ros.offline.sequences import Sequence, find_sequences
from kcf_ros.offline.sources import open_source
from kcf_ros.scene import Scene
from testbed.replay import Replay
from testbed.stage import Stage, paste, texture, walk

_RACES = [
    ("robust", "opencv-csrt", "mean_ms"),
    ("kcf", "opencv-kcf-ungated", "mean_ms"),
    ("mosse", "opencv-mosse", "ms"),
    *([("assisted", "nanotrack", "mean_ms")] if "KCF_MODEL_DIR" in os.environ else []),
]


def race(sequences: list[Sequence]) -> None:
    results = bench(sequences, {name: contender(name) for r in _RACES for name in r[:2]}, 0, 1)
    print(table(results))
    mean = means(results)
    for name, peer, figure in _RACES:
        print(f"{name} is {mean[peer][figure] / mean[name][figure]:.1f} times as fast as {peer}")
    print(f"robust's p99 is {mean['robust']['p99_ms'] / mean['robust']['ms']:.1f} times its median")


def calls(sequences: list[Sequence]) -> None:
    """Counted under the profiler. The time in C is then set against a run without it."""
    profile, plain, count = cProfile.Profile(), 0.0, 0
    for sequence in sequences:
        first, *frames = itertools.islice(sequence.frames(), 300)
        timed, counted = (Tracker(first, sequence.truth[0]) for _ in range(2))
        began = time.perf_counter()
        for frame in frames:
            timed.update(frame)
        plain, count = plain + time.perf_counter() - began, count + len(frames)
        with profile:
            for frame in frames:
                counted.update(frame)
    entries = profile.getstats()
    native = [entry for entry in entries if "_native" in str(entry.code)]
    print(
        f"robust takes {plain / count * 1e6:.0f} µs and makes "
        f"{sum(entry.callcount for entry in entries) / count:.0f} calls a frame, "
        f"{sum(entry.callcount for entry in native) / count:.0f} of them into the C loops, where "
        f"it spends {sum(entry.totaltime for entry in native) / plain:.0%} of its time"
    )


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
    frame, region = Stage(640, 480).background, Pose(275 + 225j, 150, 150)
    features, patch = Features("hog+color"), sample(frame, [region], 80, 80)
    grid = features(patch)[0]
    calls = lambda: sample(frame, [region], 80, 80), lambda: features(patch), lambda: rfft2(grid)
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


def many_targets() -> None:
    """In the engine, with what it does after each answer. The two take turns."""
    paths = [
        walk(120, Box(30 + 110 * (n % 5), 60 + 200 * (n // 5), 48, 40), 0.6, 0.4) for n in range(10)
    ]
    frames = [Stage(640, 480).frame() for _ in paths[0]]
    for seed, path in enumerate(paths):
        for frame, box in zip(frames, path, strict=True):
            paste(frame, texture(seed), box)
    seconds = dict.fromkeys((1, 10), 0.0)
    for count in [*seconds] * 3:
        node = Replay(max_targets=count)
        first = node.show(frames[0])
        for path in paths[:count]:
            node.choose(first, path[0])
        began = time.perf_counter()
        for frame in frames[1:]:
            node.show(frame)
        seconds[count] += time.perf_counter() - began
        assert len(node.seen) == count
    print(f"Ten targets take {seconds[10] / seconds[1]:.1f} times as long as one, in the engine")


def main() -> None:
    if any(sys.argv[1:]):
        sequences = find_sequences(Path(sys.argv[1]))[::4]
    else:
        scene = Scene()
        truth = np.array([scene.target_box(index) for index in range(scene.count)])
        sequences = [Sequence("scene", open_source("scene"), truth, Path())]
    race(sequences)
    calls(sequences)
    frame_sizes()
    many_targets()
    ffts()
    floor()


if __name__ == "__main__":
    main()
