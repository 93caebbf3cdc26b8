"""What light, moving cameras and poor links do, staged in annotated video."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kcf_ros import Box
from testbed import damage
from testbed.episodes import Episode, Light

from .clips import Clip

# In frames. Each event begins at the first, and those that pass are over by the second.
AT, _OVER = 20, 80
SHORT, LONG = 70, 120


class Event(NamedTuple):
    frames: int
    stage: Callable[[Episode], None]

    def staged_in(self, clip: Clip) -> Clip | None:
        """None if the clip is too short, or its target leaves by itself."""
        clip = clip.part(0, self.frames)
        if clip.length < self.frames or not clip.showing.all():
            return None
        episode = Episode(clip.frames, clip.truth)
        self.stage(episode)
        return Clip.filmed(episode, clip.rate)


def _light(light: Light) -> Event:
    return Event(SHORT, lambda episode: episode.relight(AT, light))


def _weak_link(episode: Episode) -> None:
    episode.damage(AT, damage.colour_dropouts(10, 4))
    episode.damage(AT, damage.snow(20))


def _polarity(episode: Episode) -> None:
    episode.relight(0, Light(saturation=0))
    episode.damage(AT, damage.negative)


def _crosshair(episode: Episode) -> None:
    width, height = episode.size
    across = 0.5 + 0.2 * np.clip((np.arange(LONG) - 40) / 60, 0, 1)
    episode.film(episode.size, np.column_stack((width * across, np.full(LONG, height / 2))))
    episode.damage(0, damage.crosshair)


def _leaves(episode: Episode) -> None:
    boxes = [episode.box(number) or Box(0, 0, 0, 0) for number in range(LONG)]
    places = np.array([box.centre for box in boxes])
    out = np.interp(np.arange(LONG), (AT, AT + 20, _OVER - 20, _OVER), (0, 1, 1, 0))
    places[:, 0] += out * (episode.size[0] + 1.5 * boxes[0].width - places[:, 0])
    episode.film(episode.size, places)


# By scenario, and then by name.
EVENTS = {
    "light": {
        "dark": _light(Light((0.5,) * 3)),
        "bright": _light(Light((1.5,) * 3)),
        "tint": _light(Light((0.85, 1, 1.15))),
        "gray": _light(Light(saturation=0)),
        "gamma": _light(Light(gamma=0.6)),
        "haze": _light(Light((0.5,) * 3, offset=90)),
    },
    "camera": {
        "jolt": Event(SHORT, lambda episode: episode.jolt(AT, 3)),
        "zoom": Event(SHORT, lambda episode: episode.zoom(AT, 2)),
        "edge": Event(SHORT, lambda episode: episode.push_out(AT, 0.4, 1)),
        "bank": Event(LONG, lambda episode: episode.roll(AT, 45, 15)),
        "spin": Event(LONG, lambda episode: episode.roll(AT, 180, 60)),
        "flip": Event(LONG, lambda episode: episode.turn_over(AT)),
        "leaves": Event(LONG, _leaves),
        "near": Event(LONG, lambda episode: episode.approach(AT, 0.6, 1.8, 50)),
    },
    "picture": {
        "blur": Event(LONG, lambda episode: episode.damage(AT, damage.streak(0.025), _OVER - AT)),
        "analog": Event(LONG, _weak_link),
        "blocky": Event(LONG, lambda episode: episode.damage(AT, damage.blocks(8))),
        "smear": Event(LONG, lambda episode: episode.smear(30, 30)),
        "freeze": Event(LONG, lambda episode: episode.freeze(30, 30)),
        "polarity": Event(LONG, _polarity),
        "crosshair": Event(LONG, _crosshair),
    },
}
