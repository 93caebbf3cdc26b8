"""A base follows a walker, in a closed loop with the real tracker.

python -m benchmarks.following [FOLDER]: with a folder of crowd videos the walker is a real one.
"""

from __future__ import annotations

import argparse
import math
from pathlib import Path
from typing import Any

import numpy as np

from testbed.base import Chase, Drive, Wall, corner, held, walk
from testbed.base import Path as Walk
from testbed.corridor import Camera, Gait, TrackerEye, drawn_gait, filmed_gait, hall

SWAY = 0.03  # metres


class Trials:
    def __init__(self, gait: Gait) -> None:
        self._gait = gait

    def run(
        self,
        path: Walk,
        seconds: float,
        walls: list[Wall] | None = None,
        height: float = 0.9,
        eye: dict[str, Any] | None = None,
        chase: dict[str, Any] | None = None,
        **parameters: Any,
    ) -> Drive:
        tracker = TrackerEye(Camera(walls or hall(), self._gait, height), **(eye or {}))
        return Chase(tracker, scanner=tracker.scanner, **(chase or {})).run(
            path, seconds, max_speed=1.6, **parameters
        )

    def halts(self) -> None:
        for source, noise in ("depth", 0.01), ("target_height", None):
            for speed, odometry in (1.0, True), (1.4, True), (0.4, False):
                path = walk(speed, 2.5, start=3, until=12, sway=SWAY)
                options = {"eye": {"depth_noise": noise}, "chase": {"odometry": odometry}}
                drive = self.run(path, 17, **options)
                steady = drive.during(8, 12)
                print(
                    f"Halt from {speed} m/s, by {source}, odometry {odometry}: trails at "
                    f"{steady.range.mean():.1f} m, speed ± {steady.speed.std():.2f} m/s, "
                    f"nearest {drive.during(12).range.min():.2f} m"
                )

    def holds(self) -> None:
        drive = self.run(walk(1.0, 2.5, until=6, sway=SWAY), 18, chase={"obey": held(4, 10)})
        said = drive.time[drive.says("is held")].min(initial=math.inf) - 4
        print(
            f"Held for 6 s: says so after {said:.1f} s, asks for "
            f"{drive.during(9, 10).speed.max():.2f} m/s, nearest {drive.range.min():.2f} m, "
            f"ends at {drive.range[-1]:.2f} m"
        )

    def passes(self) -> None:
        drives = [
            self.run(
                walk(1.0, complex(4, aside), complex(-4, aside), start=3),
                20,
                chase={"odometry": odometry},
                on_loss="pursue",
            )
            for aside in (0.6, -0.9, 1.2)
            for odometry in (True, False)
        ]
        faults = sum(drive.says("stopped:").any() for drive in drives)
        kept = sum(drive.seen[-1] for drive in drives)
        print(f"Walks past, {len(drives)} runs: a fault in {faults}, tracked at the end in {kept}")

    def boxes(self) -> None:
        drive = self.run(walk(0, 4), 4, eye={"depth_noise": None, "click": True}, distance=2.5)
        print(f"A click, by target_height: drives {abs(drive.place[-1]):.2f} m")
        path = walk(0.5, 3.3, start=4, until=14, sway=SWAY)
        drive = self.run(path, 17, height=0.3, eye={"depth_noise": None})
        print(
            f"Cut by the picture, at 0.5 m/s: speed ± {drive.during(8, 14).speed.std():.2f} m/s, "
            f"nearest {drive.range.min():.2f} m"
        )

    def corners(self) -> None:
        for on_loss, speeds in ("stop", (0.5, 1.2)), ("pursue", (1.0, 1.2, 1.4)):
            for speed in speeds:
                path = walk(speed, 3.2, 7, 7 + 8j, start=2, sway=SWAY)
                seconds = 12.5 / speed + 8 if on_loss == "pursue" else 7.5 / speed + 4
                drive = self.run(path, seconds, corner(7), distance=2.5, on_loss=on_loss)
                print(
                    f"Corner at {speed} m/s, {on_loss}: {drive.off_path():.2f} m off the path, "
                    f"{np.abs(drive.place - (6 + 1j)).min():.2f} m from the wall's edge, "
                    f"nearest {drive.range.min():.2f} m, {'found' if drive.seen[-1] else 'lost'}"
                )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path)
    folder = parser.parse_args().folder
    try:
        trials = Trials(filmed_gait(folder) if folder else drawn_gait())
    except ValueError as error:
        parser.error(str(error))
    for case in trials.halts, trials.holds, trials.passes, trials.boxes, trials.corners:
        case()
