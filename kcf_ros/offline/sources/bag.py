"""One image topic of a ROS 2 or ROS 1 bag, read without ROS."""

from __future__ import annotations

import collections
import contextlib
import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...imaging.compressed import read_compressed
from ...imaging.images import read_image
from ...imaging.levels import Levels
from ..libraries import rosbags
from .folder import IMAGE_SUFFIXES
from .salvage import Record, salvage, unpacked
from .source import Source, TimedFrame, TimedFrames, as_bgr, files_in, usable_rate

# ROS 1 calls a bag .bag.active until it is closed.
_SUFFIXES = {".mcap", ".db3", ".bag", ".active", ".zstd"}
_IMAGE, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_FRAMES_FOR_RATE = 16


class TopicNeeded(ValueError):
    def __init__(self, text: str, topics: list[str]) -> None:
        super().__init__(text)
        self.topics = topics


def is_bag(path: Path) -> bool:
    if not path.is_dir():
        return path.suffix.lower() in _SUFFIXES
    # Images are often extracted next to their bag.
    may_be = (path / "metadata.yaml").exists() or not files_in(path, IMAGE_SUFFIXES)
    return may_be and bool(files_in(path, _SUFFIXES))


class Bag(Source):
    def __init__(self, path: Path, topic: str = "") -> None:
        rosbags()
        self.name = str(path)
        self._parts = [_Part(path)]
        self._cut_off = self._parts[0].cut_off
        if path.is_dir() and not self._parts[0].indexed:
            files = files_in(path, _SUFFIXES)
            self._parts = [_Part(file) for file in files]
            # ROS 2 writes the folder's metadata.yaml last; ROS 1 has none.
            closed = all(file.suffix == ".bag" for file in files)
            self._cut_off = not closed or any(part.cut_off for part in self._parts)
        counts = sum((part.counts for part in self._parts), collections.Counter[str]())
        self.topic = self._choose(topic, counts)
        self.count = counts[self.topic]
        stamps = []
        with contextlib.suppress(ValueError):
            for record in itertools.islice(self._records(), _FRAMES_FOR_RATE):
                stamps.append(_seconds(_message(record)))
        step = np.median(np.diff(stamps)) if len(stamps) > 1 else 0
        self.rate = usable_rate(step and 1 / step)

    def read(self, start: int = 0) -> TimedFrames:
        levels, faults = Levels(), []
        for number, record in itertools.islice(enumerate(self._records()), start, None):
            try:
                message = _message(record)
                decode = read_image if record.kind == _IMAGE else read_compressed
                pixels = as_bgr(decode(message, levels))
            except ValueError as error:
                faults.append(f"{number} ({error})")
            else:
                yield TimedFrame(number, _seconds(message), pixels)
        self._report(self._cut_off or any(part.cut_off for part in self._parts), faults)

    def _records(self) -> Iterator[Record]:
        for part in self._parts:
            yield from part.records(self.topic)

    def _choose(self, wanted: str, counts: collections.Counter[str]) -> str:
        topics = sorted(counts)
        if not topics:
            cause = "is no bag, or is cut off before its first image"
            raise ValueError(
                f"{self.name} {cause if self._cut_off else 'has no Image or CompressedImage'}"
            )
        fitting = [topic for topic in topics if wanted.strip("/") in ("", topic.strip("/"))]
        if len(fitting) == 1:
            return fitting[0]
        fault = f"has no images on {wanted}" if wanted else "has several image topics"
        listed = ", ".join(f"{topic} ({counts[topic]} frames)" for topic in topics)
        raise TopicNeeded(f"{self.name} {fault}. Choose one with --topic: {listed}", topics)


class _Part:
    """A file or folder, read by its index if it has a sound one. `counts` is of image topics."""

    def __init__(self, path: Path) -> None:
        self._path, self.indexed, self.cut_off = path, True, False
        self.counts = collections.Counter[str]()
        try:
            with self._reader() as reader:
                for connection in _images(reader):
                    self.counts[connection.topic] += connection.msgcount
        except PermissionError:
            raise
        except Exception:  # What a damaged file raises in the reader is of any type.
            self.indexed = False
        # MCAP's index need not name its topics, and SQLite's log may hold the last messages.
        partial = Path(f"{path}-wal").exists() or (path.suffix == ".mcap" and not +self.counts)
        if path.is_file() and (partial or not self.indexed):
            self.indexed = False
            self.counts = collections.Counter(record.topic for record in self.records(None))

    def records(self, topic: str | None) -> Iterator[Record]:
        try:
            if not self.indexed:
                for record in salvage(self._path):
                    if record.kind in (_IMAGE, _COMPRESSED) and topic in (None, record.topic):
                        yield record
            elif self.counts[topic or ""]:
                with self._reader() as reader:
                    wanted = [each for each in _images(reader) if each.topic == topic]
                    for each, _, data in reader.messages(wanted):
                        yield Record(each.topic, each.msgtype, self._is_ros1, data)
        except Exception:  # As above.
            self.cut_off = True

    @property
    def _is_ros1(self) -> bool:
        return self._path.suffix.lower() == ".bag" and self._path.is_file()

    def _reader(self) -> Any:
        from rosbags import rosbag1, rosbag2

        return (rosbag1.Reader if self._is_ros1 else rosbag2.Reader)(self._path)


def _images(reader: Any) -> list[Any]:
    return [each for each in reader.connections if each.msgtype in (_IMAGE, _COMPRESSED)]


def _message(record: Record) -> Any:
    types = _types(record.is_ros1)
    try:
        if record.is_ros1:
            return types.deserialize_ros1(record.data, record.kind)
        return types.deserialize_cdr(unpacked(record.data), record.kind)
    except Exception:  # As above.
        raise ValueError("the message cannot be read") from None


@functools.cache
def _types(is_ros1: bool) -> Any:
    """Images are the same in every distribution, and older bags hold no definitions."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)


def _seconds(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9
