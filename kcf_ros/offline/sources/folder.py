"""A folder of images."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from PIL.BmpImagePlugin import BmpImageFile
from PIL.PpmImagePlugin import PpmImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from ...core.frame import Frame
from ...imaging.compressed import JPEG_AND_PNG, decode
from ...imaging.images import plain_frame
from ...imaging.levels import Levels
from .source import Source, Stored, StoredFrame, files_in

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
_FORMATS = (*JPEG_AND_PNG, BmpImageFile, PpmImageFile, TiffImageFile, WebPImageFile)


class ImageFolder(Source):
    def __init__(self, folder: Path) -> None:
        self._paths = files_in(folder, IMAGE_SUFFIXES)
        self.name, self.count = str(folder), len(self._paths)
        if not self._paths:
            raise ValueError(f"{folder}: the folder has no images, and is no bag")

    def _stored(self, start: int) -> Stored:
        for number, path in enumerate(self._paths[start:], start):
            yield StoredFrame(number, number / self.rate, partial(_frame, path))


def _frame(path: Path, levels: Levels) -> Frame:
    try:
        with path.open("rb") as file:
            return plain_frame(decode(file, _FORMATS), levels)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
