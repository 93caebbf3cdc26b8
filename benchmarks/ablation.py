"""What each part of `robust` is worth, and how its score predicts overlap: ablation.py FOLDER"""

from __future__ import annotations

import collections
import contextlib
import itertools
import multiprocessing
import sys
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np

from kcf_ros import Box
from kcf_ros.offline.bench import perturbed, run_together
from kcf_ros.offline.contenders import contender
from kcf_ros.offline.measures import mean_of, measure
from kcf_ros.offline.sequences import Sequence, find_sequences
from testbed.occlusion import FRAMES_NEEDED, Occlusion

# A part is switched off by a setting, or by a constant of the core.
_WITHOUT: dict[str, tuple[str, dict[str, float]]] = {
    "nothing": ("robust", {}),
    "scale filter": ("robust,scale=false", {}),
    "colour histogram": ("robust,color_weight=0", {}),
    "colour channels": ("robust,features=hog", {}),
    "even margins": ("robust,even_margins=false", {}),
    "expected move": ("robust", {"pursuit._MOMENTUM": 0}),
    "second look": ("robust", {"locator._FAR_MOVE": 1}),
    "old memory": ("robust", {"appearance._OLD_SHARE": 0}),
    "lower bar after a rise": ("robust", {"pursuit._CLEAR_RISE": 1}),
    "look-alike rule": ("robust", {"pursuit._OVER_RIVALS": 0, "pursuit._TWIN_SCORE": 9}),
    "search": ("robust,search=false", {}),
    "trust and search": ("robust,trust=false,min_score=0.2", {}),
}
_SHUT_AT = (45, 90, 135)
_SCORE_EDGES = (0, 0.3, 0.47, 0.55, 0.65, 0.75, 1.01)


def study(sequence: Sequence, other: Sequence) -> tuple[dict[str, dict], np.ndarray]:
    """Each variant's figures, and the whole tracker's score and overlap on each frame."""
    cv2.setNumThreads(1)
    truth, scenery = sequence.truth, next(other.frames())
    early = list(itertools.islice(sequence.frames(), max(_SHUT_AT) + FRAMES_NEEDED))
    hidings = [Occlusion(early, truth, at, scenery) for at in _SHUT_AT if Occlusion.fits(truth, at)]
    boxes = [perturbed(Box(*truth[0]), 0.05, f"{sequence.name} {number}") for number in range(3)]
    figures, scores = {}, []
    for part, (name, constants) in _WITHOUT.items():
        tracker = contender(name)
        with contextlib.ExitStack() as stack:
            for constant, value in constants.items():
                stack.enter_context(patch(f"kcf_ros.core.{constant}", value))
            runs = run_together(sequence.frames(), [(tracker, box) for box in boxes])
            hidden = [hiding.measure(tracker) for hiding in hidings]
        figures[part] = mean_of([measure(run, truth) for run in runs])
        figures[part] |= mean_of(
            hidden or [dict.fromkeys(("ghost", "recovered"), np.array(np.nan))]
        )
        if part == "nothing":
            scores = [([found.score for found in r.estimates], r.overlaps(truth)) for r in runs]
    return figures, np.hstack(scores)


def main() -> None:
    sequences = find_sequences(Path(sys.argv[1]))
    with multiprocessing.Pool() as pool:
        results = pool.starmap(study, zip(sequences, sequences[7:] + sequences[:7], strict=True), 1)
    by_part = collections.defaultdict(list)
    for figures, _ in results:
        for part, row in figures.items():
            by_part[part].append(row)
    columns = ("auc", "precision", "held", "wrong", "ghost", "recovered")
    print(f"| Without | {' | '.join(columns)} |")
    for part, rows in by_part.items():
        print(f"| {part} | {' | '.join(f'{mean_of(rows)[name]:.3f}' for name in columns)} |")

    scores, overlaps = np.hstack([pairs for _, pairs in results])
    print("| Score | Share of frames | Mean overlap | Off the target |")
    for low, high in itertools.pairwise(_SCORE_EDGES):
        inside = (low <= scores) & (scores < high)
        within = overlaps[inside]
        print(
            f"| {low} to {min(high, 1)} | {inside.mean():.0%} | {within.mean():.2f} "
            f"| {(within <= 0.1).mean():.1%} |"
        )


if __name__ == "__main__":
    main()
