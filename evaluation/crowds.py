"""Videos in which everyone is annotated: who can be chosen, when, and how much of them shows."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .clips import Clip

# In seconds: the least time in view after a start, and the longest clip.
_LEAST, _LONGEST = 2, 15
_LEAST_HEIGHT = 48


class Person(NamedTuple):
    number: int
    # The whole video, with this person as its target.
    whole: Clip
    # The frames on which they stand clear, and could be chosen.
    starts: list[int]
    last_frame: int
    # Away from the sides, an annotation may end while the person is still in view.
    walks_out: bool

    def clip(self, start: int, seconds_after_exit: float) -> Clip:
        end = self.last_frame + 1 + self.walks_out * seconds_after_exit * self.whole.rate
        return self.whole.part(start, int(min(end, start + _LONGEST * self.whole.rate)))


def people_in(video: Clip, table_path: Path) -> Iterator[Person]:
    table, view = np.loadtxt(table_path, delimiter=",", skiprows=1), video.view
    on_frame = [table[table[:, 0] == number, 2:6] for number in range(video.length)]
    for person in np.unique(table[:, 1]):
        rows = table[table[:, 1] == person]
        numbers = rows[:, 0].astype(int).tolist()
        truth, showing = np.full((video.length, 4), np.nan), np.zeros(video.length)
        truth[numbers] = rows[:, 2:6]
        unhidden = [_unhidden(truth[n], on_frame[n], view.width, view.height) for n in numbers]
        showing[numbers] = np.fmin(rows[:, 6], unhidden)
        whole = video._replace(truth=truth, showing=showing)
        from_side = np.minimum(truth[:, 0], view.width - truth[:, 0] - truth[:, 2]) / truth[:, 2]
        starts = [
            n
            for n in numbers
            if showing[n] >= 0.9
            and truth[n, 3] >= _LEAST_HEIGHT
            and from_side[n] > 0.5
            and any(box.overlap(whole.box(n)) > 0.7 for box in video.detections[n])
            and (showing[n:] >= 0.5).sum() >= _LEAST * video.rate
        ]
        if starts:
            yield Person(int(person), whole, starts, numbers[-1], from_side[numbers[-1]] < 0.1)


def _unhidden(box: np.ndarray, everyone: np.ndarray, width: float, height: float) -> float:
    """The share of a grid of points on the box that no nearer, and so lower, person covers."""
    steps = (np.arange(10) + 0.5) / 10
    points = box[:2] + box[2:] * np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 1, 2)
    nearer = everyone[everyone[:, 1] + everyone[:, 3] > box[1] + box[3]]
    covered = ((points > nearer[:, :2]) & (points < nearer[:, :2] + nearer[:, 2:])).all(axis=2)
    framed = ((points[:, 0] >= 0) & (points[:, 0] < (width, height))).all(axis=1)
    return float((framed & ~covered.any(axis=1)).mean())
