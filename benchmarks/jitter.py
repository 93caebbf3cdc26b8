"""How far the box moves by itself, on a still scene and on video: jitter.py FOLDER [PRESET...]"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.offline.sequences import Sequence, find_sequences
from testbed.cases import opening
from testbed.stage import Stage, noisy


def when_still(config: TrackerConfig) -> tuple[float, float]:
    """The spread of the centre and of the width in pixels, with noise of sigma 5."""
    box = Box(290, 210, 64, 64)
    frame = Stage(640, 480).frame(box)
    tracker = Tracker(noisy(frame, 5, 0), box, config)
    boxes = [tracker.update(noisy(frame, 5, seed)).box for seed in range(1, 301)]
    return np.std([box.centre for box in boxes], axis=0).max(), np.std([box.width for box in boxes])


def on_video(sequence: Sequence, config: TrackerConfig) -> np.ndarray:
    """The second differences of the reported edges, as shares of the box's side."""
    frames, truth = opening(sequence, 200)
    tracker = Tracker(frames[0], truth[0], config)
    found = [tracker.update(frame) for frame in frames[1:]]
    boxes = np.array([each.box if each.visible else [np.nan] * 4 for each in found])
    edges = np.hstack((boxes[:, :2], boxes[:, :2] + boxes[:, 2:]))
    return np.abs(np.diff(edges, 2, axis=0)).mean(axis=1) / np.sqrt(boxes[1:-1, 2:].prod(axis=1))


def main() -> None:
    sequences = find_sequences(Path(sys.argv[1]))[::4]
    print("| Preset | Still: centre, px | Width, px | Video: median | 99th percentile |")
    for preset in sys.argv[2:] or ["robust"]:
        config = TrackerConfig.from_preset(preset)
        centre, width = when_still(config)
        jerks = np.concatenate([on_video(sequence, config) for sequence in sequences])
        median, top = np.nanpercentile(jerks, (50, 99))
        print(f"| {preset} | {centre:.2f} | {width:.2f} | {median:.1%} | {top:.1%} |")


if __name__ == "__main__":
    main()
