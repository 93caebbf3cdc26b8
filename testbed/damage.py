"""What poor lenses, sensors and radio links do to a picture. Each function returns a `Damage`."""

from __future__ import annotations

import functools

import cv2
import numpy as np

from .episodes import Damage


def streak(share: float, down: bool = False) -> Damage:
    """Motion blur over this share of the width."""

    def damage(frame: np.ndarray, number: int) -> np.ndarray:
        length = int(share * frame.shape[1]) | 1
        return cv2.blur(frame, (1, length) if down else (length, 1))

    return damage


def defocus(share: float) -> Damage:
    return lambda frame, number: cv2.blur(frame, (int(share * frame.shape[1]) | 1,) * 2)


def snow(sigma: float, coloured: bool = False) -> Damage:
    def damage(frame: np.ndarray, number: int) -> np.ndarray:
        noise = _noise(frame.shape[:2], coloured)[number * 37 % 64 :][: len(frame)]
        return cv2.addWeighted(frame, 1, noise, sigma / 32, -4 * sigma)

    return damage


def blocks(quality: int) -> Damage:
    """JPEG of this quality."""

    def damage(frame: np.ndarray, number: int) -> np.ndarray:
        encoded = cv2.imencode(".jpg", frame, (cv2.IMWRITE_JPEG_QUALITY, quality))[1]
        return cv2.imdecode(encoded, cv2.IMREAD_COLOR)

    return damage


def coarse(factor: float) -> Damage:
    """Sent at a lower resolution, and enlarged again."""

    def damage(frame: np.ndarray, number: int) -> np.ndarray:
        small = cv2.resize(frame, None, fx=1 / factor, fy=1 / factor)
        return cv2.resize(small, frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)

    return damage


def colour_dropouts(every: int, frames: int) -> Damage:
    def damage(frame: np.ndarray, number: int) -> np.ndarray:
        if number % every >= frames:
            return frame
        return cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)

    return damage


def negative(frame: np.ndarray, number: int) -> np.ndarray:
    return ~frame


def crosshair(frame: np.ndarray, number: int) -> np.ndarray:
    """White with a black outline, in the middle."""
    frame, (height, width) = frame.copy(), frame.shape[:2]
    for level, thickness in (0, 3), (255, 1):
        middle, size = (width // 2, height // 2), width // 20
        cv2.drawMarker(frame, middle, (level,) * 3, cv2.MARKER_CROSS, size, thickness)
    return frame


@functools.lru_cache(maxsize=4)
def _noise(shape: tuple[int, int], coloured: bool) -> np.ndarray:
    """Round 128, with a sigma of 32, and with rows to spare."""
    draws = np.random.default_rng(0).normal(
        128, 32, (shape[0] + 64, shape[1], 3 if coloured else 1)
    )
    return draws.clip(0, 255).astype(np.uint8).repeat(1 if coloured else 3, axis=2)
