"""Depth images of blocks on a floor, by ray casting. x is ahead, y to the left and z up."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from kcf_ros import Box
from kcf_ros.imaging.depth import DepthImage
from kcf_ros.imaging.lens import Calibration, Lens

Span = tuple[float, float]


class Block(NamedTuple):
    x: Span
    y: Span
    z: Span


def wall(x: float, y: Span = (-30, 30), z: Span = (0, 3)) -> Block:
    return Block((x, x + 0.1), y, z)


def corridor(half: float, length: float = 12) -> list[Block]:
    sides = [Block((-1, length), y, (0, 3)) for y in ((half, half + 1), (-half - 1, -half))]
    return [*sides, wall(length), Block((-1, length), (-half, half), (2.6, 3))]


def person(x: float, y: float = 0, stride: float = 0) -> list[Block]:
    """1.7 m tall and 0.5 m wide, with their front at `x`, and 0.12 m between their legs."""
    blocks = [
        Block((x, x + 0.22), (y - 0.25, y + 0.25), (0.85, 1.45)),
        Block((x, x + 0.2), (y - 0.09, y + 0.09), (1.45, 1.7)),
    ]
    for side in (-1, 1):
        leg, step = (y + 0.13 * side - 0.07, y + 0.13 * side + 0.07), x + side * stride
        knee = (x + step) / 2
        blocks.append(Block((knee, knee + 0.15), leg, (0.45, 0.85)))
        blocks.append(Block((step, step + 0.15), leg, (0, 0.45)))
    return blocks


class DepthCamera(NamedTuple):
    """Above the origin. Angles are in degrees, and a positive pitch looks down."""

    height: float
    pitch: float = 0
    roll: float = 0
    # A share of the depth, and a share of the pixels.
    noise: float = 0.01
    holes: float = 0
    field_of_view: float = 70
    size: tuple[int, int] = (320, 240)

    @property
    def lens(self) -> Lens:
        return Lens(Calibration.from_fov(self.field_of_view, self.size), False, self.size)

    def see(self, blocks: Iterable[Block], seed: int = 0) -> DepthImage:
        """Nothing is measured nearer than 0.2 m or beyond 15 m."""
        rays, random = self._rays(), np.random.default_rng(seed)
        floor = Block((-99, 99), (-99, 99), (-1, 0))
        depth = np.min([self._depth(block, rays) for block in (floor, *blocks)], axis=0)
        measured = (depth > 0.2) & (depth < 15) & (random.random(depth.shape) >= self.holes)
        depth = np.where(measured, depth, 0) * random.normal(1, self.noise, depth.shape)
        return DepthImage((1000 * depth).astype(np.uint16), 0.001)

    def box(self, blocks: Iterable[Block]) -> Box:
        """Round as much of them as is in the picture."""
        rays = self._rays()
        rows, columns = np.isfinite([self._depth(block, rays) for block in blocks]).any(0).nonzero()
        return Box(columns.min(), rows.min(), np.ptp(columns) + 1, np.ptp(rows) + 1)

    def _rays(self) -> np.ndarray:
        width, height = self.size
        focal = width / 2 / math.tan(math.radians(self.field_of_view / 2))
        pitch, roll = math.radians(self.pitch), math.radians(self.roll)
        row, column = np.mgrid[:height, :width] + 0.5
        place = (column - width / 2 + 1j * (row - height / 2)) / focal * np.exp(1j * roll)
        ahead = math.cos(pitch) - place.imag * math.sin(pitch)
        up = -math.sin(pitch) - place.imag * math.cos(pitch)
        return np.array([ahead, -place.real, up], "f4") + 1e-9

    def _depth(self, block: Block, rays: np.ndarray) -> np.ndarray:
        first, second = (np.array(block) - [[0], [0], [self.height]]).T.astype("f4")
        near, far = first[:, None, None] / rays, second[:, None, None] / rays
        enters, leaves = np.minimum(near, far).max(0), np.maximum(near, far).min(0)
        return np.where((enters > 0) & (enters <= leaves), enters, np.inf)
