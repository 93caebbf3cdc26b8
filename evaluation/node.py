"""The node's engine, of this checkout or another, on a clock that keeps to the frames' times."""

from __future__ import annotations

import functools
import importlib
import importlib.util
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from kcf_ros import Box, Estimate

from .trials import Trial

# The frames are in memory anyway, and shrinking them would count as the tracker's time.
_ROOMY = {"buffer_megabytes": 16384}
_REFUSED = Estimate(Box(0, 0, 0, 0), 0.0, False)


@functools.cache
def build_in(checkout: Path | None) -> SimpleNamespace:
    """All that a run needs of a build: this one, or that of a checkout of 0.4.0 or later."""
    package = "kcf_ros"
    if checkout:
        if not any(checkout.glob("kcf_ros/core/_native*.so")):
            raise ValueError(
                f"{checkout} is no built checkout. Run there: python setup.py build_ext --inplace"
            )
        package += f"_{len(sys.modules)}"
        spec = importlib.util.spec_from_file_location(package, checkout / "kcf_ros/__init__.py")
        sys.modules[package] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[package])

    def module(name: str) -> Any:
        return importlib.import_module(f"{package}.{name}")

    return SimpleNamespace(
        Box=module("core.box").Box,
        Portrait=module("core.recognition.portrait").Portrait,
        SavedTarget=module("saved.target_file").SavedTarget,
        Driver=module("offline.driver").Driver,
        Confidence=module("core.tracking.confidence").Confidence,
        inputs=module("engine.inputs"),
        resolve=module("parameter_file").resolve,
    )


class Node:
    """For one trial. `weights` stand in for the shipped ones of the score."""

    def __init__(
        self, parameters: Mapping[str, Any], checkout: Path | None = None, weights: Any = None
    ) -> None:
        self._build, self._parameters = build_in(checkout), {**_ROOMY, **parameters}
        self._driver = self._build.Driver(lambda report: None)
        self.targets = self._driver.engine.targets
        if weights:
            shipped, confidence = self.targets.parts_for, self._build.Confidence(weights)
            self.targets.parts_for = lambda config: shipped(config)._replace(confidence=confidence)
        self.configure()

    def configure(self, **changes: Any) -> None:
        """The first parameters, with these changes."""
        self._driver.engine.configure(*self._build.resolve(self._parameters | changes))

    def play(self, trial: Trial) -> Iterator[Estimate]:
        """The answer to each frame, once all the work for that frame is done."""
        driver, inputs, stamps = self._driver, self._build.inputs, []
        for number, frame in enumerate(trial.clip.frames):
            driver.wait(1 / trial.clip.rate)
            stamps.append(round(driver.now * 1e9))
            driver.answer(inputs.Image(stamps[-1], frame, lambda frame=frame: frame))
            if number == 0:
                driver.send(self._choice(trial))
            estimate = self.targets.primary.track.estimate if self.targets.primary else _REFUSED
            driver.engine.learn()
            if trial.detector and (read := trial.detector.answered(number)) is not None:
                boxes = [self._build.Box(*box) for box in trial.detector.boxes[read]]
                found = [inputs.Detection(box, "person", 0.9) for box in boxes]
                driver.send(inputs.Detections(found, stamps[read]))
            yield estimate

    def _choice(self, trial: Trial) -> Any:
        build = self._build
        if trial.click:
            return build.inputs.Click(*trial.click)
        if trial.photo is not None:
            portrait = build.Portrait(trial.photo, build.Box(0, 0, *trial.photo.shape[1::-1]))
            return build.inputs.Load.of(build.SavedTarget([portrait], box_is_whole=False))
        return build.inputs.Choose(build.Box(*trial.first_box))
