"""The figures of a run, as docs/accuracy.md defines them.

Each is a list of samples, one for each frame or one for the run. It is empty where the run says
nothing of it. A video's figure is the mean of all its runs' samples.
"""

from __future__ import annotations

import itertools

import numpy as np
from numpy.typing import ArrayLike

from kcf_ros.offline.measures import Outcome, Run

from .clips import Clip

Samples = dict[str, ArrayLike]

# The overlap of a box that is on the target, and not on a neighbour or a part.
CLOSE = 0.3
TIME = "ms"
_SCORE_BANDS = 0, 0.3, 0.7, 0.9, 1
_LOWER_IS_BETTER = {"wrong", "misled", "ghost", "stranger", "jitter"}
# Of a cover: the frames in which a report is forgiven, and those that make a recovery.
_GRACE, _RECOVERED = 3, 5


def gain_sign(figure: str) -> int:
    """Whether a rise is a gain (1) or a loss (-1) of accuracy, or neither."""
    if figure == TIME or figure.startswith("score"):
        return 0
    return -1 if figure in _LOWER_IS_BETTER else 1


def outcome_of(run: Run, clip: Clip) -> Outcome:
    return Outcome(clip.showing >= 0.5, run.reported, run.overlaps(clip.truth))


def of_tracking(run: Run, clip: Clip) -> Samples:
    outcome = outcome_of(run, clip)
    return {
        "auc": outcome.success.mean(axis=1),
        "held": outcome.held(),
        "wrong": outcome.wrong,
        TIME: np.multiply(run.seconds, 1e3),
    }


def of_plain_video(run: Run, clip: Clip) -> Samples:
    """Also how often a box is on the target, in each band of the score."""
    on_target = outcome_of(run, clip).on_target[1:]
    scores = [estimate.score for estimate in run.estimates[1:]]
    bands = np.digitize(scores, _SCORE_BANDS[1:-1])
    by_score = {
        f"score {low} to {high}": on_target[bands == band]
        for band, (low, high) in enumerate(itertools.pairwise(_SCORE_BANDS))
    }
    return of_tracking(run, clip) | of_jitter(run, clip) | by_score


def of_jitter(run: Run, clip: Clip) -> Samples:
    """The median second difference of the reported edges, in percent of the box's side."""
    boxes = np.array([each.box if each.visible else [np.nan] * 4 for each in run.estimates])
    edges = np.hstack((boxes[:, :2], boxes[:, :2] + boxes[:, 2:]))
    jerks = np.abs(np.diff(edges, 2, axis=0)).mean(axis=1) / np.sqrt(boxes[1:-1, 2:].prod(axis=1))
    jerks = jerks[np.isfinite(jerks)]
    return {"jitter": [100 * np.median(jerks)] if len(jerks) else []}


def of_crowd(run: Run, clip: Clip) -> Samples:
    outcome = outcome_of(run, clip)
    misled = outcome.wrong.sum() >= clip.rate
    return of_tracking(run, clip) | {"held": outcome.held(CLOSE), "misled": [misled]}


def of_cover(run: Run, clip: Clip, hidden: slice) -> Samples:
    outcome = outcome_of(run, clip)
    return {
        "ghost": outcome.reported[hidden][_GRACE:],
        "recovered": [outcome.during(slice(hidden.stop, None)).held(CLOSE).sum() >= _RECOVERED],
    }


def of_return(run: Run, clip: Clip, back: int) -> Samples:
    """`found` only if the target shows for a second after that frame."""
    outcome = outcome_of(run, clip).during(slice(back, None))
    held = outcome.held(CLOSE)
    return {
        "found": [held.mean() >= 1 / 3] if len(held) >= clip.rate else [],
        "stranger": [outcome.wrong.sum() >= clip.rate / 2],
    }


def of_event(run: Run, clip: Clip, name: str, at: int) -> Samples:
    """By what is in the picture, since the target may be cut. `held` is also given its name."""
    overlaps = [clip.overlap_in_view(each.box, n) for n, each in enumerate(run.estimates)]
    outcome = Outcome(clip.showing >= 0.5, run.reported, (clip.showing > 0) * np.array(overlaps))
    outcome = outcome.during(slice(at, None))
    return {"held": outcome.held(CLOSE), "wrong": outcome.wrong, name: outcome.held(CLOSE)}


def of_click(run: Run, clip: Clip) -> Samples:
    overlaps = run.overlaps(clip.truth)
    return {"overlap": overlaps, "over half": overlaps > 0.5}
