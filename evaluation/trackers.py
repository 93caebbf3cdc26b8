"""The trackers that can be compared, as the command line names them, and the one way to run one."""

from __future__ import annotations

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kcf_ros import Estimate
from kcf_ros.core.config import PRESETS
from kcf_ros.core.settings import nearest
from kcf_ros.offline.contenders import contender
from kcf_ros.offline.measures import Run
from kcf_ros.parameter_file import PARAMETERS

from .node import Node
from .trials import Trial


class Tracker(NamedTuple):
    """A peer of `kcf bench`, or a preset with any changes: `robust,min_score=0.6`."""

    settings: str = "robust"
    checkout: Path | None = None
    # For each fold of the videos, the score's weights in place of the shipped ones.
    weights_by_fold: list[Any] | None = None

    @classmethod
    def named(cls, text: str) -> Tracker:
        """`SETTINGS@CHECKOUT` is another checkout's. ValueError if it could not run."""
        settings, _, checkout = text.partition("@")
        tracker = cls(settings, Path(checkout).resolve() if checkout else None)
        if not tracker.is_peer:
            Node(tracker.parameters, tracker.checkout)
        elif checkout:
            raise ValueError(f"'{settings}' is not among the presets: {', '.join(PRESETS)}")
        else:
            contender(settings)
        return tracker

    @property
    def is_peer(self) -> bool:
        return self.settings.split(",")[0].lower() not in PRESETS

    @property
    def parameters(self) -> dict[str, str]:
        preset, *changes = self.settings.split(",")
        parameters = {name: value for name, _, value in (each.partition("=") for each in changes)}
        for name in parameters.keys() - PARAMETERS.keys():
            raise ValueError(f"there is no parameter '{name}'.{nearest(name, PARAMETERS)}")
        return {"preset": preset, **parameters}

    def run(self, trial: Trial, fold: int = 0) -> Run:
        if self.is_peer:
            answers = self._as_peer(trial)
        else:
            weights = self.weights_by_fold and self.weights_by_fold[fold]
            answers = Node(self.parameters, self.checkout, weights).play(trial)
        run = Run([next(answers)])
        for _ in range(1, trial.clip.length):
            began = time.perf_counter()
            run.estimates.append(next(answers))
            run.seconds.append(time.perf_counter() - began)
        return run

    def _as_peer(self, trial: Trial) -> Iterator[Estimate]:
        first, *others = trial.clip.frames
        box = trial.first_box.intersection(trial.clip.view)
        step = contender(self.settings)(first, box)
        yield Estimate(box, 1.0, True)
        yield from map(step, others)
