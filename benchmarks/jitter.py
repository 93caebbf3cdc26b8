"""How far the box moves on a still, noisy scene."""

from __future__ import annotations

import numpy as np

from kcf_ros import Box, Tracker
from testbed.stage import Stage, noisy


def main() -> None:
    box = Box(290, 210, 64, 64)
    frame = Stage(640, 480).frame(box)
    print("| Noise, gray levels | Centre, px | Width, px | Drift in 600 frames, px |")
    for sigma in (2, 5, 10):
        tracker = Tracker(noisy(frame, sigma, 0), box)
        boxes = [tracker.update(noisy(frame, sigma, seed)).box for seed in range(1, 601)]
        centres, widths = np.array([b.centre for b in boxes]), [b.width for b in boxes]
        drift = np.linalg.norm(centres[-30:].mean(0) - box.centre)
        print(f"| {sigma} | {centres.std(0).max():.2f} | {np.std(widths):.2f} | {drift:.2f} |")


if __name__ == "__main__":
    main()
