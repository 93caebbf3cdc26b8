"""Fit every number that ships: python -m fitting FOLDER

FOLDER holds `sequences` and `crowds`. Each fold's weights are kept for `benchmarks.held_out`.
"""

import os

# Each core has a process of its own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import pickle
from pathlib import Path

from kcf_ros import TrackerConfig
from kcf_ros.tracker import prepare
from kcf_ros.weights import WEIGHTS_FILE

from .click import fit_click
from .confidence import PARTS, fit_part
from .videos import WORK, find_videos

_PARTS = *PARTS, "click"
# Of staged episodes, for each sequence and round.
_EPISODES = {"robust": 12, "assisted": 6, "reid": 4}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--reid-model", default="", help="an ONNX model for people; `reid` needs it"
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=4, help="for robust; a network gets one")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="default: the package's")
    parser.add_argument("--work", type=Path, default=WORK, help="for each fold's fit")
    options = parser.parse_args()
    if "reid" in options.parts and not options.reid_model:
        parser.error("the part reid needs --reid-model FILE, or REID_MODEL=FILE with make")
    configs = {
        "robust": TrackerConfig(),
        "assisted": TrackerConfig(network=True),
        "reid": TrackerConfig(reid_model=options.reid_model),
    }
    for part in configs.keys() & options.parts:
        prepare(configs[part])  # A missing model must show now.
    videos, work, seed = find_videos(options.folder), options.work, options.seed
    work.mkdir(parents=True, exist_ok=True)

    stored = json.loads((options.out if options.out.exists() else WEIGHTS_FILE).read_text())
    for part in sorted(options.parts, key=_PARTS.index):
        if part == "click":
            stored["click"] = fit_click(videos, seed)
        else:
            # A network's weights go on top of those that there are.
            bases = None if part == "robust" else json.loads((work / "folds.json").read_text())
            rounds = 1 if bases else options.rounds
            by_fold, done = fit_part(
                videos, part, configs[part], bases, rounds, _EPISODES[part], seed
            )
            (work / "folds.json").write_text(json.dumps(by_fold))
            (work / f"{part}.pickle").write_bytes(pickle.dumps(done))
            stored["confidence"] = by_fold[-1]
        options.out.write_text(json.dumps(stored, indent=1) + "\n")


main()
