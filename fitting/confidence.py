"""The confidence's weights. What the tracker meets depends on them, so the fit goes in rounds."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np

from kcf_ros import TrackerConfig
from kcf_ros.core.tracking.confidence import Weights, signs_of
from kcf_ros.core.tracking.evidence import EvidenceFeatures
from kcf_ros.core.tracking.features import Features

from .regression import fit
from .trials import Trial, trials
from .videos import FOLDS, Video, in_parallel, sceneries

NAMES = (*Features._fields, *EvidenceFeatures._fields)
# The features of each part. A network's are fitted on top of the others, which it cannot change.
_OF_NETWORK = [name for name in NAMES if name.startswith("verif")]
_OF_EMBEDDER = [name for name in NAMES if "embed" in name]
PARTS = {
    "robust": [name for name in NAMES if name not in (*_OF_NETWORK, *_OF_EMBEDDER)],
    "assisted": _OF_NETWORK,
    "reid": _OF_EMBEDDER,
}
# Good enough to gather the first rows with.
FIRST_GUESSES = {
    "robust": {
        "appearance": {
            "peak": 3,
            "sharpness": 0.4,
            "colour_contrast": 6,
            "first_bands": 3,
            "usual_colours": -5,
            "edge_strength_change": -5,
            "young": 1,
            "bias": -2,
        },
        "identity": {"off_course": -2, "distractor_similarity": -3, "last_score": 2, "bias": 3},
    },
    "assisted": {"appearance": {"verifier_for": 0.3}, "identity": {"verifier_for": 0.1}},
    "reid": {
        factor: {"embedding_high": 4, "embedding_shortfall": -3}
        for factor in ("appearance", "identity")
    },
}
_ROWS = 150_000
# A trial counts as so many frames at most, so that no one failure outweighs the rest; and one of
# real video as so many at least.
_LONGEST, _SHORTEST = 150, 100
# Weights of real video, against staged episodes.
_REAL = {
    "sequence": 6,
    "sequence, return": 1,
    "sequence, photo": 0.3,
    "crowd": 2,
    "crowd, return": 1,
    "crowd, photo": 0.3,
}
# Of a candidate that was not the answer; of the frames that are covered or soon after; and of those
# after a wrong thing was learned.
_NOT_BEST, _DECISIVE, _SPOILED = 0.3, 3.0, 0.5
# Some mistakes last, and cost so much more than their own frame: a followed target that is dropped,
# and so no longer learned; in a crowd, a stranger after a gap, and the target after a crossing; and
# elsewhere a return that is declined.
_DROPPED, _STRANGER, _PASSED_BY, _DECLINED = 3.0, 3.5, 2.0, 5.0
# So does a cover or a passer-by that is followed in the target's place, and so learned.
_TAKEN_OVER = {"cover": 6.0, "crowd": 1.2}


def play_round(
    videos: list[Video],
    config: TrackerConfig,
    by_fold: list[Weights],
    episodes: int,
    seed: tuple[int, ...],
) -> list[Trial]:
    """Each video with the weights that were fitted without it."""
    pictures, jobs = sceneries(videos), []
    for video in videos:
        others = [picture for number, picture in pictures.items() if number != video.number]
        jobs.append((video, others, config, by_fold[video.fold], episodes, seed))
    return [trial for some in in_parallel(trials, jobs) for trial in some]


def fit_folds(
    done: list[Trial], names: Collection[str], bases: list[Weights] | None = None
) -> list[Weights]:
    """Without each fold in turn, and then to all."""
    features, labels, folds = rows_of(done)
    own, outside = signs_of(Features), signs_of(EvidenceFeatures)
    factors = {
        factor: {
            name: sign for name, sign in (own[factor] | outside[factor]).items() if name in names
        }
        for factor in own
    }
    jobs = (
        (
            dict(zip(NAMES, features[rows].T, strict=True)),
            labels[rows],
            factors,
            bases and bases[fold],
        )
        for fold in range(FOLDS + 1)
        for rows in [folds != fold]
    )
    return in_parallel(fit, jobs)


def rows_of(done: list[Trial]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Features, labels and folds, drawn by their weights."""
    labels = [_labels(trial) for trial in done]
    weights = [_weights(trial, label) for trial, label in zip(done, labels, strict=True)]
    # Evenly spaced draws add no noise of their own.
    total = np.cumsum(np.concatenate(weights))
    drawn = np.searchsorted(total, (np.arange(_ROWS) + 0.5) * total[-1] / _ROWS)
    folds = np.repeat([trial.fold for trial in done], [len(trial.best) for trial in done])
    features = np.concatenate([trial.features for trial in done])
    return features[drawn], np.concatenate(labels)[drawn], folds[drawn]


def _labels(trial: Trial) -> np.ndarray:
    """That each candidate is on the target, and that the target shows."""
    showing = np.minimum((1 - trial.covered) / 0.3, 1)[trial.frames]
    return np.clip(trial.overlaps / 0.2 - 0.4, 0, 1) * showing


def _weights(trial: Trial, labels: np.ndarray) -> np.ndarray:
    count, (_, overlap, learned) = len(trial.answers), trial.answers.T
    decisive = np.convolve(trial.covered > 0.999, np.ones(30))[:count] > 0
    spoiled = np.cumsum(learned * (overlap <= 0.1)) > 4
    by_frame = np.where(decisive, _DECISIVE, 1) * np.where(spoiled, _SPOILED, 1)
    by_trial = min(_LONGEST / count, 1)
    if (kind := trial.kind.removesuffix(", detector")) in _REAL:
        by_trial *= _REAL[kind] * max(_SHORTEST / count, 1)

    features = dict(zip(NAMES, trial.features.T, strict=True))
    after_gap = np.maximum(features["astray"], features["long_unseen"] > np.log1p(3))
    cost = 1 + _DROPPED * labels * (features["last_score"] > 0.5)
    if kind.startswith("crowd"):
        cost += after_gap * _STRANGER * (1 - labels) + (1 - after_gap) * _PASSED_BY * labels
    else:
        cost += after_gap * _DECLINED * labels
    cost += _TAKEN_OVER.get(kind, 0) * (1 - labels) * (features["last_score"] > 0.5)
    return by_trial * by_frame[trial.frames] * np.where(trial.best, 1, _NOT_BEST) * cost


def fit_part(
    videos: list[Video],
    part: str,
    config: TrackerConfig,
    bases: list[Weights] | None,
    rounds: int,
    episodes: int,
    seed: int,
) -> tuple[list[Weights], list[Trial]]:
    """The weights as `fit_folds` gives them, and the trials that they were fitted to."""
    guess, history = FIRST_GUESSES[part], []
    by_fold = [{f: {**base[f], **guess[f]} for f in guess} for base in bases or [guess] * FOLDS]
    for number in range(rounds):
        history.append(play_round(videos, config, by_fold, episodes, (seed, number)))
        print(f"{part}: round {number + 1} of {rounds}", flush=True)
        # A first guess goes where no fitted confidence would.
        done = [trial for some in history[not bases and number > 0 :] for trial in some]
        by_fold = fit_folds(done, PARTS[part], bases)
    return by_fold, done
