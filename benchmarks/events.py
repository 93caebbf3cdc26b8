"""Covers, changes of light, a jolt and a zoom, staged in video: events.py FOLDER [PRESET...]"""

from __future__ import annotations

import multiprocessing
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TypeVar

from kcf_ros import TrackerConfig
from kcf_ros.offline.sequences import Sequence, find_sequences
from testbed import cases, ordeals

_SHUT_AT = 45, 60, 90, 135
_Result = TypeVar("_Result")


def over_sequences(study: Callable[[Sequence, Sequence], _Result], folder: Path) -> list[_Result]:
    """Each with another sequence, whose scenery covers it."""
    sequences = find_sequences(folder)
    # A fork would hang on the threads of the video decoders.
    with multiprocessing.get_context("spawn").Pool() as pool:
        return pool.starmap(study, zip(sequences, sequences[7:] + sequences[:7], strict=True), 1)


def study(preset: str, sequence: Sequence, other: Sequence) -> ordeals.Figures:
    config, scenery = TrackerConfig.from_preset(preset), next(other.frames())
    frames, truth = cases.opening(sequence, 200)
    hidings = [ordeals.hiding(frames, truth, at, scenery, config) for at in _SHUT_AT]
    return ordeals.means(hidings) | ordeals.events(frames, truth, config)


def main() -> None:
    for preset in sys.argv[2:] or ["robust"]:
        mean = ordeals.means(over_sequences(partial(study, preset), Path(sys.argv[1])))
        print(f"{preset}:", ", ".join(f"{name} {value:.3f}" for name, value in mean.items()))


if __name__ == "__main__":
    main()
