"""A walker in a hall, as a base's camera sees them, and the real tracker looking through it."""

from __future__ import annotations

import cmath
import math
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.engine.inputs import Click
from kcf_ros.imaging.depth import DepthImage
from kcf_ros.imaging.obstacles import Scan
from kcf_ros.scene import clutter

from .base import Base, Sighting, Wall, wall_distances
from .replay import Replay

WIDTH, HEIGHT, FIELD_OF_VIEW = 640, 480, 70.0
FOCAL_LENGTH = WIDTH / 2 / math.tan(math.radians(FIELD_OF_VIEW / 2))
WALKER_HEIGHT, _CEILING, _STRIDE = 1.7, 3.0, 1.4  # metres
_TEXELS, _TILE = 80, 1024  # to a metre, and to the side of a texture
# Pictures with an alpha channel, from head to foot, through one stride or more.
Gait = Sequence[np.ndarray]


def hall(half: float = 8.0, length: float = 40.0) -> list[Wall]:
    corners = [
        complex(x, y) for x, y in ((-12, -half), (length, -half), (length, half), (-12, half))
    ]
    return list(zip(corners, corners[1:] + corners[:1], strict=True))


def drawn_gait(count: int = 24) -> Gait:
    """Someone with a rucksack, from behind."""

    def limb(picture, start, end, thickness, colour):
        ends = (tuple(map(round, point)) for point in (start, end))
        cv2.line(picture, *ends, (*colour, 255), thickness, cv2.LINE_AA)

    pictures = []
    for index in range(count):
        picture, swing = np.zeros((340, 120, 4), np.uint8), math.sin(math.tau * index / count)
        for side in (-1, 1):
            lift, hand = 26 * max(side * swing, 0), (60 + 48 * side, 180 + 12 * side * swing)
            limb(picture, (60 + 17 * side, 175), (60 + 15 * side, 315 - lift), 29, (110, 65, 35))
            limb(picture, (60 + 15 * side, 322 - lift), (60 + 17 * side, 330 - lift), 20, (30,) * 3)
            limb(picture, hand, (hand[0], hand[1] + 8), 13, (130, 160, 215))
            limb(picture, (60 + 38 * side, 72), (hand[0], hand[1] - 8), 19, (35, 45, 175))
        limb(picture, (60, 90), (60, 150), 74, (40, 55, 205))
        limb(picture, (60, 95), (60, 135), 46, (50, 185, 235))
        limb(picture, (42, 120), (78, 120), 5, (30, 60, 70))
        limb(picture, (60, 40), (60, 52), 18, (130, 160, 215))
        limb(picture, (60, 19), (60, 27), 37, (30, 45, 70))
        pictures.append(picture)
    return pictures


def filmed_gait(folder: Path, count: int = 36) -> Gait:
    """The tallest person who stays clear, cut out of one of the crowd videos in this folder."""
    runs = []
    for table in sorted(folder.glob("*/people.csv")) or folder.glob("people.csv"):
        rows = np.loadtxt(table, delimiter=",", skiprows=1)
        video = cv2.VideoCapture(str(table.with_name("video.mp4")))
        size = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        inside = (rows[:, 2:4] > 8).all(axis=1) & (rows[:, 2:4] + rows[:, 4:6] + 8 < size).all(
            axis=1
        )
        for person in np.unique(rows[:, 1]):
            own = rows[inside & (rows[:, 1] == person) & (rows[:, 6] >= 0.95)]
            spans = (own[start : start + count] for start in range(len(own) - count + 1))
            runs += [(span, table) for span in spans if np.ptp(span[:, 0]) == count - 1]
    if not runs:
        raise ValueError(f"{folder} has no people.csv in which someone is clear for {count} frames")
    run, table = max(runs, key=lambda run: run[0][:, 5].min())
    video, pictures = cv2.VideoCapture(str(table.with_name("video.mp4"))), []
    video.set(cv2.CAP_PROP_POS_FRAMES, run[0, 0])
    for x, y, width, height in run[:, 2:6].round().astype(int).tolist():
        around = video.read()[1][y - 8 : y + height + 8, x - 8 : x + width + 8].copy()
        labels = np.zeros(around.shape[:2], np.uint8)
        cv2.grabCut(around, labels, (8, 8, width, height), None, None, 2, cv2.GC_INIT_WITH_RECT)
        pictures.append(np.dstack([around, 255 * (labels & 1)])[8:-8, 8:-8])
    return pictures + pictures[-2:0:-1]


class Camera:
    """Level, and fixed to the base."""

    def __init__(self, walls: Sequence[Wall], gait: Gait, height: float = 0.9) -> None:
        self.walls, self._gait, self._height = walls, gait, height
        # The walls' texture lies above the floor's.
        self._atlas = np.vstack(
            [clutter(_TILE, _TILE, 3) // 2 + 95, clutter(_TILE, _TILE, 4) // 3 + 60]
        )
        self._right = (np.arange(WIDTH) + 0.5 - WIDTH / 2) / FOCAL_LENGTH
        self._down = ((np.arange(HEIGHT) + 0.5 - HEIGHT / 2) / FOCAL_LENGTH).astype("f4")[:, None]
        self._flat = np.where(self._down > 0, height, height - _CEILING).astype("f4") / self._down
        self._walked, self._last = 0.0, complex(math.nan)

    def box(self, base: Base, walker: complex) -> Box:
        seen, (rows, columns) = base.sight(walker), self._picture().shape[:2]
        scale = FOCAL_LENGTH / max(seen.real, 0.1)
        middle = (
            WIDTH / 2 - seen.imag * scale,
            HEIGHT / 2 + (self._height - WALKER_HEIGHT / 2) * scale,
        )
        return Box.around(*middle, WALKER_HEIGHT * scale * columns / rows, WALKER_HEIGHT * scale)

    def render(self, base: Base, walker: complex) -> tuple[np.ndarray, np.ndarray]:
        """The picture, and its depth in metres."""
        self._walked += np.nan_to_num(abs(walker - self._last))
        self._last = walker
        rays = (1 - 1j * self._right) * cmath.rect(1, base.heading)
        hits = np.array([wall_distances(base.place, rays, wall) for wall in self.walls])
        far, along = hits[hits[:, 0].argmin(axis=0), :, range(WIDTH)].T.astype("f4")
        depth, on_wall = np.minimum(far, self._flat), far < self._flat
        rays = rays.astype("c8")
        across = np.where(on_wall, along, base.place.real + rays.real * depth)
        down = np.where(on_wall, self._down * depth + 4, base.place.imag + rays.imag * depth)
        rows = np.abs(down * _TEXELS + 300).clip(0, _TILE - 2) + ~on_wall * np.float32(_TILE)
        picture = cv2.remap(
            self._atlas, across * _TEXELS, rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP
        )
        picture = cv2.blur(picture, (2, 2))
        self._add_walker(picture, depth, self.box(base, walker), base.sight(walker).real)
        return picture, depth

    def _picture(self) -> np.ndarray:
        return self._gait[int(self._walked / _STRIDE * min(len(self._gait), 32)) % len(self._gait)]

    def _add_walker(self, picture: np.ndarray, depth: np.ndarray, box: Box, metres: float) -> None:
        x, y, width, height = map(int, box.intersection(Box(0, 0, WIDTH, HEIGHT)))
        if metres < 0.2 or min(width, height) < 1:
            return
        walker = self._picture()
        scale = box.height / walker.shape[0]
        walker = cv2.GaussianBlur(walker, (0, 0), 0.4 / scale)
        warp = np.array([[scale, 0, box.x - x], [0, scale, box.y - y]])
        layer, part = (
            cv2.warpAffine(walker, warp, (width, height)),
            np.s_[y : y + height, x : x + width],
        )
        cover = layer[:, :, 3] / np.float32(255) * (depth[part] > metres)
        picture[part] = cv2.blendLinear(layer[:, :, :3].copy(), picture[part], cover, 1 - cover)
        depth[part][cover > 0.5] = metres


class TrackerEye:
    """The tracker node's engine behind that camera. The walker is chosen on the first frame."""

    def __init__(
        self, camera: Camera, depth_noise: float | None = 0.01, click: bool = False, seed: int = 0
    ) -> None:
        """Without `depth_noise` there is no depth, and the range is from the walker's height."""
        self.camera, self._depth_noise, self._click = camera, depth_noise, click
        self.replay = Replay(horizontal_fov=FIELD_OF_VIEW, target_height=WALKER_HEIGHT)
        self._random = np.random.default_rng(seed)
        self._grain = self._random.integers(0, 5, (2 * HEIGHT, WIDTH, 3), np.uint8)
        self.picture: np.ndarray | None = None
        self._scan: Scan | None = None

    def scanner(self, *_: object) -> Scan | None:
        """The obstacles in the last look's depth."""
        return self._scan

    def look(self, time: float, base: Base, target: complex) -> Sighting | None:
        replay, first = self.replay, self.picture is None
        picture, depth = self.camera.render(base, target)
        self.picture = cv2.add(picture, self._grain[self._random.integers(HEIGHT) :][:HEIGHT])
        if self._depth_noise is not None:
            # One error for the whole image, since that of single pixels would average out.
            depth = DepthImage(depth * self._random.normal(1, self._depth_noise), 1.0)
            replay.engine.take_depth(round((replay.now + replay.period) * 1e9), depth, replay.now)
            self._scan = replay.engine.obstacles(depth, replay.now)
        stamp = replay.show(self.picture)
        report, box = replay.reports[-1], self.camera.box(base, target)
        if first and self._click:
            replay.send(Click(box.centre[0], box.y + 0.35 * box.height, stamp))
        elif first:
            replay.choose(stamp, box.intersection(Box(0, 0, WIDTH, HEIGHT)))
        if not report.seen or not (ray := report.seen[0].ray):
            return None
        point = report.position and report.position.point
        return Sighting(-math.atan2(ray[0], ray[2]), point and complex(point[2], -point[0]))
