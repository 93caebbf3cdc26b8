"""Many starts in each video, so that no one lucky or unlucky run decides a figure."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .clips import Clip
from .videos import Video

_MOST_IN_A_SEQUENCE, _MOST_FOR_A_PERSON = 6, 3
# Of a sequence: the least frames between starts, and the frames after one.
_APART, _LENGTH = 40, 260
_SMALLEST_SIDE, _MOST_OUTSIDE = 8, 2  # pixels
_SECONDS_AFTER_EXIT = 10


class Start(NamedTuple):
    # The sequence or the person that its figures count towards.
    subject: str
    # It takes the next gap, cover and event of each list, so that all come equally often.
    turn: int
    clip: Clip
    has_detections: bool


def starts_in(video: Video, quick: bool) -> Iterator[Start]:
    """Every second one is mirrored. `quick` takes one start of each subject."""
    for subject, first_turn, clips in _in_crowd(video) if video.is_crowd else _in_sequence(video):
        for number, clip in enumerate(clips):
            if not quick or number == first_turn // 7 % len(clips):
                shown = clip.mirrored() if number % 2 else clip
                yield Start(subject, first_turn + number, shown, video.has_detections)


def _in_sequence(video: Video) -> Iterator[tuple[str, int, list[Clip]]]:
    """Each is played towards the farther end, and so some backwards."""
    whole = video.read()
    corners, sides = whole.truth[:, :2], whole.truth[:, 2:]
    beyond = np.maximum(-corners, corners + sides - whole.view[2:])
    usable = np.flatnonzero(((sides >= _SMALLEST_SIDE) & (beyond <= _MOST_OUTSIDE)).all(axis=1))
    clips = [
        whole.part(first, step=1 if first < whole.length / 2 else -1).part(0, _LENGTH)
        for first in _spread(usable.tolist(), _MOST_IN_A_SEQUENCE, _APART)
    ]
    yield video.name, video.seed, clips


def _in_crowd(video: Video) -> Iterator[tuple[str, int, list[Clip]]]:
    for person in video.people():
        firsts = _spread(person.starts, _MOST_FOR_A_PERSON, round(person.whole.rate))
        clips = [person.clip(first, _SECONDS_AFTER_EXIT) for first in firsts]
        yield f"{video.name} {person.number}", video.seed + 8 * person.number, clips


def _spread(numbers: list[int], most: int, apart: int) -> list[int]:
    count = min(most, len(numbers) // apart + 1, len(numbers))
    return [numbers[round(at)] for at in np.linspace(0, len(numbers) - 1, count)]
