"""Ground truth as a slow, late and noisy detector, which starts the target: detector.py FOLDER"""

from __future__ import annotations

import random
import sys
from pathlib import Path

import numpy as np

from kcf_ros import Box, Estimate, Tracker
from kcf_ros.offline.bench import perturbed
from kcf_ros.offline.measures import Run, measure
from kcf_ros.offline.sequences import Sequence, find_sequences
from testbed.replay import Replay

# In frames at 30 Hz: 2 Hz, and 300 ms late.
_EVERY, _LATE = 15, 9
_NOISE, _MISSED = 0.08, 0.1


def compare(sequence: Sequence) -> dict[str, float]:
    """The AUC of each way, and how often the node is wrong. All start from the true first box."""
    chance, node = random.Random(sequence.name), Replay(auto_select=True)
    frames, held = sequence.frames(), Box(*sequence.truth[0])
    first = next(frames)
    alone, looked_at = Tracker(first, held), node.show(first)
    node.detect(looked_at, [held])
    boxes = {name: [held] for name in ("tracker alone", "last detection", "detector and tracker")}
    wrong = 0
    for index, frame in enumerate(frames, 1):
        stamp = node.show(frame)
        if index % _EVERY == 0:
            looked_at = stamp
        elif index % _EVERY == _LATE and index > _EVERY:
            truth = Box(*sequence.truth[index - _LATE])
            found = truth.width > 0 and chance.random() > _MISSED
            held = perturbed(truth, _NOISE, f"{sequence.name} {index}") if found else held
            node.detect(looked_at, [held] if found else [])
        assert node.engine.targets.primary
        seen, there = node.seen.get(node.primary[0]), sequence.truth[index]
        wrong += bool(seen and not (there[2] > 0 and seen.overlap(Box(*there)) > 0.1))
        boxes["tracker alone"].append(alone.update(frame).box)
        boxes["last detection"].append(held)
        boxes["detector and tracker"].append(node.engine.targets.primary.track.estimate.box)
    runs = {name: Run([Estimate(box, 0, False) for box in path]) for name, path in boxes.items()}
    aucs = {
        f"{name}: AUC": float(measure(run, sequence.truth)["auc"]) for name, run in runs.items()
    }
    return aucs | {"detector and tracker: wrong": wrong / len(sequence.truth)}


def main() -> None:
    results = [compare(sequence) for sequence in find_sequences(Path(sys.argv[1]))]
    for name in results[0]:
        print(f"{name} {np.mean([result[name] for result in results]):.3f}")


if __name__ == "__main__":
    main()
