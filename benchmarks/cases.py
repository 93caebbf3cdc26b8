"""Creep, a long zoom, a fast pan and a return from the other side: cases.py FOLDER [PRESET]"""

from __future__ import annotations

import sys
from pathlib import Path

from kcf_ros import TrackerConfig
from kcf_ros.offline.sequences import find_sequences
from testbed import cases

_PEOPLE = "uav_person11", "uav_person12_1"
_CASES = (
    (cases.creep, ("David",)),
    (cases.width_after_laps, ("Girl", "David", "FaceOcc2")),
    (cases.height_after_zoom, ("uav_person12_1",)),
    (cases.held_in_pan, ("Basketball", "Jogging-1", *_PEOPLE)),
    (cases.reported_after_leaving, _PEOPLE),
)


def main() -> None:
    sequences = {sequence.name: sequence for sequence in find_sequences(Path(sys.argv[1]))}
    config = TrackerConfig.from_preset(sys.argv[2] if sys.argv[2:] else "robust")
    for case, names in _CASES:
        figures = ", ".join(f"{name} {case(sequences[name], config):.2f}" for name in names)
        print(f"{case.__name__}: {figures}", flush=True)


if __name__ == "__main__":
    main()
