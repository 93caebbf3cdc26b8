"""Covers, light and moves of the camera, staged in video: events.py FOLDER [PRESET...]"""

from __future__ import annotations

import sys
from pathlib import Path

from fitting.videos import in_parallel
from kcf_ros import TrackerConfig
from kcf_ros.offline.sequences import find_sequences
from testbed import cases, ordeals

_SHUT_AT = 45, 60, 90, 135


def study(preset: str, folder: Path, index: int) -> ordeals.Figures:
    """Another sequence's scenery covers this one."""
    sequences = find_sequences(folder)
    sequence, other = sequences[index], sequences[(index + 7) % len(sequences)]
    config, scenery = TrackerConfig.from_preset(preset), next(other.frames())
    frames, truth = cases.opening(sequence, 200)
    hidings = [ordeals.hiding(frames, truth, at, scenery, config) for at in _SHUT_AT]
    return ordeals.means(hidings) | ordeals.events(frames, truth, config)


def main() -> None:
    folder = Path(sys.argv[1])
    for preset in sys.argv[2:] or ["robust"]:
        jobs = ((preset, folder, index) for index in range(len(find_sequences(folder))))
        mean = ordeals.means(in_parallel(study, jobs))
        print(f"{preset}:", ", ".join(f"{name} {value:.3f}" for name, value in mean.items()))


if __name__ == "__main__":
    main()
