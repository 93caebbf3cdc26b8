"""`kcf track`: follow one target through a source."""

from __future__ import annotations

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..core.box import Box
from ..core.config import TrackerConfig
from ..core.estimate import Estimate
from ..draw import Mark, overlay
from ..tracker import Tracker
from .outputs import CsvFile, VideoFile
from .sources import Incomplete, Source, TimedFrame


def annotated(
    frame: TimedFrame, estimate: Estimate, response: np.ndarray | None = None
) -> np.ndarray:
    status = f"frame {frame.number}  {'tracking' if estimate.visible else 'searching'}"
    return overlay(frame.pixels, [Mark(*estimate)], status, response)


def track(
    source: Source,
    first_box: Callable[[np.ndarray], Box],
    config: TrackerConfig,
    csv: Path | None,
    video: Path | None,
) -> bool:
    """Whether it ran to the end. However it ends, the files hold all that was tracked."""
    tracker, fault = None, None
    count = seen = 0
    busy = 0.0
    with contextlib.ExitStack() as stack:
        interrupted = stack.enter_context(_deferred_signals())
        pictures = video and stack.enter_context(VideoFile(video, source.rate, source.aspect))
        rows = csv and stack.enter_context(CsvFile(csv))
        bar = stack.enter_context(
            tqdm(total=source.count or None, unit="frame", leave=False, disable=None)
        )
        try:
            for frame in source.read():
                began = time.perf_counter()
                if tracker is None:
                    tracker = Tracker(frame.pixels, first_box(frame.pixels), config)
                    estimate = Estimate(tracker.box, 1.0, True)
                else:
                    estimate = tracker.update(frame.pixels)
                busy += time.perf_counter() - began
                if rows:
                    rows.write(frame.number, frame.seconds, estimate)
                    rows.place()
                count, seen = count + 1, seen + estimate.visible
                if pictures:
                    pictures.write(annotated(frame, estimate, tracker.response), frame.seconds)
                    pictures.place()
                bar.update()
                if interrupted.is_set():
                    break
        except ValueError as error:
            fault = error
        if not count:
            raise ValueError(fault or f"{source.name} has no frames")
    stopped = interrupted.is_set() or (fault and not isinstance(fault, Incomplete))
    print(
        f"{'Stopped after' if stopped else 'Tracked'} {count} frames: "
        f"target seen in {seen / count:.0%}, {busy / count * 1e3:.2f} ms a frame"
    )
    if fault:
        raise fault
    return not interrupted.is_set()


@contextlib.contextmanager
def _deferred_signals() -> Iterator[threading.Event]:
    """Ctrl-C takes effect between frames, so that no file is left with half of one."""
    received = threading.Event()
    heard = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        heard.append(signal.SIGHUP)
    handlers = {number: signal.signal(number, lambda *_: received.set()) for number in heard}
    try:
        yield received
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
