"""Annotated video with things done to it: covers, twins, light, damage, and camera moves."""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.core.pose import Pose

# Of a whole frame, given its number.
Damage = Callable[[np.ndarray, int], np.ndarray]


class Shot(NamedTuple):
    """The camera shows the recording's point z at gain z + shift, smeared sideways."""

    gain: complex = 1
    shift: complex = 0j
    blur: int = 0

    def apply(self, box: Box) -> Box:
        centre, (zoom, roll) = self.gain * complex(*box.centre) + self.shift, cmath.polar(self.gain)
        return Pose(centre, zoom * box.width, zoom * box.height, roll).box

    def film(self, picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        if (self.gain, self.shift, size) != (1, 0, picture.shape[1::-1]):
            gain, shift = complex(self.gain), self.shift + (self.gain - 1) * (0.5 + 0.5j)
            matrix = np.array(
                [[gain.real, -gain.imag, shift.real], [gain.imag, gain.real, shift.imag]]
            )
            exact = cv2.INTER_NEAREST if gain == 1 else cv2.INTER_LINEAR
            picture = cv2.warpAffine(picture, matrix, size, None, exact, cv2.BORDER_REPLICATE)
        return cv2.blur(picture, (self.blur | 1, 1)) if self.blur else picture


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
    gain: float = 1.0

    def draw(self, frame: np.ndarray) -> None:
        x, y, across, down = map(int, self.region.intersection(Box(0, 0, *frame.shape[1::-1])))
        if across and down:
            shot = Shot(1, complex(self.dx - x, self.dy - y))
            frame[y : y + down, x : x + across] = cv2.convertScaleAbs(
                shot.film(self.picture, (across, down)), alpha=self.gain
            )


class Episode:
    """Each method stages one event, from the frame `at` on. Of camera moves it takes one."""

    def __init__(self, pictures: Sequence[np.ndarray], truth: np.ndarray) -> None:
        self._pictures, self._truth, self.length = pictures, truth, len(truth)
        self._shape = pictures[0].shape[:2]
        self._shots, self._lights = [Shot()] * self.length, [Light()] * self.length
        self._layers: list[list[Layer]] = [[] for _ in truth]
        self._damage: list[list[Damage]] = [[] for _ in truth]
        # The share of the target that is covered.
        self.hidden = np.zeros(self.length)

    @property
    def size(self) -> tuple[int, int]:
        return self._shape[1], self._shape[0]

    def frame(self, index: int) -> np.ndarray:
        frame = self._pictures[index].copy() if self._layers[index] else self._pictures[index]
        for layer in self._layers[index]:
            layer.draw(frame)
        frame = self._lights[index].apply(self._shots[index].film(frame, self._shape[::-1]))
        for damage in self._damage[index]:
            frame = damage(frame, index)
        return frame

    def box(self, index: int) -> Box | None:
        """The target's, unless it is absent or its centre is out of the frame."""
        box = self._shots[index].apply(self._place(index))
        (x, y), (height, width) = box.centre, self._shape
        return box if 0 < x < width and 0 < y < height else None

    def relight(self, at: int, light: Light, over: int = 1) -> None:
        for index in range(at, self.length):
            self._lights[index] = light.part(min((index - at + 1) / over, 1))

    def damage(self, at: int, damage: Damage, frames: int | None = None) -> None:
        for done in self._damage[at:][:frames]:
            done.append(damage)

    def freeze(self, at: int, frames: int) -> None:
        """One picture repeats, and then the video goes on in the present."""
        order = [at if at <= index < at + frames else index for index in range(self.length)]
        self._pictures, self._truth = [self._pictures[index] for index in order], self._truth[order]

    def smear(self, at: int, frames: int) -> None:
        """Packets are lost: a row above the target repeats down to the bottom."""

        def smeared(frame: np.ndarray, number: int) -> np.ndarray:
            row = max(int(self._truth[number, 1]) - 8, 0)
            return frame[np.minimum(np.arange(len(frame)), row)]

        self.damage(at, smeared, frames)
        self.hidden[at : at + frames] = 1

    def zoom(self, at: int, factor: float, over: int = 1) -> None:
        """About the target."""
        centre = complex(*self._place(at).centre)
        self._move(at, over, lambda done: Shot(factor**done, centre * (1 - factor**done)))

    def close_in(self, at: int, factor: float, over: int) -> None:
        """A slow zoom that keeps the target where it would have been."""
        self._about_target(at, over, lambda done: factor**done)

    def roll(self, at: int, degrees: float, over: int) -> None:
        """Clockwise, about the target."""
        self._about_target(at, over, lambda done: cmath.rect(1, math.radians(degrees) * done))

    def turn_over(self, at: int) -> None:
        self._move(at, 1, lambda _: Shot(-1, complex(*self._shape[::-1])))

    def approach(self, at: int, first: float, last: float, over: int) -> None:
        """The target stays in the middle, and grows between these shares of the frame's height."""
        for index in range(self.length):
            done, box = min(max(index - at, 0) / over, 1), self._place(index)
            zoom = self._shape[0] / box.height / (1 / first + done * (1 / last - 1 / first))
            self._shots[index] = Shot(
                zoom, complex(*self._shape[::-1]) / 2 - zoom * complex(*box.centre)
            )

    def jolt(self, at: int, sides: float, over: int = 2, rise: float = 0.0) -> None:
        """Towards the middle, blurred, by this many box sides or a third of the frame."""
        box, width = self._place(at), self._shape[1]
        reach = np.copysign(min(sides * box.side, width / 3), width / 2 - box.centre[0])
        self._move(at, over, lambda done: Shot(1, reach * done * complex(1, rise)))
        for index in range(at, min(at + over, self.length)):
            self._shots[index] = self._shots[index]._replace(blur=int(abs(reach) / over / 3))

    def film(self, size: tuple[int, int], places: np.ndarray, blur: int = 0) -> None:
        """A smaller camera, that has the target's centre at these places, one a frame."""
        self._shape = size[1], size[0]
        moves = places - self._truth[:, :2] - self._truth[:, 2:] / 2
        self._shots = [Shot(1, complex(*at.round()), blur * (i > 0)) for i, at in enumerate(moves)]

    def push_out(self, at: int, share: float, edge: int, over: int = 20) -> None:
        """A pan that leaves this share of the target past the top, left, bottom or right."""
        axis = 1 - edge % 2
        for index in range(at, self.length):
            start, side = self._truth[index, axis::2]
            goal = -share * side if edge < 2 else self._shape[1 - axis] - (1 - share) * side
            shift = round((goal - start) * min((index - at) / over, 1))
            self._shots[index] = Shot(1, shift * 1j**axis)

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

    def twin(self, across: float, down: float, lag: int = 0, gain: float = 1.0) -> None:
        """The target as it was `lag` frames before, so many sizes away and so much lighter."""
        for index in range(self.length):
            box, then = self._place(index), max(index - lag, 0)
            place = self._place(then)
            dx, dy = box.x - place.x + across * box.width, box.y - place.y + down * box.height
            layer = Layer(
                self._pictures[then], place.scaled(1.15, 1.15).moved(dx, dy), dx, dy, gain
            )
            self._layers[index].insert(0, layer)

    def _place(self, index: int) -> Box:
        return Box(*self._truth[index].tolist())

    def _move(self, at: int, over: int, shot: Callable[[float], Shot]) -> None:
        for index in range(at, self.length):
            self._shots[index] = shot(min((index - at + 1) / over, 1))

    def _about_target(self, at: int, over: int, gain: Callable[[float], complex]) -> None:
        for index in range(at, self.length):
            now = gain(min((index - at + 1) / over, 1))
            self._shots[index] = Shot(now, complex(*self._place(index).centre) * (1 - now))
