"""Fit every number that ships: python -m fitting FOLDER

FOLDER holds `sequences` and `crowds`. All printed figures are of videos that were left out.
"""

import os

# Each core has a process of its own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import json
import pickle
from pathlib import Path

from kcf_ros.tracker import WEIGHTS_FILE

from .click import fit_click
from .identity import fit_identity
from .score import FIRST_GUESS, fit_score
from .videos import FOLDS, find_videos

_PARTS = "robust", "assisted", "identity", "click"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--parts", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--episodes", type=int, default=8, help="staged, a sequence and round")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="default: the package's")
    parser.add_argument("--work", type=Path, default=Path("out/fit"), help="for each fold's fit")
    options = parser.parse_args()
    videos, work, seed = find_videos(options.folder), options.work, options.seed
    work.mkdir(parents=True, exist_ok=True)

    for part in sorted(options.parts, key=_PARTS.index):
        if part == "robust":
            start = [FIRST_GUESS] * FOLDS
            by_fold, done = fit_score(videos, part, start, options.rounds, options.episodes, seed)
            (work / "trials.pickle").write_bytes(pickle.dumps(done))
        elif part == "click":
            fit_click(videos, seed)
            continue
        else:
            robust = json.loads((work / "robust.json").read_text())
            if part == "identity":
                by_fold = fit_identity(videos, robust, 2, seed)
            else:
                earlier = pickle.loads((work / "trials.pickle").read_bytes())
                episodes = options.episodes // 2
                by_fold, _ = fit_score(videos, part, robust, 2, episodes, seed, earlier)
        (work / f"{part}.json").write_text(json.dumps(by_fold))
        stored = json.loads((options.out if options.out.exists() else WEIGHTS_FILE).read_text())
        options.out.write_text(json.dumps(stored | {part: by_fold[-1]}, indent=1) + "\n")


main()
