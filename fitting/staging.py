"""Random episodes of one sequence. What the fit is not shown, the score cannot know."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from evaluation.clips import Clip
from kcf_ros import Box
from testbed import damage
from testbed.episodes import Damage, Episode, Light

Random = np.random.Generator

# Each kind's share of the episodes, and its length in frames.
_KINDS = {
    "plain": (0.06, 160),
    "cover": (0.36, 90),
    "twin": (0.06, 100),
    "light": (0.07, 50),
    "damage": (0.16, 70),
    "edge": (0.07, 60),
    "jolt": (0.02, 40),
    "zoom": (0.03, 50),
    "pan": (0.03, 50),
    "away": (0.06, 120),
    "roll": (0.04, 60),
    "near": (0.04, 70),
}


def staged(
    sequence: Clip, sceneries: list[np.ndarray], count: int, random: Random
) -> Iterator[tuple[str, Clip, Box]]:
    """The kind, the episode at 30 Hz, and a first box that is a little off."""
    sequence = sequence.small()
    pictures, truth = sequence.frames, sequence.truth
    for kind in random.choice(list(_KINDS), count, p=[share for share, _ in _KINDS.values()]):
        length = _KINDS[kind][1]
        # Targets in data sets nearly always move, and a robot's often stand still.
        speed = random.choice((1, 2, 0.1), p=(0.76, 0.12, 0.12))
        order = np.arange(0, len(truth) - 0.5, speed).astype(int)[:: random.choice((1, -1))]
        order = order[random.integers(max(len(order) - length, 0) + 1) :][:length]
        boxes = truth[order]
        if not (boxes[0, 2:] > 6).all() or (kind != "plain" and np.isnan(boxes).any()):
            continue
        episode = Episode([pictures[index] for index in order], boxes)
        _stage(
            kind, episode, pictures[order[0]], sceneries[random.integers(len(sceneries))], random
        )
        first, view = episode.box(0), Box(0, 0, *episode.frame(0).shape[1::-1])
        if first and first.intersection(view).side > 0.8 * first.side:
            dx, dy, across, down = random.normal(0, 0.04, 4)
            first = first.moved(dx * first.width, dy * first.height).scaled(1 + across, 1 + down)
            yield kind, Clip.filmed(episode), first


def _stage(
    kind: str, episode: Episode, picture: np.ndarray, scenery: np.ndarray, random: Random
) -> None:
    def between(low: float, high: float) -> float:
        return float(np.exp(random.uniform(np.log(low), np.log(high))))

    length, (height, width) = episode.length, picture.shape[:2]
    at = int(random.integers(5, length * 0.55))
    if kind == "light" or random.random() < 0.08:
        when = at if kind == "light" else random.integers(length)
        episode.relight(when, _light(random), random.choice((1, 1, 4, 15)))
    if kind == "damage" or random.random() < 0.08:
        when = at if kind == "damage" else int(random.integers(length))
        frames = random.choice((length, length, 10, 30))
        for _ in range(random.choice((1, 1, 2))):
            episode.damage(when, _damage(random), frames)
    if kind == "twin":
        angle, sides = random.uniform(0, 2 * np.pi), random.uniform(1.7, 4)
        gain = random.choice((1, 1, between(1.25, 1.8), between(0.5, 0.8)))
        episode.twin(sides * np.cos(angle), sides * np.sin(angle), random.choice((0, 5)), gain)
    if kind in ("cover", "twin"):
        cover = _cover(picture, scenery, episode.box(at), random)
        episode.cover(
            at, random.integers(10, 40), cover, random.integers(1, 16), random.integers(4),
            between(1.1, 1.7), random.choice((1, 1, 8)), random.random() < 0.3,
        )  # fmt: skip
    elif kind == "edge":
        episode.push_out(at // 2, random.uniform(0.15, 0.47), random.integers(4))
    elif kind == "jolt":
        episode.jolt(at, between(1.5, 5), random.integers(1, 4), random.normal(0, 0.2))
    elif kind == "zoom":
        sudden = random.random() < 0.7
        factor = between(1.3, 2.5 if sudden else 3) ** random.choice((1, 1, -1))
        episode.zoom(at, factor, 1 if sudden else random.integers(10, 40))
    elif kind == "roll":
        degrees = random.uniform(20, 150)
        episode.roll(at // 2, random.choice((1, -1)) * degrees, round(degrees / between(1, 6)))
    elif kind == "near":
        episode.approach(
            at // 3, random.uniform(0.4, 0.8), between(1.1, 2.2), random.integers(30, 60)
        )
    elif kind in ("pan", "away"):
        size = min(width, 640), min(height, 480)
        places = np.tile(np.divide(size, 2), (length, 1))
        speed = between(0.04, 0.12) * size[0] if kind == "pan" else between(0.015, 0.05) * size[0]
        way = speed * np.maximum(np.arange(length) - at // 2, 0)
        if kind == "pan":
            reach = 0.35 * size[0]
            places[:, 0] += np.abs((way - reach) % (4 * reach) - 2 * reach) - reach
        else:
            lap = size[0] * between(1.4, 2.2)
            way = np.minimum(way, lap)
            # Right round, or there and back.
            ways = (way + lap / 2) % lap - lap / 2, lap / 2 - np.abs(way - lap / 2)
            places[:, 0] += random.choice((1, -1)) * ways[random.choice((0, 1, 1))]
        episode.film(size, places, int(speed / 3) * (kind == "pan"))


def _cover(picture: np.ndarray, scenery: np.ndarray, box: Box | None, random: Random) -> np.ndarray:
    """Another video's target in this one's place, other scenery, the scene's own, or a blank."""
    (height, width), kind = picture.shape[:2], random.choice(4, p=(0.5, 0.3, 0.12, 0.08))
    if kind == 0 and box:
        x, y = box.centre
        way = round(y - height / 2), round(x - width / 2)
        return np.roll(cv2.resize(scenery, (width, height)), way, (0, 1))
    blank = random.integers(8, size=scenery.shape, dtype=np.uint8) + int(random.integers(248))
    stuff = (scenery, scenery, picture, blank)[kind]
    return np.roll(stuff[::-1], random.integers(400, size=2), (0, 1))


def _damage(random: Random) -> Damage:
    kinds = (
        damage.streak(random.uniform(0.008, 0.04), down=random.random() < 0.5),
        damage.defocus(random.uniform(0.006, 0.025)),
        damage.snow(random.uniform(6, 32), coloured=random.random() < 0.5),
        damage.blocks(int(random.integers(3, 20))),
        damage.coarse(random.uniform(2, 6)),
        damage.colour_dropouts(int(random.integers(5, 16)), int(random.integers(1, 5))),
    )
    return kinds[random.choice(len(kinds), p=(0.2, 0.14, 0.26, 0.2, 0.08, 0.12))]


def _light(random: Random) -> Light:
    gain, contrast = np.exp(random.uniform(-1.1, 0.6)), random.uniform(0.5, 1.4)
    lights = (
        Light((gain,) * 3),
        Light(tuple(np.exp(random.normal(0, 0.15, 3)))),
        Light(gamma=np.exp(random.uniform(-0.6, 0.6))),
        Light((contrast,) * 3, offset=128 * (1 - contrast)),
        Light((gain**0.5,) * 3, saturation=random.choice((0, 0, 0.5))),
    )
    return lights[random.choice(len(lights), p=(0.35, 0.2, 0.12, 0.13, 0.2))]
