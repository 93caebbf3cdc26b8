"""A session on a video or a webcam."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..draw import Mark, overlay
from ..offline.outputs import CsvFile, VideoFile, check_outputs
from ..offline.sources import Source, Webcam, open_source
from ..tracker import Tracker
from .view import SCORES_SHOWN, Session, View


class LocalSession(Session):
    def __init__(self, config: TrackerConfig) -> None:
        super().__init__()
        self.source: Source | None = None
        self.playing = False
        self._config = config
        self._frames: Iterator[np.ndarray] = iter(())
        self._tracker: Tracker | None = None
        self._started_at = -1
        self._estimates: dict[int, Estimate] = {}
        self._due = 0.0
        self._recording: _Recording | None = None

    def open(self, name: str) -> None:
        source = open_source(name)
        frames = source.frames()
        first = next(frames)
        self.source, self._frames, self._tracker, self._estimates = source, frames, None, {}
        self.playing = isinstance(source, Webcam)
        self._recording = _Recording() if self.playing else None
        self._show(first, 0)
        self.notes.put((f"{Path(source.name).name}: drag a box round the target.", False))

    def seek(self, index: int) -> None:
        if self.source and not self._recording:
            frames = self.source.frames(index)
            if (frame := next(frames, None)) is not None:
                self._frames, self._tracker, self.playing = frames, None, False
                self._show(frame, index)

    def choose(self, view: View, box: Box) -> None:
        """Start on the frame that was dragged on, which the session may have passed."""
        assert self.source and self.view
        tracker = Tracker(view.frame, box, self._config)
        if view.index != self.view.index:
            self._frames = self.source.frames(view.index + 1)
        self._tracker, self._started_at = tracker, view.index
        self._estimates = {at: found for at, found in self._estimates.items() if at < view.index}
        self._record(view.frame, view.index, Estimate(tracker.box, 1.0, True))
        self.notes.put((f"Target: {tracker.box}", False))

    def configure(self, config: TrackerConfig) -> None:
        self._config = config
        if self._tracker and self.view and self.view.index == self._started_at:
            self.choose(self.view, self._tracker.box)
        elif self._tracker:
            self._tracker.reconfigure(config)

    def play(self, playing: bool) -> None:
        self.playing = playing and self.source is not None

    def stop(self) -> None:
        """Drop the target. What was tracked can still be exported."""
        self._tracker, self.playing = None, self._recording is not None
        if self.view:
            self.view = View(self.view.frame, self.view.index, "idle", scores=self.view.scores)

    def step(self) -> None:
        if self.view is None:
            return
        if self._tracker is None and self.view.marks and self.view.marks[0].visible:
            self.choose(self.view, self.view.marks[0].box)  # Go on from where a seek landed.
        playing, self.playing = self.playing, False  # An error leaves it paused.
        frame, index = next(self._frames, None), self.view.index + 1
        if frame is None:
            self.notes.put(("The end of the video.", False))
            return
        if self._tracker:
            began = time.perf_counter()
            estimate = self._tracker.update(frame)
            self._record(frame, index, estimate, (time.perf_counter() - began) * 1e3)
        else:
            self._show(frame, index)
        self.playing = playing

    def work(self) -> None:
        now = time.monotonic()
        if self.source and self.playing and (now >= self._due or self._recording):
            self._due = max(self._due + 1 / self.source.rate, now)
            self.step()
        else:
            time.sleep(0.003)

    def export_csv(self, path: Path) -> None:
        with CsvFile(path, self._source_to_export(path).rate) as file:
            for index, estimate in self._estimates.items():
                file.write(
                    index, estimate, self._recording.seconds[index] if self._recording else None
                )
        self.notes.put((f"Saved {len(self._estimates)} rows in {path}", False))

    def export_video(self, path: Path) -> None:
        source = self._source_to_export(path)
        with VideoFile(path, source.rate) as file:
            for count, (index, frame) in enumerate(self._tracked_frames(source)):
                if self._closing:
                    raise ValueError("the window was closed")
                file.write(overlay(frame, [Mark(*self._estimates[index])]))
                self.notes.put((f"Exporting frame {count + 1} of {len(self._estimates)}", False))
        self.notes.put((f"Saved {len(self._estimates)} frames in {path}", False))

    def _source_to_export(self, path: Path) -> Source:
        if not self.source or not self._estimates:
            raise ValueError("Nothing has been tracked yet.")
        check_outputs([path], [Path(self.source.name)])
        return self.source

    def _tracked_frames(self, source: Source) -> Iterator[tuple[int, np.ndarray]]:
        if self._recording:
            yield from ((index, self._recording.frame(index)) for index in self._estimates)
            return
        first, last = min(self._estimates), max(self._estimates)
        for index, frame in zip(range(first, last + 1), source.frames(first), strict=False):
            if index in self._estimates:
                yield index, frame

    def _record(
        self, frame: np.ndarray, index: int, estimate: Estimate, milliseconds: float | None = None
    ) -> None:
        self._estimates[index] = estimate
        if self._recording:
            self._recording.add(index, frame)
        self._show(frame, index, milliseconds)

    def _show(self, frame: np.ndarray, index: int, milliseconds: float | None = None) -> None:
        estimate = self._estimates.get(index)
        if estimate is None:
            self.view = View(frame, index, "idle")
            return
        recent = map(self._estimates.get, range(index + 1 - SCORES_SHOWN, index + 1))
        self.view = View(
            frame,
            index,
            "tracking" if estimate.visible else "searching",
            (Mark(*estimate),),
            tuple(found.score for found in recent if found),
            milliseconds,
            self._tracker.response if self._tracker else None,
        )


class _Recording:
    """A webcam's tracked frames, kept on disk because it cannot play them again."""

    def __init__(self) -> None:
        self.seconds: dict[int, float] = {}
        self._began = time.monotonic()
        self._folder = tempfile.TemporaryDirectory(prefix="kcf-")

    def add(self, index: int, frame: np.ndarray) -> None:
        self.seconds[index] = time.monotonic() - self._began
        cv2.imwrite(f"{self._folder.name}/{index}.jpg", frame)

    def frame(self, index: int) -> np.ndarray:
        return cv2.imread(f"{self._folder.name}/{index}.jpg")
