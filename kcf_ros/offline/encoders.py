"""Video as browsers play it: H.264 in 4:2:0, or VP9 in WebM."""

from __future__ import annotations

from fractions import Fraction
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from .sources.timing import JUMP_SECONDS, Clock

_H264 = "libx264", {"preset": "veryfast", "crf": "20"}
_VP9 = "libvpx-vp9", {"deadline": "realtime", "cpu-used": "7", "crf": "28", "b": "0"}
CODECS = {**dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv", ".avi"), _H264), ".webm": _VP9}
# The conversion is BT.601's; a player that is not told takes large pictures for BT.709.
# Without B-frames, the order of a file's frames is the order of their times.
_STREAM = {"colorspace": "smpte170m", "color_range": "tv", "bf": "0"}
# Written a second at a time, a file still plays after a crash.
_MP4 = {"movflags": "empty_moov", "frag_duration": "1000000"}
_MATROSKA = {"cluster_time_limit": "1000"}
_IN_PARTS = {".avi": {}, ".mkv": _MATROSKA, ".webm": _MATROSKA}


class PyAVEncoder:
    def __init__(self, path: Path, rate: float, width: int, height: int) -> None:
        import av

        self._av, self._rate = av, Fraction(rate).limit_denominator(1001)
        in_parts = _IN_PARTS.get(path.suffix, _MP4) | {"flush_packets": "1"}
        self._container: Any = av.open(str(path), "w", options=in_parts)
        codec, options = CODECS[path.suffix]
        size: Any = {"width": width, "height": height, "pix_fmt": "yuv420p"}
        self._stream: Any = self._container.add_stream(codec, self._rate, options | _STREAM, **size)
        # AVI has no times, only a rate.
        self._steady, self._clock = path.suffix == ".avi", Clock(rate, steps=(0.001, JUMP_SECONDS))
        self._tick = 1 / self._rate if self._steady else Fraction(1, 90_000)
        self._stream.codec_context.time_base = self._tick

    def write(self, picture: np.ndarray, seconds: float) -> None:
        frame = self._av.VideoFrame.from_ndarray(picture, format="bgr24")
        frame.pts = round(self._clock.at(None if self._steady else seconds) / self._tick)
        frame.time_base = self._tick
        self._encode(frame)

    def close(self, path: Path) -> None:
        with self._container:
            self._encode(None)

    def _encode(self, frame: Any) -> None:
        self._container.start_encoding()
        for packet in self._stream.encode(frame):
            packet.duration = round(1 / self._rate / packet.time_base)
            self._container.mux(packet)


class OpenCVEncoder:
    """Where there is no PyAV. Its rate is steady, and pip's OpenCV has MPEG-4 but no H.264."""

    def __init__(self, path: Path, rate: float, width: int, height: int) -> None:
        self._writer, self._count = cv2.VideoWriter(), 0
        for codec in ["VP90"] if path.suffix == ".webm" else ["avc1", "mp4v"]:
            code = cv2.VideoWriter_fourcc(*codec)
            if self._writer.open(str(path), cv2.CAP_FFMPEG, code, rate, (width, height)):
                return
        raise OSError("this OpenCV has no encoder for it")

    def write(self, picture: np.ndarray, seconds: float) -> None:
        self._writer.write(picture)
        self._count += 1

    def close(self, path: Path) -> None:
        self._writer.release()
        # OpenCV reports no failure to write.
        written = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG)
        if not all(written.grab() for _ in range(self._count)):
            raise OSError("frames are missing; the disk may be full")
