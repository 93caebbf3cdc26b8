"""A source read by OpenCV: a webcam, or a video or stream where there is no PyAV."""

from __future__ import annotations

import os
import re
import time
from typing import Any

import cv2

from ...extras import install_command
from ...imaging.images import check_size
from . import timing
from .packets import change_of_form
from .source import Source, Stored, StoredFrame, usable_rate

# FFmpeg's codes for gray of 9 to 16 bits, of which OpenCV keeps the top 8.
_DEEP_GRAY = re.compile(rb"(?s)Y1\0.|.\x001Y")


class Capture(Source):
    def __init__(self, name: str, address: str | int, webcam: bool = False) -> None:
        # FFmpeg's own messages may hold the address.
        os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
        self.name, self._address, self._webcam = name, address, webcam
        self._capture = self._open()
        stated = self._capture.get
        self.rate = usable_rate(stated(cv2.CAP_PROP_FPS))
        self._length = 0 if webcam else max(int(stated(cv2.CAP_PROP_FRAME_COUNT)), 0)
        if not webcam and os.path.isfile(address):
            self.count = self._length = max(self._length, 1)
            check_size(
                *map(int, map(stated, (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)))
            )
            self.aspect = stated(cv2.CAP_PROP_SAR_NUM) / (stated(cv2.CAP_PROP_SAR_DEN) or 1) or 1.0
            self._refuse(change_of_form(str(address)))
        pixel_format = (int(stated(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")
        if not webcam and _DEEP_GRAY.match(pixel_format):
            self._refuse("is gray of more than 8 bits")

    def _refuse(self, fault: str) -> None:
        if fault:
            cure = install_command("av>=14.2")
            raise ValueError(f"{self.name} {fault}, which OpenCV decodes wrongly. Run: {cure}")

    def _stored(self, start: int) -> Stored:
        frames = self._grabbed(self._open() if self.count else self._capture, start)
        return frames if self._length or self._webcam else timing.newest(frames)

    def _grabbed(self, capture: Any, start: int) -> Stored:
        clock, number = timing.Clock(self.rate, steps=(0, timing.JUMP_SECONDS)), 0
        while capture.grab():
            stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000 if self._length else time.monotonic()
            seconds = clock.at(stamp)
            if number >= start and (pixels := capture.retrieve()[1]) is not None:
                yield StoredFrame(number, seconds, lambda _, pixels=pixels: pixels)  # type: ignore[misc]
            number += 1
        capture.release()
        if not self._length:
            raise ValueError(f"{self.name} dropped after {number} frames")

    def _open(self) -> Any:
        if self._webcam:
            capture = cv2.VideoCapture(self._address)
            capture.set(cv2.CAP_PROP_BUFFERSIZE, 1)
        else:
            wait = timing.SILENCE_SECONDS * 1000
            limits = [cv2.CAP_PROP_OPEN_TIMEOUT_MSEC, wait, cv2.CAP_PROP_READ_TIMEOUT_MSEC, wait]
            capture = cv2.VideoCapture(self._address, cv2.CAP_FFMPEG, limits)
            capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if not capture.isOpened():
            raise ValueError(f"{self.name} cannot be opened, or is no video")
        return capture
