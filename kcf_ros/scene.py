"""The built-in scene: a target that passes behind a pillar, seen from a pan-tilt head.

On the way the exposure drops and recovers, and the head takes a knock. Everything lies on one
wall, whose coordinates are pixels from where the head first points.
"""

from __future__ import annotations

import math
from collections.abc import Generator

import cv2
import numpy as np

from .core.box import Box

WIDTH, HEIGHT, FOCAL_LENGTH = 640, 480, 700.0
CAMERA_MATRIX = np.array(
    [[FOCAL_LENGTH, 0, (WIDTH - 1) / 2], [0, FOCAL_LENGTH, (HEIGHT - 1) / 2], [0, 0, 1]]
)
_WALL = Box(-1100, -600, 2200, 1200)
_PILLAR = Box(20, -600, 140, 1200)
_TRAVEL = 0.5  # of the head, in radians
DARK_FRAMES, _DARK_GAIN = range(50, 175), 0.45
# The knock swings the camera by two of the target's sides in two frames; it then eases back.
KNOCK_FRAME, _KNOCK_RADIANS, _KNOCK_FRAMES = 215, 0.2, (-1, 1, 15, 55)


class Scene:
    """A `Source` whose frames depend on where the head points."""

    name, rate, count = "scene", 30.0, 420

    def __init__(self) -> None:
        self.pan = self.tilt = 0.0
        self._wall, self._target = clutter(int(_WALL.width), int(_WALL.height)), _face()
        self._pillar = _bricks(int(_PILLAR.width), int(_PILLAR.height))

    def turn(self, pan: float, tilt: float) -> None:
        """By these radians, to the left and down."""
        if math.isfinite(pan + tilt):
            self.pan = min(max(self.pan + pan, -_TRAVEL), _TRAVEL)
            self.tilt = min(max(self.tilt + tilt, -_TRAVEL / 2), _TRAVEL / 2)

    def frames(self, start: int = 0) -> Generator[np.ndarray, None, None]:
        yield from map(self.render, range(start, self.count))

    def render(self, index: int) -> np.ndarray:
        picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
        layers = (self._wall, _WALL), (self._target, self._place(index)), (self._pillar, _PILLAR)
        wall_to_image = self._wall_to_image(index)
        for texture, place in layers:
            across, down = place.width / texture.shape[1], place.height / texture.shape[0]
            to_wall = [[across, 0, place.x + across / 2], [0, down, place.y + down / 2], [0, 0, 1]]
            warp = wall_to_image @ to_wall
            cv2.warpPerspective(
                texture, warp, (WIDTH, HEIGHT), picture, borderMode=cv2.BORDER_TRANSPARENT
            )
        if index % self.count - KNOCK_FRAME in (0, 1):
            picture = cv2.blur(picture, (round(FOCAL_LENGTH * _KNOCK_RADIANS / 6) | 1, 1))
        if index % self.count in DARK_FRAMES:
            picture = cv2.convertScaleAbs(picture, alpha=_DARK_GAIN)
        return picture

    def target_box(self, index: int) -> Box:
        """Where the target is in the image, seen or not."""
        x, y, width, height = self._place(index)
        corners = np.array([[[x + i * width, y + j * height] for i in (0, 1) for j in (0, 1)]])
        points = cv2.perspectiveTransform(corners, self._wall_to_image(index))[0] + 0.5
        return Box(*points.min(axis=0).tolist(), *np.ptp(points, axis=0).tolist())

    def hidden_share(self, index: int) -> float:
        place = self._place(index)
        return place.intersection(_PILLAR).width / place.width

    def _place(self, index: int) -> Box:
        """A closed path, so that the scene can loop."""
        phase = 2 * math.pi * index / self.count
        side = 72 * 1.25 ** math.sin(phase - 0.3)
        return Box.around(20 - 240 * math.cos(phase), 60 * math.sin(2 * phase), side, side)

    def _wall_to_image(self, index: int) -> np.ndarray:
        swing = np.interp(index % self.count - KNOCK_FRAME, _KNOCK_FRAMES, (0, 1, 1, 0))
        turns = [0, self.pan - swing * _KNOCK_RADIANS, 0], [self.tilt, 0, 0]
        pan, tilt = (cv2.Rodrigues(np.array(turn))[0] for turn in turns)
        return CAMERA_MATRIX @ tilt @ pan @ np.diag([1, 1, FOCAL_LENGTH])


def clutter(width: int, height: int, seed: int = 0) -> np.ndarray:
    """Overlapping shapes in muted colours."""
    random = np.random.RandomState(seed)
    shades = random.randint(70, 150, (6, 8, 3)).astype(np.uint8)
    picture = cv2.resize(shades, (width, height), interpolation=cv2.INTER_CUBIC)
    for index in range(width * height // 2500):
        x, y, a, b = random.randint((0, 0, 6, 6), (width, height, 60, 60)).tolist()
        colour = (random.randint(50, 170) + random.randint(-25, 25, 3) + (20, 5, -10)).tolist()
        if index % 2:
            cv2.rectangle(picture, (x, y), (x + a, y + b), colour, cv2.FILLED)
        else:
            axes = (a // 2, b // 2)
            cv2.ellipse(picture, (x, y), axes, 7 * index, 0, 360, colour, cv2.FILLED, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def _face() -> np.ndarray:
    picture = np.full((96, 96, 3), (30, 70, 215), np.uint8)
    cv2.rectangle(picture, (9, 9), (86, 86), (60, 195, 250), cv2.FILLED)
    for x in (31, 65):
        cv2.circle(picture, (x, 36), 13, (250, 250, 250), cv2.FILLED, cv2.LINE_AA)
        cv2.circle(picture, (x + 3, 37), 6, (50, 35, 30), cv2.FILLED, cv2.LINE_AA)
    cv2.ellipse(picture, (48, 58), (24, 17), 0, 15, 165, (50, 35, 30), 5, cv2.LINE_AA)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)


def _bricks(width: int, height: int) -> np.ndarray:
    random = np.random.RandomState(1)
    picture = np.full((height, width, 3), (150, 155, 160), np.uint8)
    for row, y in enumerate(range(0, height, 24)):
        for x in range(-(row % 2) * 28, width, 56):
            colour = (np.array((62, 66, 74)) + random.randint(0, 30)).tolist()
            cv2.rectangle(picture, (x + 2, y + 2), (x + 54, y + 22), colour, cv2.FILLED)
    return cv2.GaussianBlur(picture, (0, 0), 0.8)
