"""Fit the score's model to annotated sequences, and validate it on those that it did not see.

What the tracker meets depends on the model, so the fit goes in rounds: run, refit, run again. Each
sequence is always run with a model that was fitted without it, and so are all printed figures.
"""

from __future__ import annotations

import argparse
import json
import multiprocessing
import re
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from kcf_ros import TrackerConfig
from kcf_ros.core.pursuit.judge import inputs_of
from kcf_ros.core.pursuit.score import ScoreModel
from kcf_ros.core.tracker import Models
from kcf_ros.network.nanotrack import load_network
from kcf_ros.offline.sequences import Sequence, find_sequences
from kcf_ros.tracker import SCORE_FILE

from .regression import Weights, calibrated, first_guess, fit
from .trials import Rows, episodes, play

_FOLDS = 4
_KEPT_ROUNDS = 3
# The weights of a place that was judged but was not the answer, and of a decisive frame.
_OTHER_PLACES, _DECISIVE = 0.7, 5
_RETURN_FRAMES, _WRONG_FRAMES = 30, 4
_TAUGHT_EVERY = 3
_SHARE_IN_SCALE = {"whole": 1.0, "plain": 1.0}


class Run(NamedTuple):
    sequence: int
    kind: str
    rows: Rows


def run_sequence(
    number: int,
    sequence: Sequence,
    sceneries: list[np.ndarray],
    weights: Weights,
    arguments: argparse.Namespace,
    seed: int,
) -> list[Run]:
    cv2.setNumThreads(1)
    assisted, random = arguments.preset == "assisted", np.random.default_rng((seed, number))
    score = ScoreModel(weights, list(inputs_of(assisted)))
    models = Models(score, load_network() if assisted else None)
    others = sceneries[:number] + sceneries[number + 1 :]
    staged = episodes(list(sequence.frames()), sequence.truth, others, arguments.episodes, random)
    runs = []
    for index, (kind, episode, first, changes) in enumerate(staged):
        config = TrackerConfig.from_preset(arguments.preset, **changes)
        taught = index % _TAUGHT_EVERY == 1
        rows = play(episode, first, config, models, taught)
        runs.append(Run(number, "taught" if taught else kind, rows))
    return runs


def weights_of(rows: Rows) -> np.ndarray:
    _, _, overlap, learned = rows.answers.T
    # Once a wrong object has been learned, the cues vouch for it, and teach nothing.
    sound = np.cumsum(learned * ~(overlap > 0.1)) <= _WRONG_FRAMES
    # Hidden frames, and those soon after, are few but decide what a controller is told.
    decisive = np.convolve(np.isnan(overlap), np.ones(_RETURN_FRAMES))[: len(sound)] > 0
    # A long episode counts as 250 frames, so that no one failure outweighs the rest.
    return (
        np.where(rows.answered, 1, _OTHER_PLACES)
        * (sound * np.where(decisive, _DECISIVE, 1))[rows.frames]
        * min(250 / len(sound), 1)
    )


def fit_to(runs: list[Run], signs: dict[str, int]) -> Weights:
    weights = [weights_of(run.rows) for run in runs]
    inputs, labels = (np.concatenate([run.rows[part] for run in runs]) for part in (0, 1))
    model = fit(inputs, labels, np.concatenate(weights), signs)
    # Covers are far more common in these episodes than in life, so they count little in the scale.
    own = [(run.rows, _SHARE_IN_SCALE.get(run.kind, 0.1)) for run in runs if run.kind != "taught"]
    inputs = np.concatenate([rows.inputs[rows.answered] for rows, _ in own])
    overlaps = np.concatenate([rows.answers[rows.frames[rows.answered], 2] for rows, _ in own])
    shares = np.concatenate(
        [np.full(rows.answered.sum(), share / len(rows.answers)) for rows, share in own]
    )
    return calibrated(model, inputs, overlaps > 0.1, shares)


def report(runs: list[Run]) -> None:
    print("| Episodes | AUC | held | wrong | Reported while absent |")
    for kind in sorted({run.kind for run in runs} - {"taught"}):
        figures = [_figures(run.rows) for run in runs if run.kind == kind]
        auc, held, wrong, ghosts, absent = np.mean(figures, axis=0)
        print(f"| {kind} | {auc:.3f} | {held:.3f} | {wrong:.3f} | {ghosts / (absent or 1):.3f} |")
    print("| Score, on whole sequences | Share of frames | Mean score | On target |")
    answers = [run.rows.answers for run in runs if run.kind == "whole"]
    score, _, overlap, _ = np.vstack(answers).T
    weights = np.concatenate([np.full(len(rows), 1 / len(rows)) for rows in answers])
    for fifth in range(5):
        inside = weights * (np.minimum(score * 5, 4).astype(int) == fifth)
        mean, on = (inside @ values / inside.sum() for values in (score, overlap > 0.1))
        share = inside.sum() / weights.sum()
        print(f"| {fifth / 5} to {(fifth + 1) / 5} | {share:.0%} | {mean:.2f} | {on:.2f} |")


def _figures(rows: Rows) -> tuple[float, ...]:
    _, visible, overlap, _ = rows.answers.T
    there, on = ~np.isnan(overlap), overlap > 0.1
    auc = (overlap[there, None] > np.linspace(0, 1, 21)).mean()
    held, wrong = (visible * on)[there].mean(), (visible * ~on).mean()
    return auc, held, wrong, visible[~there].sum(), (~there).sum()


def folds_of(sequences: list[Sequence]) -> list[int]:
    """Names that differ only in a last number may be of one recording, and stay together."""
    recordings = [re.sub(r"[-_]?\d$", "", sequence.name) for sequence in sequences]
    return [sorted(set(recordings)).index(name) % _FOLDS for name in recordings]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of annotated sequences")
    parser.add_argument("--preset", choices=("robust", "assisted"), default="robust")
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--episodes", type=int, default=14, help="for each sequence and round")
    parser.add_argument("--out", type=Path, default=SCORE_FILE, help="default: the package's file")
    arguments = parser.parse_args()
    sequences, preset = find_sequences(arguments.folder), arguments.preset
    folds, names = folds_of(sequences), inputs_of(preset == "assisted")
    sceneries = [cv2.resize(next(sequence.frames()), (480, 360)) for sequence in sequences]
    models, rounds = [first_guess(names)] * _FOLDS, []
    # A fork would hang on the threads of the video decoders.
    with multiprocessing.get_context("spawn").Pool() as pool:
        for seed in range(arguments.rounds):
            if rounds:
                runs = [run for runs in rounds[-_KEPT_ROUNDS:] for run in runs]
                parts = ([r for r in runs if folds[r.sequence] != fold] for fold in range(_FOLDS))
                models = pool.starmap(fit_to, ((part, names) for part in parts))
            jobs = (
                (index, sequence, sceneries, models[folds[index]], arguments, seed)
                for index, sequence in enumerate(sequences)
            )
            rounds.append([run for runs in pool.starmap(run_sequence, jobs, 1) for run in runs])
            print(f"Round {seed + 1}", flush=True)
            report(rounds[-1])
    numbers = fit_to([run for runs in rounds[-_KEPT_ROUNDS:] for run in runs], names)
    stored = json.loads(SCORE_FILE.read_text()) | {preset: numbers}
    arguments.out.write_text(json.dumps(stored, indent=1) + "\n")
