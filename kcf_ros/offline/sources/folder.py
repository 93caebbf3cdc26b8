"""A folder of images."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from ...imaging.images import plain_frame
from ...imaging.levels import Levels
from .source import Source, TimedFrame, TimedFrames, as_bgr, files_in

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}


class ImageFolder(Source):
    def __init__(self, folder: Path) -> None:
        self.name = str(folder)
        self._paths = files_in(folder, IMAGE_SUFFIXES)
        self.count = len(self._paths)
        if not self._paths:
            raise ValueError(f"{folder}: the folder has no images, and is no bag")

    def read(self, start: int = 0) -> TimedFrames:
        levels, faults = Levels(), []
        for number, path in enumerate(self._paths[start:], start):
            try:
                data = np.fromfile(path, np.uint8)
                pixels = cv2.imdecode(data, cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
            except (OSError, cv2.error):
                pixels = None
            if pixels is None:
                faults.append(path.name)
            else:
                yield TimedFrame(number, number / self.rate, as_bgr(plain_frame(pixels, levels)))
        self._report(False, faults)
