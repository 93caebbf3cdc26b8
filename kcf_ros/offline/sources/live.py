"""Sources that cannot wait or go back: a webcam, and a stream from the network."""

from __future__ import annotations

import errno
import itertools
import re
import threading
import time
from collections.abc import Generator, Iterator
from typing import Any

import cv2

from ...imaging.levels import Levels
from ..libraries import open_video, pyav
from .source import Source, TimedFrame, TimedFrames, usable_rate
from .video import has_times, picture_stream, upright_pixels

_SILENCE_SECONDS = 5
_OPTIONS = {
    # UDP loses packets, and with them the picture until the next key frame.
    "rtsp_flags": "prefer_tcp",
    # Whatever FFmpeg spends on studying the stream is a jump after the first frame.
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}


class Webcam(Source):
    def __init__(self, device: int | str) -> None:
        self.name = f"webcam {device}"
        self._capture = cv2.VideoCapture(device)
        if not self._capture.isOpened():
            raise ValueError(f"{self.name} cannot be opened")
        self._capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        self.rate = usable_rate(self._capture.get(cv2.CAP_PROP_FPS))

    def read(self, start: int = 0) -> TimedFrames:
        for number in itertools.count():
            found, pixels = self._capture.read()
            if not found:
                raise ValueError(f"{self.name} sends no frames")
            if not number:
                began = time.monotonic()
            yield TimedFrame(number, time.monotonic() - began, pixels)


class Stream(Source):
    """The first frame, and then always the newest. A served file gives every frame."""

    def __init__(self, address: str) -> None:
        self.name, self._av = _without_secrets(address), pyav()
        try:
            self._container = open_video(address, options=_OPTIONS, timeout=_SILENCE_SECONDS)
            self._stream = picture_stream(self._container)
        except (self._av.FFmpegError, ValueError) as error:
            raise ValueError(f"{self.name} cannot be opened: {self._cause(error)}") from None
        self.rate = usable_rate(self._stream.average_rate or self._stream.guessed_rate)
        self._is_file = _is_file(self._container)
        self._arrivals = self._receive()

    def read(self, start: int = 0) -> TimedFrames:
        levels = Levels()
        arrivals = self._arrivals if self._is_file else _newest(self._arrivals)
        for number, seconds, frame in arrivals:
            yield TimedFrame(number, seconds, upright_pixels(frame, levels))

    def _receive(self) -> Generator[tuple[int, float, Any], None, None]:
        number, timed = 0, has_times(self._container)
        try:
            for packet in self._container.demux(self._stream):
                try:
                    frames = packet.decode()
                except self._av.InvalidDataError:
                    continue
                for frame in frames:
                    if not number:
                        first, began = frame.time or 0.0, time.monotonic()
                    own = timed and frame.time is not None
                    yield number, frame.time - first if own else time.monotonic() - began, frame
                    number += 1
        except self._av.FFmpegError as error:
            cause = self._cause(error)
            if self._is_file and not number:
                cause += ". Download it, since a file whose index comes last cannot be streamed"
            raise ValueError(f"{self.name} dropped after {number} frames: {cause}") from None
        finally:
            self._container.close()
        if not self._is_file:
            raise ValueError(f"{self.name} dropped after {number} frames: the sender ended it")

    def _cause(self, error: Exception) -> str:
        if isinstance(error, self._av.ExitError):
            return f"nothing came for {_SILENCE_SECONDS} s"
        if isinstance(error, self._av.InvalidDataError):
            return "what came is no video"
        if getattr(error, "errno", None) == errno.EIO:
            return "the connection was closed"
        return getattr(error, "strerror", None) or str(error)


def _is_file(container: Any) -> bool:
    """Whether the sender states its size or its duration, where those mean the whole."""
    kind = container.format.name
    sized = (container.size or 0) > 0 and kind not in ("hls", "mpjpeg")
    # A live MP4 has the duration of its first fragment.
    return sized or bool(container.duration and "mp4" not in kind)


def _newest(items: Generator[Any, None, None]) -> Iterator[Any]:
    """A thread takes every item, as the decoder needs all; the caller gets the latest."""
    waiting: list[Any] = []
    ended: list[Exception | None] = []
    changed, left = threading.Condition(), threading.Event()

    def take() -> None:
        fault = None
        try:
            for item in items:
                with changed:
                    waiting[:] = [item]
                    changed.notify()
                if left.is_set():
                    items.close()
        except Exception as error:  # It is raised again in the caller's thread.
            fault = error
        with changed:
            ended.append(fault)
            changed.notify()

    first = next(items)
    thread = threading.Thread(target=take, daemon=True)
    thread.start()
    try:
        yield first
        while True:
            with changed:
                changed.wait_for(lambda: waiting or ended)
                if not waiting:
                    break
                item = waiting.pop()
            yield item
    finally:
        left.set()
    if ended[0]:
        raise ended[0]


def _without_secrets(address: str) -> str:
    """Cameras take their password before the host, or in the query."""
    return re.sub(r"(?<=://).*@", "", address).partition("?")[0]
