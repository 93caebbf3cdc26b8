"""`kcf track`: follow one target through a source."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from tqdm import tqdm

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..draw import Mark, overlay
from ..tracker import Tracker
from .outputs import CsvFile, VideoFile
from .sources import Source, Webcam


def status_line(estimate: Estimate, milliseconds: float) -> str:
    return f"{'tracking' if estimate.visible else 'searching'}  {milliseconds:.1f} ms"


def track(
    source: Source, box: Box, config: TrackerConfig, csv: Path | None, video: Path | None
) -> bool:
    """Whether it ran to the end. After Ctrl-C the files hold all that was tracked."""
    tracker = None
    count = seen = 0
    busy = 0.0
    with contextlib.ExitStack() as stack:
        interrupted = stack.enter_context(_deferred_signals())
        rows = csv and stack.enter_context(CsvFile(csv, source.rate))
        # Entered last, so that it is checked before either file is replaced.
        pictures = video and stack.enter_context(VideoFile(video, source.rate))
        bar = stack.enter_context(
            tqdm(total=source.count or None, unit="frame", leave=False, disable=None)
        )
        for frame in source.frames():
            began = time.perf_counter()
            if tracker is None:
                tracker, first_began = Tracker(frame, box, config), began
                estimate = Estimate(tracker.box, 1.0, True)
            else:
                estimate = tracker.update(frame)
            seconds = time.perf_counter() - began
            if rows:
                rows.write(
                    count, estimate, began - first_began if isinstance(source, Webcam) else None
                )
            if pictures:
                status = status_line(estimate, seconds * 1e3)
                pictures.write(overlay(frame, [Mark(*estimate)], status, tracker.response))
            count, seen, busy = count + 1, seen + estimate.visible, busy + seconds
            bar.update()
            if interrupted.is_set():
                break
    print(
        f"{'Stopped after' if interrupted.is_set() else 'Tracked'} {count} frames: "
        f"target seen in {seen / count:.0%}, {busy / count * 1e3:.2f} ms a frame"
    )
    return not interrupted.is_set()


@contextlib.contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Ctrl-C takes effect between frames, so that no file is left with half of one."""
    received = threading.Event()
    numbers = (signal.SIGINT, signal.SIGTERM)
    handlers = {number: signal.signal(number, lambda *_: received.set()) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
