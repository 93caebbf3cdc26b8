"""The score's weights. What the loop meets depends on them, so the fit goes in rounds."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import cv2
import numpy as np

from kcf_ros.core.pursuit.cues import INPUTS, NETWORK
from kcf_ros.core.pursuit.score import FACTORS, Weights
from testbed.ordeals import means

from .regression import fit
from .trials import Trial, trials
from .videos import FOLDS, Video, in_parallel

# Good enough to gather the first rows with.
FIRST_GUESS = {
    "appearance": {"sharpness": 0.7, "first_bands": 3, "like_recent": 8, "young": 3, "bias": -3},
    "identity": {"distance": -2, "like_distractor": -3, "last_score": 2, "bias": 3},
}
_ROWS = 150_000
# A trial counts as so many frames at most, so that no one failure outweighs the rest.
_LONGEST = 150
# Weights: of real video against staged; of a place that was not the answer; of the frames that are
# covered or soon after; and of those after a wrong thing was learned, when the cues vouch for it.
_REAL, _NOT_BEST, _DECISIVE, _SPOILED = {"whole": 2, "crowd": 3, "crowd, later": 3}, 0.3, 3.0, 0.3


def play_round(
    videos: list[Video], preset: str, by_fold: list[Weights], episodes: int, seed: tuple[int, int]
) -> list[Trial]:
    """Each video with the weights that were fitted without it."""
    sceneries = {
        video.number: cv2.resize(next(video.sequence.frames()), (480, 360))
        for video in videos
        if video.sequence
    }
    jobs = []
    for video in videos:
        others = [picture for number, picture in sceneries.items() if number != video.number]
        jobs.append((video, others, preset, by_fold[video.fold], episodes, seed))
    return [trial for some in in_parallel(trials, jobs) for trial in some]


def fit_folds(done: list[Trial], without: Collection[str]) -> list[Weights]:
    """Without each fold in turn, and then to all."""
    inputs, labels, folds = rows_of(done)
    factors = {
        factor: {name: sign for name, sign in signs.items() if name not in without}
        for factor, signs in FACTORS.items()
    }
    parts = (folds != fold for fold in range(FOLDS + 1))
    jobs = ((dict(zip(INPUTS, inputs[k].T, strict=True)), labels[k], factors) for k in parts)
    return in_parallel(fit, jobs)


def rows_of(done: list[Trial]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inputs, labels and folds, drawn by their weights."""
    labels, weights = [], []
    for trial in done:
        count, (_, overlap, learned) = len(trial.answers), trial.answers.T
        showing = np.minimum((1 - trial.covered) / 0.3, 1)[trial.frames]
        labels.append(np.clip(trial.overlaps / 0.2 - 0.4, 0, 1) * showing)
        decisive = np.convolve(trial.covered > 0.999, np.ones(30))[:count] > 0
        spoiled = np.cumsum(learned * (overlap <= 0.1)) > 4
        by_frame = np.where(decisive, _DECISIVE, 1) * np.where(spoiled, _SPOILED, 1)
        by_trial = min(_LONGEST / count, 1)
        if trial.kind in _REAL:
            by_trial *= _REAL[trial.kind] * max(100 / count, 1)
        weights.append(by_frame[trial.frames] * np.where(trial.best, 1, _NOT_BEST) * by_trial)
    # Evenly spaced draws add no noise of their own.
    total = np.cumsum(np.concatenate(weights))
    drawn = np.searchsorted(total, (np.arange(_ROWS) + 0.5) * total[-1] / _ROWS)
    folds = np.repeat([trial.fold for trial in done], [len(trial.best) for trial in done])
    inputs = np.concatenate([trial.inputs for trial in done])
    return inputs[drawn], np.concatenate(labels)[drawn], folds[drawn]


def fit_score(
    videos: list[Video],
    preset: str,
    start: list[Weights],
    rounds: int,
    episodes: int,
    seed: int,
    earlier: Sequence[Trial] = (),
) -> tuple[list[Weights], list[Trial]]:
    """The weights as `fit_folds` gives them, and the trials that they were fitted to.

    `earlier` trials, without the network, count as places that it was not asked about.
    """
    by_fold, history = start, []
    for number in range(rounds):
        history.append(play_round(videos, preset, by_fold, episodes, (seed, number)))
        report(f"{preset}, round {number + 1}", history[-1])
        # A first guess goes where no fitted score would.
        done = [
            trial for some in history[start[0] is FIRST_GUESS and number > 0 :] for trial in some
        ]
        by_fold = fit_folds([*earlier, *done], () if preset == "assisted" else NETWORK)
    judged = play_round(videos, preset, by_fold, 0, (seed, rounds))
    report(f"{preset}, left out of the fit", judged)
    _report_calibration([trial for trial in judged if trial.kind == "whole"])
    return by_fold, done


def report(title: str, done: list[Trial]) -> None:
    parts = []
    for kind in "whole", "crowd":
        figures = means([trial.figures for trial in done if trial.kind == kind])
        parts.append(f"{kind}: " + ", ".join(f"{k} {value:.3f}" for k, value in figures.items()))
    print(f"{title}. {'; '.join(parts)}", flush=True)


def _report_calibration(done: list[Trial]) -> None:
    print("| Score | Share of frames | Mean score | On target |")
    score, overlap, _ = np.vstack([trial.answers for trial in done]).T
    weights = np.concatenate([np.full(len(t.answers), 1 / len(t.answers)) for t in done])
    for fifth in range(5):
        inside = weights * (np.minimum(score * 5, 4).astype(int) == fifth)
        mean, on = (inside @ values / (inside.sum() or 1) for values in (score, overlap > 0.1))
        share = inside.sum() / weights.sum()
        print(f"| {fifth / 5} to {(fifth + 1) / 5} | {share:.0%} | {mean:.2f} | {on:.2f} |")
