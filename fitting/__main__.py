"""Fit every number that ships. `make fit` runs both steps, and then evaluates the result."""

import os

# Each core has a process of its own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
from pathlib import Path

from kcf_ros.weights import WEIGHTS_FILE

from .collect import collect
from .store import WORK, Store
from .train import train


def main() -> None:
    parser = argparse.ArgumentParser("python -m fitting", description=__doc__)
    parser.add_argument("--work", type=Path, default=WORK, help=f"default: {WORK}")
    steps = parser.add_subparsers(dest="step", required=True)
    collecting = steps.add_parser("collect", help="play the videos, unless the result is at hand")
    collecting.add_argument("data", type=Path, help="holds sequences/, more/ and crowds/")
    networks = collecting.add_mutually_exclusive_group(required=True)
    networks.add_argument("--reid-model", type=Path, help="an ONNX model for people")
    networks.add_argument("--no-networks", action="store_true", help="for a trial of robust alone")
    collecting.add_argument("--seed", type=int, default=0)
    collecting.add_argument("--rounds", type=int, default=4, choices=range(2, 10))
    training = steps.add_parser("train", help="write weights from what has been collected")
    training.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="default: the package's")
    options = parser.parse_args()
    store = Store(options.work)
    try:
        if options.step == "collect":
            collect(options.data, store, options.seed, options.rounds, options.reid_model)
        else:
            train(store, options.out)
    except (ValueError, OSError) as error:
        parser.exit(2, f"error: {error}\n")


main()
