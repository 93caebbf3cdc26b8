"""Rolls, poor links, overlays and a cut target, in every fourth video: field.py FOLDER NAME..."""

from __future__ import annotations

import sys
from pathlib import Path

from fitting.videos import in_parallel
from kcf_ros.offline.sequences import find_sequences
from testbed import cases, field
from testbed.ordeals import Figures, means


def study(tracker: str, folder: Path, index: int) -> dict[str, Figures]:
    opening = cases.opening(find_sequences(folder)[index], field.FRAMES)
    return field.survived(*opening, tracker, none=True)


def main() -> None:
    folder = Path(sys.argv[1])
    for tracker in sys.argv[2:] or ["robust"]:
        jobs = ((tracker, folder, index) for index in range(0, len(find_sequences(folder)), 4))
        runs = [run for run in in_parallel(study, jobs) if run]
        rows = {name: means([run[name] for run in runs]) for name in runs[0]}
        rows["mean"] = means([rows[name] for name in field.SITUATIONS])
        for name, row in rows.items():
            print(
                f"{tracker}, {name}, {len(runs)} runs:",
                *(f"{k} {x:.3f}" for k, x in row.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
