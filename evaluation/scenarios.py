"""The trials that each start gives, and how each is measured."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from kcf_ros import Box
from kcf_ros.offline.measures import Run
from testbed import damage
from testbed.episodes import Episode

from . import events, measures
from .clips import Clip
from .starts import Start
from .trials import Detector, Trial

WITH_DETECTOR, WITH_SIMULATED = " + detector", " + simulated detector"

_PLAIN_FRAMES, _STILL_FRAMES, _FRAMES_BETWEEN_CLICKS = 200, 40, 70
# A cover closes, hides the target, and is followed by so many frames.
_CLOSING, _HIDDEN, _AFTER_COVER = 10, 30, 30
_SECONDS_BEFORE_GAP, _GAPS = 1.5, (1, 2, 4)
_SECONDS_AFTER_EXIT = 3
# The standard deviation of a click, in sides of the box.
_CLICK_SPREAD = 0.12


class Task(NamedTuple):
    trial: Trial
    measure: Callable[[Run, Clip], measures.Samples]
    # What it adds to its scenario's name.
    variant: str = ""


Scenario = Callable[[Start, np.ndarray], Iterator[Task]]


def plain(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    clip, random = start.clip.part(0, _PLAIN_FRAMES), np.random.default_rng(start.turn)
    yield Task(Trial(clip), measures.of_plain_video)
    if start.has_detections:
        yield Task(Trial(clip, Detector.recorded(clip)), measures.of_tracking, WITH_DETECTOR)
    else:
        slow = Detector.simulated(clip, random, round(clip.rate / 2))
        yield Task(Trial(clip, slow), measures.of_tracking, WITH_SIMULATED)


def covered(clip: Clip, shut: int, scenery: np.ndarray, edge: int = 0) -> Task | None:
    """None if the clip is too short, or its target leaves by itself."""
    hidden = slice(shut, shut + _HIDDEN)

    def stage(episode: Episode) -> None:
        episode.cover(shut, _HIDDEN, scenery[::-1], _CLOSING, edge)

    staged = events.Event(hidden.stop + _AFTER_COVER, stage).staged_in(clip)
    return staged and Task(Trial(staged), partial(measures.of_cover, hidden=hidden))


def cover(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    if task := covered(start.clip, (20, 40, 60)[start.turn % 3], scenery, start.turn % 4):
        yield task


def disturbed(clip: Clip, name: str, event: events.Event) -> Task | None:
    staged = event.staged_in(clip.part(0, event.frames).small())
    return staged and Task(Trial(staged), partial(measures.of_event, name=name, at=events.AT))


def _next_event(group: str, start: Start, scenery: np.ndarray) -> Iterator[Task]:
    named = list(events.EVENTS[group].items())
    if task := disturbed(start.clip, *named[start.turn % len(named)]):
        yield task


def returns(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    """Two gaps, since a run gives only one yes or no."""
    for turn in start.turn, start.turn + 1:
        if away := start.clip.looked_away(_SECONDS_BEFORE_GAP, _GAPS[turn % len(_GAPS)], scenery):
            clip, back = away
            yield from _both_ways(start, Trial(clip), partial(measures.of_return, back=back))


def still(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    """The first frame again and again, with noise of sigma 5."""
    first, noise = start.clip.part(0, 1).small(), damage.snow(5, coloured=True)
    frames = [noise(first.frames[0], number) for number in range(_STILL_FRAMES)]
    clip = Clip.of(frames, first.truth.repeat(_STILL_FRAMES, axis=0))
    yield Task(Trial(clip), measures.of_jitter)


def point_on(box: Box, frame: np.ndarray, random: np.random.Generator) -> tuple[float, float]:
    """Where someone might click on it."""
    place = 0.5 + random.normal(0, _CLICK_SPREAD, 2).clip(-0.35, 0.35)
    x, y = (box[:2] + place * box[2:]).clip(0, frame.shape[1::-1]).tolist()
    return x, y


def click(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    random = np.random.default_rng(start.turn)
    for number in range(0, start.clip.length, _FRAMES_BETWEEN_CLICKS):
        clip = start.clip.part(number, number + 1)
        if box := clip.box(0):
            yield Task(Trial(clip, click=point_on(box, clip.frames[0], random)), measures.of_click)


def crowd(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    last = np.flatnonzero(start.clip.truth[:, 2] > 0)[-1]
    clip = start.clip.part(0, last + 1 + round(_SECONDS_AFTER_EXIT * start.clip.rate))
    yield from _both_ways(start, Trial(clip), measures.of_crowd)


def from_photo(clip: Clip, random: np.random.Generator) -> Trial | None:
    """The photo is cut from the first frame, and the run is of three seconds, two or more later."""
    if clip.length <= 4 * clip.rate:
        return None
    first = round(random.uniform(2 * clip.rate, min(clip.length - 2 * clip.rate, 8 * clip.rate)))
    later = clip.part(first, first + round(3 * clip.rate))
    return Trial(later, photo=clip.photo(random.uniform(1, 2)))


def photo(start: Start, scenery: np.ndarray) -> Iterator[Task]:
    if trial := from_photo(start.clip, np.random.default_rng(start.turn)):
        yield from _both_ways(start, trial, partial(measures.of_return, back=0))


def _both_ways(
    start: Start, trial: Trial, measure: Callable[[Run, Clip], measures.Samples]
) -> Iterator[Task]:
    yield Task(trial, measure)
    if start.has_detections:
        yield Task(trial._replace(detector=Detector.recorded(trial.clip)), measure, WITH_DETECTOR)


IN_SEQUENCES: dict[str, Scenario] = {
    "plain": plain,
    "cover": cover,
    "return": returns,
    **{group: partial(_next_event, group) for group in events.EVENTS},
    "still": still,
    "click": click,
}
IN_CROWDS: dict[str, Scenario] = {"crowd": crowd, "crowd-return": returns, "photo": photo}
SCENARIOS = (*IN_SEQUENCES, *IN_CROWDS)
