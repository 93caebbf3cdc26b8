"""What each part of `robust` is worth, in accuracy and in time: ablation.py FOLDER"""

from __future__ import annotations

import contextlib
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import cv2

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.pursuit.camera import STILL
from kcf_ros.offline.bench import run_together
from kcf_ros.offline.contenders import ours
from kcf_ros.offline.measures import measure
from kcf_ros.offline.sequences import Sequence
from testbed import ordeals

from .events import over_sequences

# A part is switched off by settings, or by replacing names in `kcf_ros.core.pursuit`.
_WITHOUT: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "Nothing": ({}, {}),
    "Search": ({"search": False}, {}),
    "Size": ({"scale": False}, {}),
    "The camera's motion": ({}, {"camera.Camera.motion": lambda *_: STILL}),
    "The light's change": ({}, {"light.Light.follow": lambda *_: False}),
    "Easy frames": ({}, {"guarded._EASY_RUN": 0}),
    "Passing over weak proposals": ({}, {"search._SLACK": 9}),
    "Rare watching": ({}, {"search._WATCH_EVERY": 3}),
}
_COLUMNS = "auc", "held", "wrong", "ghost", "recovered", "dark", "jolt", "zoom", "ms"


def study(sequence: Sequence, other: Sequence) -> dict[str, ordeals.Figures]:
    cv2.setNumThreads(1)
    frames, truth, scenery = list(sequence.frames()), sequence.truth, next(other.frames())
    figures = {}
    for part, (settings, names) in _WITHOUT.items():
        config = TrackerConfig(**settings)
        with contextlib.ExitStack() as stack:
            for name, value in names.items():
                stack.enter_context(patch(f"kcf_ros.core.pursuit.{name}", value))
            began = time.process_time()
            (run,) = run_together(frames, [(ours(config), Box(*truth[0]))])
            spent = (time.process_time() - began) / len(frames) * 1e3
            hidings = [ordeals.hiding(frames, truth, at, scenery, config) for at in (45, 90)]
            events = ordeals.events(frames, truth, config, ("dark", "jolt", "zoom"))
        whole = {name: float(measure(run, truth)[name]) for name in _COLUMNS[:3]}
        figures[part] = events | ordeals.means(hidings) | whole | {"ms": spent}
    return figures


def main() -> None:
    results = over_sequences(study, Path(sys.argv[1]))
    print(f"| Without | {' | '.join(_COLUMNS)} |")
    for part in _WITHOUT:
        mean = ordeals.means([figures[part] for figures in results])
        print(f"| {part} | {' | '.join(f'{mean[name]:.3f}' for name in _COLUMNS)} |")


if __name__ == "__main__":
    main()
