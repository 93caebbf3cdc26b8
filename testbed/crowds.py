"""Videos in which everyone is annotated, as one walk for each person: see docs/accuracy.md."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kcf_ros import Box

# In seconds: the least time in view, the watch after the person has gone, and the longest walk.
_LEAST, _AFTER_EXIT, _LONGEST = 2, 3, 15
_LEAST_HEIGHT = 48


class Walk(NamedTuple):
    """One target, from the frame on which it is chosen."""

    name: str
    rate: float
    frames: Sequence[np.ndarray]
    # For each frame: its box, NaN while it is absent; the share of it that shows; and a
    # detector's boxes.
    truth: np.ndarray
    showing: np.ndarray
    detections: Sequence[list[Box]]


def read_detections(folder: Path, count: int) -> list[list[Box]]:
    """Those that the node takes by default. Empty lists if the folder has none."""
    boxes: list[list[Box]] = [[] for _ in range(count)]
    if (table := folder / "detections.csv").exists():
        for frame, *box, score in np.loadtxt(table, delimiter=",", skiprows=1, ndmin=2).tolist():
            if score >= 0.5:
                boxes[int(frame)].append(Box(*box))
    return boxes


def walks(
    folder: Path,
    frames: Sequence[np.ndarray],
    rate: float,
    random: np.random.Generator | None = None,
    after_exit: float = _AFTER_EXIT,
) -> Iterator[Walk]:
    """From the first frame on which each person stands clear, or else from a random one."""
    table = np.loadtxt(folder / "people.csv", delimiter=",", skiprows=1)
    detections, (height, width) = read_detections(folder, len(frames)), frames[0].shape[:2]
    on_frame = [table[table[:, 0] == number, 2:6] for number in range(len(frames))]
    for person in np.unique(table[:, 1]):
        rows = table[table[:, 1] == person]
        numbers = rows[:, 0].astype(int)
        truth, showing = np.full((len(frames), 4), np.nan), np.zeros(len(frames))
        truth[numbers] = rows[:, 2:6]
        unhidden = [_unhidden(truth[n], on_frame[n], width, height) for n in numbers]
        showing[numbers] = np.fmin(rows[:, 6], unhidden)
        from_side = np.minimum(truth[:, 0], width - truth[:, 0] - truth[:, 2]) / truth[:, 2]
        starts = [
            n
            for n in numbers
            if showing[n] >= 0.9
            and truth[n, 3] >= _LEAST_HEIGHT
            and from_side[n] > 0.5
            and any(box.overlap(Box(*truth[n])) > 0.7 for box in detections[n])
            and (showing[n:] >= 0.5).sum() >= _LEAST * rate
        ]
        if starts:
            start = random.choice(starts) if random else starts[0]
            # Away from the sides, an annotation may end while the person is still in view.
            watch = after_exit * rate if from_side[numbers[-1]] < 0.1 else 0
            span = slice(start, int(min(numbers[-1] + 1 + watch, start + _LONGEST * rate)))
            parts = frames[span], truth[span], showing[span], detections[span]
            yield Walk(f"{folder.name} {person:.0f}", rate, *parts)


def _unhidden(box: np.ndarray, everyone: np.ndarray, width: int, height: int) -> float:
    """The share of a grid of points on the box that no nearer, and so lower, person covers."""
    steps = (np.arange(10) + 0.5) / 10
    points = box[:2] + box[2:] * np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 1, 2)
    nearer = everyone[everyone[:, 1] + everyone[:, 3] > box[1] + box[3]]
    covered = ((points > nearer[:, :2]) & (points < nearer[:, :2] + nearer[:, 2:])).all(axis=2)
    framed = ((points[:, 0] >= 0) & (points[:, 0] < (width, height))).all(axis=1)
    return float((framed & ~covered.any(axis=1)).mean())


def figures(
    reported: np.ndarray, overlaps: np.ndarray, walk: Walk, least: float = 0.3
) -> dict[str, float]:
    """`least` is the overlap that counts as held."""
    wrong, shown = reported & ~(overlaps > 0.1), walk.showing >= 0.5
    return {
        "auc": (overlaps[shown, None] > np.linspace(0, 1, 21)).mean(),
        "held": (reported & (overlaps > least))[shown].mean(),
        "wrong": wrong.mean(),
        "misled": float(wrong.sum() >= walk.rate),
    }
