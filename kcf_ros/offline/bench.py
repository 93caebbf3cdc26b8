"""`kcf bench`: run trackers side by side on annotated sequences."""

from __future__ import annotations

import itertools
import random
import time
from collections.abc import Iterable, Iterator, Mapping

import cv2
import numpy as np
from tqdm import tqdm

from ..core.box import Box
from ..core.estimate import Estimate
from .contenders import Contender
from .measures import Run, mean_of, measure
from .sequences import OnFault, Sequence, faults_of

# By tracker, sequence and figure.
Results = dict[str, dict[str, dict[str, np.ndarray]]]

# Trackers take turns on a batch: long enough to run warm, and bounded for any video's length.
_BATCH_BYTES = 300_000_000


def bench(
    sequences: list[Sequence],
    contenders: Mapping[str, Contender],
    perturb: float,
    runs: int,
    on_fault: OnFault | None = None,
) -> Results:
    """With `perturb`, the mean of `runs` first boxes that are off by up to that share."""
    cv2.setNumThreads(1)
    results: Results = {name: {} for name in contenders}
    total = sum(len(sequence.truth) for sequence in sequences)
    with tqdm(total=total, unit="frame", leave=False, disable=None) as bar:
        for sequence in sequences:
            bar.set_description(sequence.name)
            box = Box(*sequence.truth[0].tolist())
            seeds = [f"{sequence.name} {number}" for number in range(runs)]
            boxes = [perturbed(box, perturb, seed) for seed in seeds] if perturb else [box]
            entries = list(itertools.product(contenders.values(), boxes))
            with faults_of(sequence.name, on_fault):
                done = iter(run_together(_counted(sequence.frames(), bar), entries))
                for name in contenders:
                    figures = [measure(next(done), sequence.truth) for _ in boxes]
                    results[name][sequence.name] = mean_of(figures)
    return results


def perturbed(box: Box, share: float, seed: str) -> Box:
    draw = random.Random(seed)
    dx, dy, wider, taller = (draw.uniform(-share, share) for _ in range(4))
    return box.moved(dx * box.width, dy * box.height).scaled(1 + wider, 1 + taller)


def run_together(frames: Iterable[np.ndarray], entries: list[tuple[Contender, Box]]) -> list[Run]:
    """One run for each tracker and first box. Decoding stays outside the timer."""
    frames = iter(frames)
    first = next(frames)
    steps = [start(first, box) for start, box in entries]
    runs = [Run([Estimate(box, 1.0, True)]) for _, box in entries]
    while batch := list(itertools.islice(frames, _BATCH_BYTES // first.nbytes + 1)):
        for step, run in zip(steps, runs, strict=True):
            for frame in batch:
                began = time.perf_counter()
                estimate = step(frame)
                run.seconds.append(time.perf_counter() - began)
                run.estimates.append(estimate)
    return runs


def _counted(frames: Iterable[np.ndarray], bar: tqdm) -> Iterator[np.ndarray]:
    for frame in frames:
        yield frame
        bar.update()
