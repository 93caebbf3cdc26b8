"""A video file."""

from __future__ import annotations

import bisect
import contextlib
import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...imaging.images import check_size, plain_frame
from ...imaging.levels import Levels
from ..libraries import open_video, pyav
from .source import Source, TimedFrame, TimedFrames, as_bgr, usable_rate

VIDEO_SUFFIXES = {
    *(".mp4", ".avi", ".mov", ".mkv", ".webm", ".m4v", ".mpg", ".mpeg", ".ts", ".mts"),
    *(".m2ts", ".wmv", ".flv", ".ogv", ".3gp"),
}
# By this much a whole file may end before the time that its header states.
_SLACK_SECONDS = 0.2
# FFmpeg's flag of a format whose frames have no times of their own.
_UNTIMED = 0x80


def has_times(container: Any) -> bool:
    return not container.format.flags & _UNTIMED


def picture_stream(container: Any) -> Any:
    """ValueError if there is none. FFmpeg would play a text file, or a song's cover."""
    for stream in container.streams.video:
        cover = stream.disposition & pyav().stream.Disposition.attached_pic
        if container.format.name != "tty" and not cover:
            return stream
    raise ValueError("this is no video")


def upright_pixels(frame: Any, levels: Levels) -> np.ndarray:
    check_size(frame.width, frame.height)
    deep = frame.format.name.startswith("gray") and frame.format.components[0].bits > 8
    pixels = frame.to_ndarray(format="gray16le" if deep else "bgr24")
    return as_bgr(plain_frame(np.rot90(pixels, round(frame.rotation / 90)), levels))


class _Contents(NamedTuple):
    frames: int
    # Each frame's time in the stream's own unit, in order; empty if they are not to be trusted.
    ticks: list[int]
    cut_off: bool


class Video(Source):
    def __init__(self, path: Path) -> None:
        self.name, self._path, av = str(path), path.absolute(), pyav()
        if path.stat().st_size == 0:
            raise ValueError(f"{path}: the file is empty")
        try:
            with self._open() as container:
                stream = picture_stream(container)
                self.rate = usable_rate(stream.average_rate or stream.guessed_rate)
                self._tick_seconds = stream.time_base
                self._first_tick = next(self._decode(container, [])).pts
        except PermissionError:
            raise
        except (av.FFmpegError, StopIteration, ValueError):
            raise ValueError(f"{path}: this is no video, or it is cut off") from None

    @property
    def count(self) -> int:  # type: ignore[override]
        return self._contents.frames

    def read(self, start: int = 0) -> TimedFrames:
        levels, ticks = Levels(), self._contents.ticks
        faults: list[str] = []
        number = -1
        for frame in self._decode_from(start, faults):
            number += 1
            seconds = number / self.rate
            if ticks and frame.pts is not None:
                number = max(number, bisect.bisect_left(ticks, frame.pts))
                seconds = float((frame.pts - self._first_tick) * self._tick_seconds)
            if number >= start:
                yield TimedFrame(number, seconds, upright_pixels(frame, levels))
        self._report(self._contents.cut_off, faults)

    def _decode_from(self, start: int, faults: list[str]) -> Iterator[Any]:
        """From that frame or an earlier one. A seek that lands late is tried further back."""
        ticks, back = self._contents.ticks, 0
        while back < start < len(ticks):
            with self._open() as container, contextlib.suppress(pyav().FFmpegError):
                container.seek(ticks[start - back], stream=picture_stream(container))
                frames = self._decode(container, faults)
                first = next(frames, None)
                faults.clear()
                if first and first.pts is not None and first.pts <= ticks[start]:
                    yield first
                    yield from frames
                    return
            back = 4 * back + 8
        with self._open() as container:
            yield from self._decode(container, faults)

    def _open(self) -> Any:
        return open_video(str(self._path))

    def _decode(self, container: Any, faults: list[str]) -> Iterator[Any]:
        try:
            for packet in container.demux(picture_stream(container)):
                try:
                    yield from packet.decode()
                except pyav().FFmpegError:
                    faults.append(f"at byte {packet.pos}")
        except pyav().FFmpegError as error:
            faults.append(f"where the file ends ({error.strerror})")

    @functools.cached_property
    def _contents(self) -> _Contents:
        """From the packets, since a header's count is often a guess. Nothing is decoded."""
        ticks, end, torn = [], 0.0, False
        with self._open() as container:
            stream = picture_stream(container)
            try:
                for packet in filter(lambda packet: packet.size, container.demux()):
                    torn = packet.is_corrupt
                    if packet.pts is not None:
                        last = (packet.pts + (packet.duration or 0)) * packet.time_base
                        end = max(end, float(last))
                    if packet.stream is stream and not packet.is_discard:
                        ticks.append(packet.pts)
            except pyav().FFmpegError:
                torn = True
            stated = (container.duration or 0) / pyav().time_base
            cut_off = torn or 0 < end < stated - max(_SLACK_SECONDS, 2 / self.rate)
            # AVI stores the order of decoding alone.
            reordered = container.format.name == "avi" and stream.codec_context.has_b_frames
            if reordered or None in ticks or self._first_tick is None or not has_times(container):
                return _Contents(len(ticks), [], cut_off)
        shown = sorted(tick for tick in ticks if tick >= self._first_tick)
        if len(set(shown)) < len(shown):
            return _Contents(len(ticks), [], cut_off)
        return _Contents(len(shown), shown, cut_off)
