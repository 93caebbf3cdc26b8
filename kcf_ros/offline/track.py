"""`kcf track`: write what the engine makes of a source."""

from __future__ import annotations

import contextlib
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from tqdm import tqdm

from ..saved.target_file import write_target
from .outputs import CsvFile, VideoFile
from .run import Run, annotated
from .sources import Incomplete, Source, TimedFrame


def track(
    source: Source,
    start: Callable[[TimedFrame], Run],
    csv: Path | None,
    video: Path | None,
    target: Path | None = None,
) -> bool:
    """Whether it ran to the end. However it ends, the files hold all that was tracked."""
    run, fault = None, None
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
                if run is None:
                    run = start(frame)
                else:
                    run.step(frame)
                busy += time.perf_counter() - began
                if rows:
                    rows.write(frame.number, run.result)
                    rows.place()
                count, seen = count + 1, seen + run.result.estimate.visible
                if pictures:
                    pictures.write(annotated(frame, run.result, run.response), frame.seconds)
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
    assert run
    if not seen:
        unchosen = "no detection became primary (see --auto-select)"
        note = "the target was never found" if run.result.id else unchosen
        print(f"warning: {note}", file=sys.stderr)
    if target:
        write_target(target, run.to_save())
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
