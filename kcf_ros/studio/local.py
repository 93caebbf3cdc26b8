"""A session on a recording or a live source."""

from __future__ import annotations

import dataclasses
import itertools
import time
from collections.abc import Iterator
from pathlib import Path

from ..core.box import Box
from ..core.config import TrackerConfig
from ..engine.inputs import Choose, Load
from ..engine.settings import NodeSettings
from ..offline.outputs import CsvFile, VideoFile, check_outputs
from ..offline.run import Result, Run, annotated
from ..offline.sources import Source, TimedFrame, open_source
from ..offline.sources.bag import TopicNeeded
from ..saved.target_file import read_target, write_target
from .recent import RecentFrames
from .view import SCORES_SHOWN, Session, View, in_tenths


class LocalSession(Session):
    """A frame that has a result shows it again. Only a new target or source discards results."""

    def __init__(self, config: TrackerConfig, settings: NodeSettings) -> None:
        super().__init__()
        self.source: Source | None = None
        # The bag that was last asked for and its image topics, if it has several.
        self.topics: tuple[str, list[str]] = ("", [])
        self.playing = self.unsaved = False
        self._config, self._settings = config, settings
        # The detector's topic that was asked for, by bag.
        self._detections: dict[str, str] = {}
        self._frames: Iterator[TimedFrame] = iter(())
        self._run: Run | None = None
        self._choice: Choose | Load | None = None
        self._started_at = self._tracked_to = self._last_result = -1
        self._results: dict[int, Result] = {}
        self._held = self._stood_still = False
        self._due = 0.0
        # A live source cannot play its frames again, so the tracked ones are kept on disk.
        self._kept: RecentFrames | None = None

    def open(self, name: str, topic: str = "", detections: str = "") -> None:
        detections = self._detections[name] = detections or self._detections.get(name, "")
        try:
            source = open_source(name, topic, detections)
        except TopicNeeded as error:
            self.topics = name, error.topics
            raise ValueError(f"{Path(name).name}: choose one of its image topics.") from None
        frames = source.read()
        first = next(frames)
        self.source, self._frames, self._run, self._results = source, frames, None, {}
        self.playing, self.unsaved, self._last_result = not source.count, False, -1
        self._kept = None if source.count else RecentFrames()
        if name != self.topics[0]:
            self.topics = "", []
        self._show(first)
        self.notes.put((f"{Path(source.name).name}: click the target, or drag round it.", False))
        if self._settings.target:
            self.open_target(Path(self._settings.target))

    def seek(self, index: int) -> None:
        if self.source and self.source.count:
            frames = self.source.read(index)
            if frame := next(frames, None):
                self._frames, self.playing = frames, False
                self._show(frame)

    def choose(self, view: View, box: Box) -> None:
        """Start on the frame that was dragged on, which the session may have passed."""
        result = self._track_anew(view, Choose(box))
        self.notes.put((f"Target: {in_tenths(result.marks[0].box)}", False))

    def open_target(self, path: Path) -> None:
        """Search for a saved target, or that of a photo, from the frame that is shown."""
        if not self.view:
            raise ValueError("Open a video, a bag or a camera first.")
        self._track_anew(self.view, Load.of(read_target(path)))
        self.notes.put((f"Searching for {path.name}", False))

    def save_target(self, path: Path) -> None:
        if not self._run:
            raise ValueError("There is no target to save.")
        write_target(path, self._run.to_save())
        self.notes.put((f"Saved the target in {path}", False))

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        self._config, self._settings = config, settings
        view = self.view
        if (
            self._run
            and self._choice
            and view
            and view.index == self._started_at == self._tracked_to
        ):
            self._start(view, self._choice)
        elif self._run:
            self._run.configure(config, settings)

    def play(self, playing: bool) -> None:
        self.playing = playing and self.source is not None

    def hold(self, held: bool) -> None:
        """Stand still during a drag, whether playing or not."""
        self._held = held

    def stop(self) -> None:
        """Drop the target. What was tracked can still be exported."""
        self._run, self.playing = None, self._kept is not None
        if self.view:
            self.view = dataclasses.replace(
                self.view, state="idle", marks=(), detector_boxes=(), response=None
            )

    def step(self) -> None:
        view = self.view
        if view is None:
            return
        try:
            frame = next(self._frames, None)
            if frame is None:
                self.playing = False
                self.notes.put(("The end of the video.", False))
            elif frame.number in self._results or not self._follows(view):
                self._show(frame)
            else:
                assert self._run
                began = time.perf_counter()
                self._run.step(frame, after_pause=self._stood_still)
                self._record(frame, (time.perf_counter() - began) * 1e3)
            self._stood_still = False
        except ValueError:
            self.playing = False
            raise

    def work(self) -> None:
        now = time.monotonic()
        if self.source and self.playing and not self._held and (now >= self._due or self._kept):
            self._due = max(self._due + 1 / self.source.rate, now)
            self.step()
        else:
            # A live source runs on meanwhile, which must not time the target out.
            self._stood_still = self._kept is not None
            time.sleep(0.003)

    def export_csv(self, path: Path) -> None:
        self._source_to_export(path)
        with CsvFile(path) as file:
            for number, result in sorted(self._results.items()):
                file.write(number, result)
        self.unsaved = False
        self.notes.put((f"Saved {len(self._results)} rows in {path}", False))

    def export_video(self, path: Path) -> None:
        source = self._source_to_export(path)
        count = 0
        with VideoFile(path, source.rate, source.aspect) as file:
            for count, frame in enumerate(self._tracked_frames(source), 1):
                if self._closing:
                    raise ValueError("the window was closed")
                file.write(annotated(frame, self._results[frame.number]), frame.seconds)
                self.notes.put((f"Exporting frame {count} of {len(self._results)}", False))
            if not count:
                raise ValueError("No frames could be kept; the disk may be full.")
        whole = count == len(self._results)
        self.unsaved &= not whole
        saved = count if whole else f"the last {count} of {len(self._results)}"
        self.notes.put((f"Saved {saved} frames in {path}", False))

    def _track_anew(self, view: View, choice: Choose | Load) -> Result:
        assert self.source and self.view
        self._start(view, choice)
        if not self.source.count:
            self.playing = True
        elif view.index != self.view.index:
            self._frames = self.source.read(view.index + 1)
        self._results = {at: result for at, result in self._results.items() if at < view.index}
        self._last_result = -1
        return self._record(view.header)

    def _start(self, view: View, choice: Choose | Load) -> None:
        assert self.source
        self._run = Run(
            self.source, view.header, [choice], self._config, self._settings, self._warn
        )
        self._choice = choice
        self._started_at = self._tracked_to = view.index

    def _warn(self, text: str) -> None:
        self.notes.put((text, True))

    def _follows(self, view: View) -> bool:
        """Whether the run goes on from this frame. At an earlier run's end, it starts anew."""
        if self._run is None:
            return False
        if view.index != self._tracked_to and view.state == "tracking" and view.marks[0].visible:
            self._start(view, Choose(view.marks[0].box))
        return view.index == self._tracked_to

    def _source_to_export(self, path: Path) -> Source:
        if not self.source or not self._results:
            raise ValueError("Nothing has been tracked yet.")
        check_outputs([path], [Path(self.source.name)])
        return self.source

    def _tracked_frames(self, source: Source) -> Iterator[TimedFrame]:
        if self._kept:
            for number, pixels in self._kept:
                if number in self._results:
                    yield TimedFrame(number, self._results[number].seconds, pixels)
        else:
            frames = source.read(min(self._results))
            tracked = (frame for frame in frames if frame.number in self._results)
            yield from itertools.islice(tracked, len(self._results))

    def _record(self, frame: TimedFrame, milliseconds: float | None = None) -> Result:
        assert self._run
        result = self._results[frame.number] = self._run.result
        self._tracked_to, self._last_result = frame.number, max(frame.number, self._last_result)
        self.unsaved = True
        if self._kept:
            was_full = self._kept.full
            self._kept.add(frame.number, frame.pixels)
            if self._kept.full and not was_full:
                self.notes.put(("Video now keeps only the latest frames. CSV keeps all.", False))
        self._show(frame, milliseconds)
        return result

    def _show(self, frame: TimedFrame, milliseconds: float | None = None) -> None:
        number = frame.number
        later = sum(at > number for at in self._results) if number < self._last_result else 0
        view = View(frame.pixels, number, "idle", header=frame, later_results=later)
        if result := self._results.get(number):
            recent = map(self._results.get, range(number + 1 - SCORES_SHOWN, number + 1))
            run = self._run if number == self._tracked_to else None
            view = dataclasses.replace(
                view,
                state=result.state,
                marks=result.marks,
                detector_boxes=result.detector_boxes,
                scores=tuple(each.estimate.score for each in recent if each),
                milliseconds=milliseconds,
                response=run.response if run else None,
            )
        self.view = view
