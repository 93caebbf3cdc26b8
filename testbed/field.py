"""What drones, domes, thermal cameras and radio links do, staged in annotated video."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.offline.bench import run_together
from kcf_ros.offline.contenders import contender

from . import damage
from .episodes import Episode, Light
from .ordeals import Figures

# Each situation begins at the first frame. The second ends those that pass.
_AT, _OVER, FRAMES = 20, 80, 120
_WIDEST = 720


def _weak_link(episode: Episode) -> None:
    episode.damage(_AT, damage.colour_dropouts(10, 4))
    episode.damage(_AT, damage.snow(20))


def _polarity(episode: Episode) -> None:
    episode.relight(0, Light(saturation=0))
    episode.damage(_AT, damage.negative)


def _crosshair(episode: Episode) -> None:
    width, height = episode.size
    across = 0.5 + 0.2 * np.clip((np.arange(FRAMES) - 40) / 60, 0, 1)
    episode.film(episode.size, np.column_stack((width * across, np.full(FRAMES, height / 2))))
    episode.damage(0, damage.crosshair)


def _leaves(episode: Episode) -> None:
    boxes = [episode.box(index) or Box(0, 0, 0, 0) for index in range(FRAMES)]
    places = np.array([box.centre for box in boxes])
    out = np.interp(np.arange(FRAMES), (_AT, _AT + 20, _OVER - 20, _OVER), (0, 1, 1, 0))
    places[:, 0] += out * (episode.size[0] + 1.5 * boxes[0].width - places[:, 0])
    episode.film(episode.size, places)


SITUATIONS: dict[str, Callable[[Episode], None]] = {
    "bank": lambda episode: episode.roll(_AT, 45, 15),
    "spin": lambda episode: episode.roll(_AT, 180, 60),
    "flip": lambda episode: episode.turn_over(_AT),
    "blur": lambda episode: episode.damage(_AT, damage.streak(0.025), _OVER - _AT),
    "analog": _weak_link,
    "blocky": lambda episode: episode.damage(_AT, damage.blocks(8)),
    "smear": lambda episode: episode.smear(30, 30),
    "freeze": lambda episode: episode.freeze(30, 30),
    "polarity": _polarity,
    "crosshair": _crosshair,
    "leaves": _leaves,
    "near": lambda episode: episode.approach(_AT, 0.6, 1.8, 50),
}


def survived(
    frames: Sequence[np.ndarray], truth: np.ndarray, tracker: str, none: bool = False
) -> dict[str, Figures]:
    """By situation, for a tracker as `kcf bench` names it. Empty if the video does not serve."""
    if len(truth) < FRAMES or np.isnan(truth).any():
        return {}
    if frames[0].shape[1] > _WIDEST:
        frames = [cv2.resize(f, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) for f in frames]
        truth = truth / 2
    figures, undisturbed = {}, {"none": lambda episode: None} if none else {}
    for name, stage in (undisturbed | SITUATIONS).items():
        episode = Episode(frames, truth)
        stage(episode)
        view = Box(0, 0, *episode.size)
        boxes = [None if episode.hidden[at] else episode.box(at) for at in range(FRAMES)]
        first = (boxes[0] or view).intersection(view)
        (run,) = run_together(map(episode.frame, range(FRAMES)), [(contender(tracker), first)])
        pairs = zip(run.estimates, boxes, strict=True)
        on = [
            bool(box) and found.box.intersection(view).overlap(box.intersection(view)) > 0.1
            for found, box in pairs
        ]
        held, present = run.reported & on, np.array([bool(box) for box in boxes])
        figures[name] = {
            "held": held[_AT:][present[_AT:]].mean(),
            "wrong": (run.reported & ~held)[_AT:].mean(),
            "dead": float(held[-20:].mean() < 0.25),
        }
    return figures
