"""Save a video of a simulated base that follows a walker round a corner: python -m tools.corner"""

from __future__ import annotations

import argparse
import cmath
import math
from pathlib import Path

import cv2
import numpy as np

from kcf_ros.draw import Mark, overlay
from kcf_ros.offline.outputs import VideoFile
from testbed.base import Base, Chase, Sighting, corner, walk
from testbed.corridor import FIELD_OF_VIEW, HEIGHT, Camera, TrackerEye, drawn_gait

CORNER, SECONDS = 6.0, 14.0
# The view from above: its top left corner in metres, and pixels to a metre.
TOP_LEFT, SCALE = complex(-1.6, 8.6), 46
WALKER, ROBOT = (40, 55, 205), (170, 110, 20)


class Filming(TrackerEye):
    def __init__(self, video: VideoFile) -> None:
        super().__init__(Camera(corner(CORNER), drawn_gait()))
        self._video = video
        self._plan = np.full((HEIGHT, HEIGHT, 3), 245, np.uint8)
        for wall in self.camera.walls:
            cv2.line(self._plan, *map(pixel, wall), (70, 70, 70), 4)

    def look(self, time: float, base: Base, target: complex) -> Sighting | None:
        sighting, status = super().look(time, base, target), self.replay.engine.status()
        found = status.targets[0].estimate
        view = overlay(self.picture, [Mark(found.box, found.score, found.visible)], status.state)
        bodies = (target, WALKER), (base.place, ROBOT)
        for place, colour in bodies:
            cv2.circle(self._plan, pixel(place), 1, colour, cv2.FILLED, cv2.LINE_AA)
        above = self._plan.copy()
        for side in -1, 1:
            edge = cmath.rect(1.5, base.heading + side * math.radians(FIELD_OF_VIEW / 2))
            cv2.line(above, pixel(base.place), pixel(base.place + edge), ROBOT, 1, cv2.LINE_AA)
        for place, colour in bodies:
            cv2.circle(above, pixel(place), SCALE // 4, colour, cv2.FILLED, cv2.LINE_AA)
        text = f"{base.speed:.1f} m/s, {abs(target - base.place):.1f} m apart"
        cv2.putText(above, text, (12, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.6, ROBOT, 1, cv2.LINE_AA)
        self._video.write(np.hstack([view, above]))
        return sighting


def pixel(place: complex) -> tuple[int, int]:
    way = (place - TOP_LEFT) * SCALE
    return round(way.real), round(-way.imag)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=Path("out/corner.mp4"))
    output = parser.parse_args().output
    output.parent.mkdir(parents=True, exist_ok=True)
    path = walk(1.2, 3.2, CORNER, CORNER + 7j, start=1.5, sway=0.03)
    with VideoFile(output, Chase.frame_rate) as video:
        options = {"distance": 2.5, "max_speed": 1.6, "on_loss": "pursue"}
        eye = Filming(video)
        drive = Chase(eye, scanner=eye.scanner).run(path, SECONDS, **options)
    print(f"A base kept within {drive.off_path():.2f} m of a walker's path; saved in {output}")
