"""Resident memory: for each target, over a long run, and over many restarts."""

from __future__ import annotations

import itertools
import os
from pathlib import Path

from kcf_ros import Tracker
from testbed.stage import Stage, walk


def resident_megabytes(pid: int | str = "self") -> float:
    pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6


def main() -> None:
    stage, boxes = Stage(640, 480), walk(30)
    frames = stage.frames(boxes)

    def run(count: int) -> Tracker:
        tracker = Tracker(frames[0], boxes[0])
        hidden_at_times = frames + frames[::-1] + [stage.background] * 10
        for frame in itertools.islice(itertools.cycle(hidden_at_times), count):
            tracker.update(frame)
        return tracker

    run(500)
    start = resident_megabytes()
    kept = [run(70) for _ in range(100)]
    full = resident_megabytes()
    print(f"Memory for each of {len(kept)} targets: {(full - start) / len(kept):.2f} MB")
    run(100_000)
    after_run = resident_megabytes()
    print(f"Growth over 100,000 frames: {after_run - full:.2f} MB")
    for _ in range(1000):
        run(10)
    print(f"Growth over 1,000 restarts: {resident_megabytes() - after_run:.2f} MB")


if __name__ == "__main__":
    main()
