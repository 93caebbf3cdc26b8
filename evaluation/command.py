"""Compare trackers on annotated video, from many starts, by paired differences with 90% intervals.

Each TRACKER is one of these. The first is the baseline.

    robust,min_score=0.6     a preset, with any parameters changed
    robust@../other          the same, of another checkout that has been built
    opencv-csrt              a peer, as `kcf bench` names it
    before.jsonl             figures that --save wrote; evaluation/released has the last release's
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Sequence
from pathlib import Path

from .figures import Plan, load, measure, save
from .report import GATED, losses, table
from .scenarios import SCENARIOS
from .trackers import Tracker


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return _compare(options)
    except (ValueError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m evaluation",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds sequences/, more/ and crowds/")
    add("trackers", nargs="+", metavar="TRACKER")
    add("--quick", action="store_true", help="one start in each video, and one for each person")
    add("--only", nargs="+", choices=SCENARIOS, default=SCENARIOS, help="these scenarios")
    add("--test-split", action="store_true", help="the frozen videos: once for each release")
    add(
        "--held-out",
        type=Path,
        metavar="FOLDS",
        help="a fit's folds.json: this checkout runs each video with weights fitted without it",
    )
    add("--save", type=Path, metavar="FILE.jsonl", help="write the last tracker's figures")
    add("--gate", action="store_true", help=f"fail on a loss outside its {GATED:.1%}% interval")
    return parser


def _compare(options: argparse.Namespace) -> int:
    plan = Plan(options.data, options.test_split, options.quick, options.only)
    names = options.trackers
    if len(set(names)) < len(names) or len(names) <= options.gate:
        raise ValueError("name each tracker once, and for a gate the baseline and another")
    if options.save and not options.save.parent.is_dir():
        raise ValueError(f"{options.save.parent}: no such folder")
    if options.held_out and options.test_split:
        raise ValueError("no fit has seen the test split, so leave --held-out out")
    figures = {name: load(Path(name), plan) for name in names if name.endswith(".jsonl")}
    trackers = {name: Tracker.named(name) for name in names if name not in figures}
    if options.held_out:
        folds = json.loads(options.held_out.read_text())
        own = {name: each for name, each in trackers.items() if not each.checkout}
        trackers |= {name: each._replace(weights_by_fold=folds) for name, each in own.items()}
    if trackers:
        figures |= zip(trackers, measure(plan, list(trackers.values())), strict=True)

    print(table({name: figures[name] for name in names}))
    if options.save:
        save(options.save, figures[names[-1]], plan)
    if not options.gate:
        return 0
    lost = [
        f"{name} loses in {line}"
        for name in names[1:]
        for line in losses(figures[name], figures[names[0]])
    ]
    print("", *lost or [f"No loss lies outside its {GATED:.1%} interval."], sep="\n")
    return int(bool(lost))
