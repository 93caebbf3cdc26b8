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
_DECLINING, _GAP_PLAYED = 2.0, 0.8  # seconds
# Of a sequence. In the first, the target comes back at another size.
_RETURNS = 5
# With fewer staged episodes than this, a round also plays fewer of the other lessons.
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
        """In a full round: each person from a random start, or else the sequence."""
        if sequence:
            return [sequence] * coin(episodes / FULL_ROUND)
        chosen = [each for each in people if coin(episodes / FULL_ROUND)]
        return [each.clip(random.choice(each.starts), seconds_after_exit) for each in chosen]

    def varied(trial: Trial) -> Trial:
        """With the real detector, or with the 30 Hz that a caller who gives no times implies."""
        if video.has_detections and coin():
            return trial._replace(detector=Detector.recorded(trial.clip))
        if trial.photo is None and coin():
            return trial._replace(clip=trial.clip._replace(rate=30))
        return trial

    firsts = [person.clip(person.starts[0], 3) for person in people if coin(episodes / FULL_ROUND)]
    for clip in [sequence] if sequence else firsts + clips(3):
        first = random.integers(max(clip.length - _MOST_FRAMES, 0) + 1)
        yield Lesson(kind, varied(Trial(_part(clip, first))))
    for turn in range(_RETURNS if sequence else 1 + video.has_detections):
        for clip in clips(10):
            clip = _part(clip, random.integers(clip.length // 2) if sequence else 0)
            if away := _looked_away(clip, sceneries[random.integers(len(sceneries))], random):
                clip, back = away
                declining = range(back, back + round(_DECLINING * clip.rate))
                resized = sequence and not turn and clip.zoomed(back, 3 ** random.uniform(-1, 1))
                yield Lesson(f"{kind}, return", varied(Trial(resized or clip)), declining)
    for clip in clips(10):
        if coin(0.4) and (trial := from_photo(clip, random)):
            yield Lesson(f"{kind}, photo", varied(trial), range(round(_DECLINING * clip.rate)))
    for kind, clip, box in staged(sequence, sceneries, episodes, random) if sequence else ():
        every, missed = random.choice((6, 12)), random.choice((0.1, 0.6))
        # A cover may be of the target's class, and is then detected in its place.
        detectable = clip._replace(showing=np.ones(clip.length)) if coin() else clip
        detector = Detector.simulated(detectable, random, every, missed)
        yield Lesson(kind, Trial(clip, detector if coin(0.12) and kind != "twin" else None, box))


def _looked_away(clip: Clip, scenery: np.ndarray, random: Random) -> tuple[Clip, int] | None:
    """Only the start of the gap is played, since the rest would teach nothing new."""
    before = random.uniform(0.7, 2.5)
    if not (away := clip.looked_away(before, random.uniform(_GAP_PLAYED, 4), scenery)):
        return None
    (clip, back), end = away, round((before + _GAP_PLAYED) * clip.rate)
    return clip.without(min(end, back), back), min(end, back)


def _part(clip: Clip, first: int) -> Clip:
    return clip.part(first if clip.truth[first, 2:].min() > 6 else 0).part(0, _MOST_FRAMES)
