"""The weights of a target's belief about a detector's boxes, and of the support that it gives."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logsumexp

from kcf_ros.core.pursuit.score import Score, Weights
from kcf_ros.core.pursuit.step import Parts
from kcf_ros.engine.belief import APPEARANCE_INPUTS, STEP_INPUTS, IdentityWeights, overlaps, rows_of
from kcf_ros.engine.target import Target
from testbed import crowds
from testbed.detectors import Detector, made_up, play, recorded
from testbed.ordeals import means
from testbed.replay import Replay

from .regression import fit as fit_logistic
from .regression import rounded, solve
from .videos import FOLDS, Video, in_parallel

# Good enough to gather the first rows with.
FIRST_GUESS = {
    "step": dict.fromkeys(STEP_INPUTS, 0.0)
    | {"detected": -3, "distance": -1, "size_change": -2, "likeness": 1, "lead": 1, "like_last": 1}
    | {"place_of_another": -2, "crowded": -2, "undetected": -1, "filter_score": 1},
    "appearance": {"likeness": 1.0, "lead": 3.0, "bias": -3.0},
    "support": {"belief": 0.7, "bias": 0.0},
}
_RIDGE = 3e-4
# The made-up detector is kinder than a real one, so it counts for less.
_WEIGHTS = {"crowd": 1.0, "crowd, later": 1.0, "whole": 1.0, "made up": 0.3}
_MOST_FRAMES = 240


class Trial(NamedTuple):
    fold: int
    kind: str
    name: str
    figures: dict[str, float]
    # For each message: the inputs of the steps from the right guess, and the right one of them,
    # which is -1 if the target was not there.
    steps: list[tuple[np.ndarray, int]]
    # For each frame: the log-odds of the filter and of the belief, and whether the box was right.
    frames: np.ndarray


def trials(video: Video, score: Weights, weights: IdentityWeights, seed: int | None) -> list[Trial]:
    """Without a seed, only the benchmarks' walks."""
    random, done = np.random.default_rng((seed or 0, video.number)), []
    if seed is None and not (video.folder / "detections.csv").exists():
        return []
    for kind, walk in video.walks(None if seed is None else random):
        detectors = [(kind, walk, recorded(walk))] if any(walk.detections) else []
        if not video.is_crowd and seed is not None:
            short = walk._replace(frames=walk.frames[:_MOST_FRAMES])
            detectors.append(("made up", short, made_up(short, random, random.choice((6, 15)))))
        for name, shown, detector in detectors:
            node = Replay(walk.rate, parts=Parts(Score(score)))
            node.engine.identifier.weights = weights
            done.append(Trial(video.fold, name, walk.name, *_watch(node, shown, detector)))
    return done


def _watch(
    node: Replay, walk: crowds.Walk, detector: Detector
) -> tuple[dict[str, float], list[tuple[np.ndarray, int]], np.ndarray]:
    truth = np.nan_to_num(
        np.column_stack((walk.truth[:, :2] + walk.truth[:, 2:] / 2, walk.truth[:, 2:])), nan=1e-3
    )
    steps, frames, rows, last, guesses, misled = [], [], [], None, None, False
    for index, (target, detected_on) in enumerate(play(node, walk, detector)):
        belief, found = target.belief, target.track.estimate
        overlap = overlaps(rows_of([found.box]), truth[index : index + 1]).item()
        rows.append((target.id in node.seen or not index, overlap))
        if belief.hits and index and not misled:
            frames.append((target.track.own_log_odds, target.log_odds, overlap > 0.2))
        if guesses and belief.inputs is not last and belief.inputs.size:
            last = belief.inputs
            if not misled:
                steps += _right_step(target, *guesses, truth, detected_on, walk)
            # Once another's views are kept as the target's, they teach the wrong lesson.
            kept = belief.kept
            misled |= kept is not None and overlaps(kept, truth[[detected_on]]).item() < 0.2
        guesses = belief.boxes, np.rint(belief.times * walk.rate).astype(int)
    reported, overlap = np.array(rows).T
    shown = walk._replace(showing=walk.showing[: len(rows)])
    return crowds.figures(reported > 0, overlap, shown), steps, np.array(frames).reshape(-1, 3)


def _right_step(
    target: Target,
    boxes: np.ndarray,
    frames: np.ndarray,
    truth: np.ndarray,
    frame: int,
    walk: crowds.Walk,
) -> Iterator[tuple[np.ndarray, int]]:
    """From the latest guess that was on the target, if there was one."""
    belief = target.belief
    was_right = np.diagonal(overlaps(boxes, truth[frames])) > 0.4
    if was_right.any() and belief.open.any():
        fits = overlaps(belief.ends[belief.open], truth[frame : frame + 1])[:, 0]
        there = fits.max() > 0.3 and walk.showing[frame] > 0.2
        guess = np.where(was_right, frames, -1).argmax()
        yield belief.inputs[guess, belief.open], int(fits.argmax()) if there else -1


def fit(done: list[Trial]) -> IdentityWeights:
    """A conditional logit, in which staying undetected has no inputs."""
    steps = [step for trial in done for step in trial.steps]
    shares = np.concatenate([_shares(trial, len(trial.steps), 40) for trial in done])
    inputs = np.zeros((len(steps), 1 + max(len(rows) for rows, _ in steps), len(STEP_INPUTS)))
    closed = np.full(inputs.shape[:2], -np.inf)
    for index, (rows, _) in enumerate(steps):
        inputs[index, : len(rows)], closed[index, : len(rows)], closed[index, -1] = rows, 0, 0
    right, shares = inputs[range(len(steps)), [at for _, at in steps]], shares / shares.sum()

    def step_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = inputs @ weights + closed
        total = logsumexp(log_odds, axis=1)
        expected = np.tensordot(shares[:, None] * np.exp(log_odds - total[:, None]), inputs)
        value = shares @ (total - right @ weights) + _RIDGE * weights @ weights / 2
        return value, expected - shares @ right + _RIDGE * weights

    own, believed, on = np.vstack([trial.frames for trial in done]).T
    counts = np.concatenate([_shares(trial, len(trial.frames), 150) for trial in done])
    columns, counts = np.column_stack((believed, np.ones(len(on)))), counts / counts.sum()

    def support_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        log_odds = own + columns @ weights
        value = counts @ (np.logaddexp(0, log_odds) - on * log_odds)
        return value, counts * (expit(log_odds) - on) @ columns

    step = solve(step_loss, list(STEP_INPUTS.values()), np.zeros(len(STEP_INPUTS)))
    support = solve(support_loss, (1, 0), np.zeros(2))
    return {
        "step": rounded(list(STEP_INPUTS), step),
        **_fit_appearance(
            [step for trial in done if trial.kind != "made up" for step in trial.steps]
        ),
        "support": rounded(("belief", "bias"), support),
    }


def _fit_appearance(steps: list[tuple[np.ndarray, int]]) -> IdentityWeights:
    """The log of a likelihood ratio, so the odds of the rows themselves are taken out."""
    names, rows, labels = list(STEP_INPUTS), [], []
    for inputs, right in steps:
        detected = np.flatnonzero(inputs[:, names.index("detected")])
        # Only the likest of the others is ever taken for the target.
        others = sorted(set(detected) - {right}, key=lambda at: inputs[at, names.index("likeness")])
        for at in (*others[-1:], *set(detected) & {right}):
            rows.append(inputs[at])
            labels.append(at == right)
    columns, labels = dict(zip(names, np.array(rows).T, strict=True)), np.array(labels)
    weights = fit_logistic(columns, labels, {"appearance": APPEARANCE_INPUTS})
    prior = np.log((labels.sum() + 1) / ((~labels).sum() + 1))
    weights["appearance"]["bias"] = round(float(weights["appearance"]["bias"] - prior), 3)
    return weights


def _shares(trial: Trial, count: int, most: int) -> np.ndarray:
    return np.full(count, _WEIGHTS[trial.kind] * min(most / max(count, 1), 1))


def fit_identity(
    videos: list[Video], scores: list[Weights], rounds: int, seed: int
) -> list[IdentityWeights]:
    """Without each fold in turn, and then to all. `scores` are likewise."""
    by_fold, history = [FIRST_GUESS] * FOLDS, []
    for number in (*range(rounds), None):
        drawn = None if number is None else seed * rounds + number
        jobs = ((video, scores[video.fold], by_fold[video.fold], drawn) for video in videos)
        done = [trial for some in in_parallel(trials, jobs) for trial in some]
        for kind in dict.fromkeys(trial.kind for trial in done):
            figures = means([trial.figures for trial in done if trial.kind == kind])
            print(f"identity, {kind}:", *(f"{k} {x:.3f}" for k, x in figures.items()), flush=True)
        if number is not None:
            history += done
            parts = ([t for t in history if t.fold != fold] for fold in range(FOLDS + 1))
            by_fold = in_parallel(fit, ((part,) for part in parts))
    return by_fold
