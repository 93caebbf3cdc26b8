"""Annotated video with things done to it: covers, twins, changes of light, and camera moves.

Frames are drawn only where a tracker looks, which makes thousands of episodes affordable.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kcf_ros import Box


class Pose(NamedTuple):
    """The camera shows the recording's point p at zoom p + (dx, dy), smeared sideways."""

    zoom: float = 1.0
    dx: float = 0.0
    dy: float = 0.0
    blur: int = 0

    def apply(self, box: Box) -> Box:
        return Box(*(self.zoom * value for value in box)).moved(self.dx, self.dy)


class Light(NamedTuple):
    gains: tuple[float, ...] = (1.0, 1.0, 1.0)
    gamma: float = 1.0
    offset: float = 0.0
    saturation: float = 1.0

    def part(self, share: float) -> Light:
        gains = tuple(gain**share for gain in self.gains)
        return Light(
            gains, self.gamma**share, self.offset * share, 1 + share * (self.saturation - 1)
        )

    def apply(self, pixels: np.ndarray) -> np.ndarray:
        if self == Light():
            return pixels
        levels = (
            255 * np.linspace(0, 1, 256)[:, None, None] ** self.gamma * self.gains + self.offset
        )
        pixels = cv2.LUT(pixels, levels.clip(0, 255).astype(np.uint8))
        if self.saturation == 1:
            return pixels
        gray = np.tile((0.114, 0.587, 0.299), (3, 1))
        return cv2.transform(pixels, gray + self.saturation * (np.eye(3) - gray))


class Layer(NamedTuple):
    """A picture, moved by (dx, dy), that shows in this region of the recording."""

    picture: np.ndarray
    region: Box
    dx: float = 0.0
    dy: float = 0.0


@dataclasses.dataclass
class StagedFrame:
    """A `LazyFrame`."""

    shape: tuple[int, int]
    picture: np.ndarray
    pose: Pose
    light: Light
    layers: list[Layer]

    def crop(self, left: int, top: int, right: int, bottom: int) -> np.ndarray:
        pose = self.pose._replace(dx=self.pose.dx - left, dy=self.pose.dy - top)
        return self._draw(pose, right - left, bottom - top, cv2.INTER_LINEAR)

    def thinned(self, width: int, height: int) -> np.ndarray:
        rows, columns = self.shape
        if (self.pose, self.light, self.layers) == (Pose(), Light(), []):
            return self.picture[:rows, :columns]
        scale = min(width / columns, 1)
        pose = Pose(*(scale * value for value in self.pose[:3]), round(scale * self.pose.blur))
        return self._draw(pose, round(scale * columns), round(scale * rows), cv2.INTER_NEAREST)

    def _draw(self, pose: Pose, width: int, height: int, interpolation: int) -> np.ndarray:
        pixels = _warped(self.picture, pose, Box(0, 0, width, height), interpolation)
        for picture, region, dx, dy in self.layers:
            part = pose.apply(region).intersection(Box(0, 0, width, height))
            x, y, across, down = part = Box(*map(int, part))
            if across and down:
                moved = Pose(pose.zoom, pose.dx + pose.zoom * dx, pose.dy + pose.zoom * dy)
                pixels = pixels if pixels.flags.owndata else pixels.copy()
                pixels[y : y + down, x : x + across] = _warped(picture, moved, part, interpolation)
        return self.light.apply(cv2.blur(pixels, (pose.blur | 1, 1)) if pose.blur else pixels)


def _warped(picture: np.ndarray, pose: Pose, part: Box, interpolation: int) -> np.ndarray:
    zoom, dx, dy = pose.zoom, pose.dx - part.x, pose.dy - part.y
    if zoom == 1:
        (top, bottom), (left, right) = (
            (min(max(start, 1 - length), size - 1), min(max(start, 1 - length), size - 1) + length)
            for start, length, size in zip(
                (-round(dy), -round(dx)), part[:1:-1], picture.shape, strict=False
            )
        )
        view = picture[max(top, 0) : bottom, max(left, 0) : right]
        borders = -top, bottom - len(picture), -left, right - picture.shape[1]
        if max(borders) <= 0:
            return view
        return cv2.copyMakeBorder(
            view, *(max(border, 0) for border in borders), cv2.BORDER_REPLICATE
        )
    matrix = np.array([[zoom, 0, dx + (zoom - 1) / 2], [0, zoom, dy + (zoom - 1) / 2]])
    return cv2.warpAffine(
        picture, matrix, part[2:], flags=interpolation, borderMode=cv2.BORDER_REPLICATE
    )


class Episode:
    """Each method stages one event, from the frame `at` on."""

    def __init__(self, pictures: Sequence[np.ndarray], truth: np.ndarray) -> None:
        self._pictures, self._truth, self.length = pictures, truth, len(truth)
        self._shape = pictures[0].shape[:2]
        self._poses, self._lights = [Pose()] * self.length, [Light()] * self.length
        self._layers: list[list[Layer]] = [[] for _ in truth]
        # The share of the target that is covered.
        self.hidden = np.zeros(self.length)

    def frame(self, index: int) -> StagedFrame:
        staging = self._poses[index], self._lights[index], self._layers[index]
        return StagedFrame(self._shape, self._pictures[index], *staging)

    def box(self, index: int) -> Box | None:
        """The target's, unless it is absent or its centre is out of the frame."""
        box = self._poses[index].apply(self._place(index))
        (x, y), (height, width) = box.centre, self._shape
        return box if 0 < x < width and 0 < y < height else None

    def relight(self, at: int, light: Light, over: int = 1) -> None:
        for index in range(at, self.length):
            self._lights[index] = light.part(min((index - at + 1) / over, 1))

    def zoom(self, at: int, factor: float, over: int = 1) -> None:
        """About the target."""
        x, y = self._place(at).centre
        self._move(at, over, lambda done: Pose(z := factor**done, x * (1 - z), y * (1 - z)))

    def close_in(self, at: int, factor: float, over: int) -> None:
        """A slow zoom that keeps the target where it would have been."""
        for index in range(at, self.length):
            zoom, (x, y) = factor ** min((index - at + 1) / over, 1), self._place(index).centre
            self._poses[index] = Pose(zoom, x * (1 - zoom), y * (1 - zoom))

    def jolt(self, at: int, sides: float, over: int = 2, rise: float = 0.0) -> None:
        """Towards the middle, blurred, by this many box sides or a third of the frame."""
        box, width = self._place(at), self._shape[1]
        reach = np.copysign(min(sides * box.side, width / 3), width / 2 - box.centre[0])
        self._move(at, over, lambda done: Pose(1, reach * done, reach * rise * done))
        for index in range(at, min(at + over, self.length)):
            self._poses[index] = self._poses[index]._replace(blur=int(abs(reach) / over / 3))

    def film(self, size: tuple[int, int], places: np.ndarray, blur: int = 0) -> None:
        """A smaller camera, that has the target's centre at these places, one a frame."""
        self._shape = size[1], size[0]
        moves = places - self._truth[:, :2] - self._truth[:, 2:] / 2
        self._poses = [Pose(1, *move.round(), blur * (i > 0)) for i, move in enumerate(moves)]

    def push_out(self, at: int, share: float, edge: int, over: int = 20) -> None:
        """A pan that leaves this share of the target past the top, left, bottom or right."""
        axis = 1 - edge % 2
        for index in range(at, self.length):
            start, side = self._truth[index, axis::2]
            goal = -share * side if edge < 2 else self._shape[1 - axis] - (1 - share) * side
            shift = round((goal - start) * min((index - at) / over, 1))
            self._poses[index] = Pose(1, shift * (1 - axis), shift * axis)

    def cover(
        self, at: int, frames: int, scenery: np.ndarray, closing: int = 10, edge: int = 0,
        margin: float = 1.2, opening: int = 1, sliding: bool = False,
    ) -> None:  # fmt: skip
        """A blind comes from the top, left, bottom or right (`edge`), and is shut at `at`."""
        path = np.array([Box(*row).scaled(margin, margin) for row in self._truth[at : at + frames]])
        corner = path[:, :2].min(axis=0)
        shut = Box(*corner, *((path[:, :2] + path[:, 2:]).max(axis=0) - corner))
        scenery = cv2.resize(scenery, self._pictures[0].shape[1::-1])
        if np.abs(np.diff(self._pictures[0][::8, ::8].astype(int))).max() < 8:  # a gray video
            scenery = np.ascontiguousarray(scenery[:, :, [1, 1, 1]])
        for index in range(max(at - closing, 1), min(at + frames + opening, self.length)):
            gap = max((at - index) / closing, 0) + min((at + frames - 1 - index) / opening, 0)
            across, down = ((0, -1), (-1, 0), (0, 1), (1, 0))[edge]
            dx, dy = gap * across * shut.width, gap * down * shut.height
            region = shut.moved(dx, dy) if sliding else shut.moved(dx, dy).intersection(shut)
            self._layers[index].append(Layer(scenery, region, dx * sliding, dy * sliding))
            box = self._place(index)
            self.hidden[index] = min(region.intersection(box).side / box.side, 1) ** 2

    def twin(self, across: float, down: float, lag: int = 0) -> None:
        """The target as it was `lag` frames before, this many of its own sizes away."""
        for index in range(self.length):
            box, then = self._place(index), max(index - lag, 0)
            place = self._place(then)
            dx, dy = box.x - place.x + across * box.width, box.y - place.y + down * box.height
            layer = Layer(self._pictures[then], place.scaled(1.15, 1.15).moved(dx, dy), dx, dy)
            self._layers[index].insert(0, layer)

    def _place(self, index: int) -> Box:
        return Box(*self._truth[index].tolist())

    def _move(self, at: int, over: int, pose: Callable[[float], Pose]) -> None:
        for index in range(at, self.length):
            self._poses[index] = pose(min((index - at + 1) / over, 1))
