"""A video file or a network stream, read by PyAV."""

from __future__ import annotations

import bisect
import contextlib
import errno
import itertools
import math
import time
from collections.abc import Iterator
from functools import partial
from typing import Any

import av
import numpy as np

from ...core.frame import Frame
from ...imaging.images import check_size, plain_frame
from ...imaging.levels import Levels
from . import timing
from .source import Source, Stored, StoredFrame, usable_rate

_STREAM_OPTIONS = {
    # UDP loses packets, and with them the picture until the next key frame.
    "rtsp_flags": "prefer_tcp",
    # Whatever FFmpeg spends on studying the stream is a jump after the first frame.
    "analyzeduration": "100000",
    "fpsprobesize": "0",
}
# By this much a whole file may end before the time that its header states.
_SLACK_SECONDS = 0.2
# FFmpeg's flags of formats whose frames have no times, and whose times may jump, as in MPEG-TS.
_UNTIMED, _MAY_JUMP = 0x80, 0x200


class _Decoder(Source):
    def __init__(self, name: str, address: str, **options: Any) -> None:
        self.name, self._address, self._options = name, address, options
        hint = ""
        try:
            self._container = self._open()
            stream = _picture_stream(self._container)
            if options and (self._container.size or 0) > 0:
                hint = ". Download it, since a file whose index comes last cannot be streamed"
            self._frames = self._decode(self._container)
            self._first = next(self._frames)
            check_size(self._first.width, self._first.height)
        except (av.FFmpegError, ValueError, StopIteration) as error:
            raise ValueError(f"{name} cannot be opened: {_cause(error)}{hint}") from None
        self.rate = usable_rate(stream.average_rate or stream.guessed_rate)
        kind = self._container.format
        # AVI stores the order of decoding alone.
        reordered = kind.name == "avi" and stream.codec_context.has_b_frames
        self._timed = not (reordered or kind.flags & _UNTIMED)
        self._steps = 0, timing.JUMP_SECONDS if kind.flags & _MAY_JUMP else math.inf
        # The display matrix turns or mirrors the picture, as a phone's does.
        matrix = self._first.side_data.get("DISPLAYMATRIX")
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5] if matrix else (1, 0, 0, 0, 1)
        self._turned = abs(b) > abs(a)
        self._flips = tuple(np.flatnonzero(np.less((b, c) if self._turned else (d, a), 0)))
        self.aspect = float(stream.sample_aspect_ratio or 1) ** (-1 if self._turned else 1)

    def _open(self) -> Any:
        try:
            return av.open(self._address, **self._options)
        except UnicodeDecodeError:  # A title in another encoding, before PyAV 19.
            self._options["metadata_errors"] = "ignore"
            return av.open(self._address, **self._options)

    def _decode(self, container: Any) -> Iterator[Any]:
        with container:
            for packet in container.demux(_picture_stream(container)):
                try:
                    yield from packet.decode()
                except av.FFmpegError:
                    self._damaged = True

    def _upright(self, frame: Any, levels: Levels) -> Frame:
        deep = frame.format.name.startswith("gray") and frame.format.components[0].bits > 8
        check_size(frame.width, frame.height)
        pixels = frame.to_ndarray(format="gray16le" if deep else "bgr24")
        turned = pixels.swapaxes(0, 1) if self._turned else pixels
        return plain_frame(np.flip(turned, self._flips), levels)


class Video(_Decoder):
    def __init__(self, name: str, address: str) -> None:
        super().__init__(name, address)
        del self._frames, self._container
        # From the packets, since a header's count is often a guess. Nothing is decoded.
        ticks, end = [], 0.0
        with self._open() as container, contextlib.suppress(av.FFmpegError):
            stream, stated = _picture_stream(container), (container.duration or 0) / av.time_base
            tick_seconds = stream.time_base
            for packet in filter(lambda packet: packet.size, container.demux()):
                torn = packet.is_corrupt
                if packet.pts is not None:
                    end = max(end, (packet.pts + (packet.duration or 0)) * float(packet.time_base))
                if packet.stream is stream and not packet.is_discard:
                    ticks.append(packet.pts)
        self._damaged = torn or 0 < end < stated - max(_SLACK_SECONDS, 2 / self.rate)
        # The frames' times, in the stream's unit, if a frame can be found by its time.
        self._ticks: list[int] = []
        if self._timed and None not in (self._first.pts, *ticks) and len(set(ticks)) == len(ticks):
            steps = np.diff(ticks) * float(tick_seconds)
            if ((steps > -1) & (steps <= self._steps[1])).all():
                self._ticks = sorted(tick for tick in ticks if tick >= self._first.pts)
        self.count = len(self._ticks or ticks)

    def _stored(self, start: int) -> Stored:
        clock, number = timing.Clock(self.rate, self._first.time, self._steps), -1
        try:
            for frame in self._decode_from(start):
                number = max(number + 1, bisect.bisect_left(self._ticks, frame.pts or 0))
                seconds = clock.at(frame.time if self._timed else None)
                if number >= start:
                    yield StoredFrame(number, seconds, partial(self._upright, frame))
        except av.FFmpegError:
            self._damaged = True

    def _decode_from(self, start: int) -> Iterator[Any]:
        """From that frame or an earlier one. A seek that lands late is tried further back."""
        ticks, back = self._ticks, 0
        while back < start < len(ticks):
            with contextlib.suppress(av.FFmpegError, StopIteration):
                container = self._open()
                container.seek(ticks[start - back], stream=_picture_stream(container))
                first = next(frames := self._decode(container))
                if first.pts is not None and first.pts <= ticks[start]:
                    return itertools.chain([first], frames)
            back = 4 * back + 8
        return self._decode(self._open())


class Stream(_Decoder):
    """The first frame, and then always the newest. A served file gives every frame."""

    def __init__(self, name: str, address: str) -> None:
        super().__init__(name, address, options=_STREAM_OPTIONS, timeout=timing.SILENCE_SECONDS)
        kind = self._container.format.name
        sized = (self._container.size or 0) > 0 and kind not in ("hls", "mpjpeg")
        # A live MP4 has the duration of its first fragment.
        self._is_file = sized or bool(self._container.duration and "mp4" not in kind)

    def _stored(self, start: int) -> Stored:
        return self._received() if self._is_file else timing.newest(self._received())

    def _received(self) -> Stored:
        clock, cause = timing.Clock(self.rate, None, self._steps), "the sender ended it"
        try:
            for number, frame in enumerate(itertools.chain([self._first], self._frames)):
                seconds = clock.at(frame.time if self._timed else time.monotonic())
                yield StoredFrame(number, seconds, partial(self._upright, frame))
            if self._is_file:
                return
        except av.FFmpegError as error:
            cause = _cause(error)
        raise ValueError(f"{self.name} dropped after {number + 1} frames: {cause}")


def _picture_stream(container: Any) -> Any:
    """ValueError if there is none. FFmpeg would play a text file, or a song's cover."""
    for stream in container.streams.video:
        cover = stream.disposition & av.stream.Disposition.attached_pic
        if container.format.name != "tty" and not cover:
            return stream
    raise ValueError("this is no video")


def _cause(error: Exception) -> str:
    """Never the text of FFmpeg's error, which ends with the whole address."""
    if isinstance(error, av.ExitError):
        return f"nothing came for {timing.SILENCE_SECONDS} s"
    if isinstance(error, (av.InvalidDataError, av.EOFError, StopIteration, UnicodeError)):
        return "this is no video, or it is cut off"
    if isinstance(error, av.FFmpegError):
        return "the connection was closed" if error.errno == errno.EIO else str(error.strerror)
    return str(error)
