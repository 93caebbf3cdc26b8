"""One run of the engine over a source, as `kcf track` and the studio make it."""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..core.frame import frame_size
from ..draw import Mark, overlay
from ..engine.inputs import Command, Image
from ..engine.report import Report, Status
from ..engine.settings import NodeSettings
from ..saved.target_file import SavedTarget
from .driver import Driver
from .sources import Source, TimedFrame
from .sources.source import Delivery, TimedDetections

_NO_TARGET = Estimate(Box(*[math.nan] * 4), 0.0, False, math.nan)


class Result(NamedTuple):
    """What the node would have said of one frame."""

    seconds: float
    state: str
    # The primary target's. Its box is in the pixels of the source's first frame.
    id: str
    estimate: Estimate
    # For drawing, in this frame's own pixels. The primary target comes first.
    marks: tuple[Mark, ...]
    detector_boxes: tuple[tuple[Box, bool], ...]


class Run:
    """The commands go in after the first frame. If one is refused, that is a ValueError.

    `result` and `response` are of the latest frame. `warn` hears what the user should know.
    """

    def __init__(
        self,
        source: Source,
        first: TimedFrame,
        commands: Iterable[Command],
        config: TrackerConfig,
        settings: NodeSettings,
        warn: Callable[[str], None],
    ) -> None:
        self._source, self._warn, self._warned_of = source, warn, set[str]()
        self._size = source.size or frame_size(first.pixels)
        self._driver = Driver(_raise_refusals)
        self.configure(config, settings)
        self._arrival = first.delivered.arrival
        self._detections = _detections_from(source, first.delivered, settings.buffer_seconds)
        self._next_detections = next(self._detections, None)
        self._driver.answer(_image(first))
        self._driver.engine.learn()
        for command in commands:
            self._driver.send(command)
        self.result = Result(first.seconds, "idle", "", _NO_TARGET, (), ())
        self._take_answer(first)

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        if not self._source.detections_topic:
            # No box can come late, and to shrink large frames takes longer than to track in them.
            settings = dataclasses.replace(settings, buffer_seconds=0.0)
        self._driver.engine.configure(config, settings)

    def step(self, frame: TimedFrame, after_pause: bool = False) -> None:
        """`after_pause`, the time since the last frame does not count."""
        arrival = frame.delivered.arrival
        if after_pause:
            self._arrival = arrival - 1 / self._source.rate
        while self._next_detections and self._next_detections.arrival < arrival:
            self._wait_until(max(self._next_detections.arrival, self._arrival))
            self._driver.send(self._next_detections.message)
            self._next_detections = next(self._detections, None)
        self._wait_until(arrival)
        repeats = self._driver.engine.counts["repeated"]
        report = self._driver.answer(_image(frame))
        if report.seen is not None:
            self._take_answer(frame)
        else:
            # A repeat keeps the answer to its picture. One that max_rate_hz skips has none.
            stands = self._driver.engine.counts["repeated"] > repeats and report.state == "tracking"
            kept = self.result if stands else _as_guess(self.result)
            self.result = kept._replace(seconds=frame.seconds, state=report.state)
        self._driver.engine.learn()
        self._driver.catch_up()

    def to_save(self) -> SavedTarget:
        return self._driver.engine.to_save()

    def _wait_until(self, arrival: float) -> None:
        # A bag's times go back where its recorder's clock was set.
        self._driver.wait(max(arrival - self._arrival, 0.0))
        self._arrival = arrival

    def _take_answer(self, frame: TimedFrame) -> None:
        status = self._driver.engine.status()
        id, estimate = self._primary(status, frame)
        boxes = tuple((each.box, bool(each.id)) for each in status.detector_boxes)
        self.result = Result(frame.seconds, status.state, id, estimate, _marks(status), boxes)
        self.response = status.response
        lost = "The target is lost. With --lost-timeout 0, the search never ends"
        self._warn_once("lost", frame, lost if status.state == "lost" else "")
        self._warn_once("detector", frame, status.problems.get("detector", ""))

    def _warn_once(self, subject: str, frame: TimedFrame, text: str) -> None:
        if text and subject not in self._warned_of:
            self._warned_of.add(subject)
            self._warn(f"frame {frame.number}: {text}")

    def _primary(self, status: Status, frame: TimedFrame) -> tuple[str, Estimate]:
        target = next((each for each in status.targets if each.primary), None)
        if target is None:
            return "", _NO_TARGET
        if not target.on_frame or status.state == "lost":
            return target.id, dataclasses.replace(self.result.estimate, score=0.0, visible=False)
        across, down = np.divide(self._size, frame_size(frame.pixels)).tolist()
        x, y, width, height = target.estimate.box
        box = Box(x * across, y * down, width * across, height * down)
        _, score, _ = target.estimate
        return target.id, Estimate(box, score, status.state == "tracking", target.estimate.angle)


def annotated(frame: TimedFrame, result: Result, response: np.ndarray | None = None) -> np.ndarray:
    banner = f"frame {frame.number}  {result.state}"
    return overlay(frame.pixels, result.marks, banner, response, result.detector_boxes)


def _image(frame: TimedFrame) -> Image:
    return Image(frame.delivered.stamp, frame.pixels.reshape(-1), lambda: frame.pixels)


def _detections_from(source: Source, start: Delivery, seconds: float) -> Iterator[TimedDetections]:
    """Without those that are about the frames up to so many seconds before the start."""
    missed = range(max(start.stamp - round(seconds * 1e9), 1), start.stamp)
    return itertools.dropwhile(
        lambda each: each.arrival < start.arrival - seconds or each.message.stamp in missed,
        source.detections(),
    )


def _marks(status: Status) -> tuple[Mark, ...]:
    several = len(status.targets) > 1
    return tuple(
        Mark(
            each.estimate.box,
            each.estimate.score,
            each.phase == "tracking",
            each.id if several else "",
            several and each.primary,
            pose=each.estimate.pose,
        )
        for each in sorted(status.targets, key=lambda each: not each.primary)
        if each.on_frame and each.phase != "lost"
    )


def _as_guess(result: Result) -> Result:
    marks = tuple(mark._replace(visible=False) for mark in result.marks)
    return result._replace(
        estimate=dataclasses.replace(result.estimate, visible=False), marks=marks
    )


def _raise_refusals(report: Report) -> None:
    for outcome in report.outcomes:
        if outcome.refusal:
            raise ValueError(outcome.refusal)
