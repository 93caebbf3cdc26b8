"""From what has been collected to a file of weights. It plays nothing, and reads no weights."""

from __future__ import annotations

import json
from pathlib import Path

from kcf_ros.weights import WEIGHTS_FILE

from .click import fit_click
from .confidence import COSTS, PARTS, fit_folds
from .store import Store, training_code


def train(store: Store, out: Path) -> None:
    """Also writes `folds.json` into the store: the score's weights without each fold in turn."""
    provenance = store.provenance()
    if provenance["trained_on"].keys() != PARTS.keys() and out.resolve() == WEIGHTS_FILE.resolve():
        raise ValueError("the shipped weights need the networks too: collect them, or give --out")
    by_fold = None
    for part in provenance["trained_on"]:
        by_fold = fit_folds(store.records(part), PARTS[part], by_fold, COSTS)
    *held_out, confidence = by_fold
    examples = [example for some in store.read("click") for example in some]
    weights = {
        "made_by": provenance | {"training_code": training_code()},
        "confidence": confidence,
        "click": fit_click(examples, provenance["seed"]),
    }
    (store.folder / "folds.json").write_text(json.dumps(held_out))
    out.write_text(json.dumps(weights, indent=1) + "\n")
    print(f"Wrote {out}")
