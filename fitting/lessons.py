"""The random trials that one round of the fit plays in one video."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evaluation.clips import Clip
from evaluation.scenarios import from_photo
from evaluation.trials import Detector, Trial
from evaluation.videos import Video

from .staging import staged

Random = np.random.Generator
# A whole sequence counts for no more than a part of one, so that is all that a round plays.
_MOST_FRAMES = 400
_DECLINING = 2.0  # seconds
# With fewer staged episodes than this, a round also plays fewer of a sequence's other lessons.
FULL_ROUND = 12


class Lesson(NamedTuple):
    kind: str
    trial: Trial
    # Frames on which nothing is taken. A return that is taken at once would teach next to nothing.
    declining: range = range(0)


def lessons_in(
    video: Video, sceneries: list[np.ndarray], episodes: int, random: Random
) -> Iterator[Lesson]:
    kind = "crowd" if video.is_crowd else "sequence"
    people, sequence = (video.people(), None) if video.is_crowd else ([], video.read())

    def coin(chance: float = 0.5) -> bool:
        return bool(random.random() < chance)

    def clips(seconds_after_exit: float) -> list[Clip]:
        """Each person from a random start, or else perhaps the sequence."""
        if sequence:
            return [sequence] * coin(episodes / FULL_ROUND)
        return [each.clip(random.choice(each.starts), seconds_after_exit) for each in people]

    def varied(trial: Trial) -> Trial:
        """With the real detector, or with the 30 Hz that a caller who gives no times implies."""
        if video.has_detections and coin():
            return trial._replace(detector=Detector.recorded(trial.clip))
        if trial.photo is None and coin():
            return trial._replace(clip=trial.clip._replace(rate=30))
        return trial

    for clip in [person.clip(person.starts[0], 3) for person in people] + clips(3):
        first = random.integers(max(clip.length - _MOST_FRAMES, 0) + 1)
        yield Lesson(kind, varied(Trial(_part(clip, first))))
    for clip in clips(10) + (clips(10) if video.has_detections else []):
        clip = _part(clip, random.integers(clip.length // 2) if sequence else 0)
        scenery = sceneries[random.integers(len(sceneries))]
        if away := clip.looked_away(random.uniform(0.7, 2.5), random.uniform(0.7, 5), scenery):
            clip, back = away
            declining = range(back, back + round(_DECLINING * clip.rate))
            yield Lesson(f"{kind}, return", varied(Trial(clip)), declining)
    for clip in clips(10):
        if coin(0.4) and (trial := from_photo(clip, random)):
            yield Lesson(f"{kind}, photo", varied(trial), range(round(_DECLINING * clip.rate)))
    for kind, clip, box in staged(sequence, sceneries, episodes, random) if sequence else ():
        every, missed = random.choice((6, 12)), random.choice((0.1, 0.6))
        # A cover may be of the target's class, and is then detected in its place.
        detectable = clip._replace(showing=np.ones(clip.length)) if coin() else clip
        detector = Detector.simulated(detectable, random, every, missed)
        yield Lesson(kind, Trial(clip, detector if coin(0.12) and kind != "twin" else None, box))


def _part(clip: Clip, first: int) -> Clip:
    return clip.part(first if clip.truth[first, 2:].min() > 6 else 0).part(0, _MOST_FRAMES)
