"""One image topic of a ROS 2 or ROS 1 bag, and perhaps a detector's, read without ROS."""

from __future__ import annotations

import contextlib
import functools
import itertools
import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import yaml

from ...core.frame import Frame
from ...engine.messages import DETECTOR_TYPES, nanoseconds
from ...extras import require
from ...imaging.compressed import read_compressed
from ...imaging.images import read_image
from ...imaging.levels import Levels
from .folder import IMAGE_SUFFIXES
from .source import Delivery, Source, Stored, StoredFrame, TimedDetections, files_in, usable_rate

# ROS 1 calls a bag .bag.active until it is closed.
_SUFFIXES = {".mcap", ".db3", ".bag", ".active", ".zstd"}
_IMAGE, _COMPRESSED = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_DETECTIONS = "vision_msgs/msg/Detection2DArray", *DETECTOR_TYPES
_MESSAGES_SAMPLED = 30
_MAX_METADATA_BYTES = 2_000_000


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
    def __init__(self, path: Path, topic: str = "", detections: str = "") -> None:
        self._storage = require(f"{__package__}.storage", "a bag", "rosbags>=0.11.7", "mcap>=1.2")
        self.name, self._copies = str(path), list[Any]()
        self._files = [self._unpacked(file) for file in self._parts(path)]
        counts = sum(map(self._counts, self._files), Counter[tuple[str, str]]())
        self._choose(topic, counts)
        self._check_readable(self.topic, "image", lambda record: self._frame(record, Levels()))
        if detections:
            self._choose_detections(detections, counts)
        times = [(self._stamp(each) / 1e9, each.recorded) for each in self._sample(self.topic)]
        steps = np.diff(times, axis=0)
        stamped, recorded = np.median(steps, axis=0) if len(steps) else (0, 0)
        # Some drivers leave their stamps at zero, or never move them.
        self._stamped = stamped > 0 or not len(steps)
        step = stamped if self._stamped else recorded
        self.rate = usable_rate(step and 1 / step)

    def detections(self) -> Iterator[TimedDetections]:
        if self.detections_topic:
            for record in self._records(self._files, self.detections_topic):
                try:
                    yield TimedDetections(record.recorded, self._read_detections(record))
                except ValueError:
                    self._damaged = True

    def _sample(self, topic: str) -> Iterator[Any]:
        return itertools.islice(self._records(self._files, topic), _MESSAGES_SAMPLED)

    def _check_readable(self, topic: str, noun: str, read: Callable[[Any], object]) -> None:
        cause = "the bag is damaged"
        for record in self._sample(topic):
            try:
                read(record)
                return
            except ValueError as error:
                cause = str(error)
        raise ValueError(f"{self.name}: no {noun} on {topic} can be read: {cause}")

    def _stored(self, start: int) -> Stored:
        records = enumerate(self._records(self._files, self.topic))
        for number, record in itertools.islice(records, start, None):
            stamp = self._stamp(record)
            seconds = stamp / 1e9 if self._stamped and stamp else record.recorded
            decode = functools.partial(self._frame, record)
            yield StoredFrame(number, seconds, decode, Delivery(stamp, record.recorded))

    def _parts(self, path: Path) -> list[Path]:
        """Each part once, though it may lie there packed and unpacked, or with a backup."""
        if not path.is_dir():
            return [path]
        files, parts = files_in(path, _SUFFIXES), dict[str, Path]()
        for file in sorted(files, key=lambda file: len(file.name)):
            parts.setdefault(_part_name(file.name), file)
        try:
            with (path / "metadata.yaml").open("rb") as metadata:
                # This loader copies nothing for an alias or a merge key.
                found = yaml.load(metadata.read(_MAX_METADATA_BYTES), yaml.BaseLoader)
            names = found["rosbag2_bagfile_information"]["relative_file_paths"]
            return [parts[name] for name in dict.fromkeys(map(_part_name, names))]
        except (OSError, yaml.YAMLError, LookupError, TypeError, RecursionError):
            # ROS 2 writes metadata.yaml last; ROS 1 has none.
            self._damaged = any(file.suffix.lower() != ".bag" for file in files)
            return [file for file in files if file in parts.values()]

    def _unpacked(self, path: Path) -> Path:
        """A compressed file is unpacked once, to a copy that lives as long as this source."""
        zstandard = self._storage.zstandard
        with path.open("rb") as file:
            if not file.peek().startswith(self._storage.ZSTD):
                return path
            self._copies.append(copy := tempfile.NamedTemporaryFile(prefix="kcf-"))  # noqa: SIM115
            try:
                shutil.copyfileobj(zstandard.open(file), copy)
                copy.flush()
            except zstandard.ZstdError:
                self._damaged = True
            except OSError as error:
                raise ValueError(
                    f"{path} cannot be unpacked in {tempfile.gettempdir()}: {error.strerror}. "
                    "Set TMPDIR to a folder with more room"
                ) from None
        return Path(copy.name)

    def _counts(self, file: Path) -> Counter[tuple[str, str]]:
        try:
            counts = self._storage.indexed_counts(file)
        except Exception:  # What a damaged file raises in a reader is of any type.
            counts = None
            # Only in MCAP is the index optional.
            self._damaged |= file.suffix.lower() != ".mcap"
        return counts or Counter(record[:2] for record in self._records([file], None))

    def _records(self, files: list[Path], topic: str | None) -> Iterator[Any]:
        for file in files:
            try:
                yield from self._storage.records(file, topic)
            except Exception:  # As above.
                self._damaged = True

    def _choose(self, wanted: str, counts: Counter[tuple[str, str]]) -> None:
        images = {t: n for (t, kind), n in sorted(counts.items()) if kind in (_IMAGE, _COMPRESSED)}
        fitting = [topic for topic in images if wanted.strip("/") in ("", topic.strip("/"))]
        if len(fitting) == 1:
            self.topic, self.count = fitting[0], images[fitting[0]]
            return
        others = "".join(
            f". {topic} is {kind}, which cannot be read"
            for topic, kind in counts
            if topic not in images and re.search("Video|Packet|Image", kind)
        )
        if not counts and self._damaged:
            raise ValueError(f"{self.name} is no bag, or is cut off before its first image")
        if not images:
            raise ValueError(f"{self.name} has no Image or CompressedImage{others}")
        fault = f"has no images on {wanted}" if wanted else "has several image topics"
        listed = ", ".join(f"{topic} ({count} frames)" for topic, count in images.items())
        text = f"{self.name} {fault}{others}. Choose one with --topic: {listed}"
        raise TopicNeeded(text, list(images))

    def _choose_detections(self, wanted: str, counts: Counter[tuple[str, str]]) -> None:
        from .detections import read_detections  # It needs the libraries, which are now known.

        usable = sorted({topic for topic, kind in counts if kind in _DETECTIONS})
        topic = next((topic for topic in usable if topic.strip("/") == wanted.strip("/")), None)
        if topic is None:
            raise ValueError(
                f"{self.name} has no detections on {wanted}. Its topics of the types "
                f"{', '.join(_DETECTIONS)} are: {', '.join(usable) or 'none'}"
            )
        self._check_readable(topic, "message", read_detections)
        self.detections_topic, self._read_detections = topic, read_detections

    def _message(self, record: Any) -> Any:
        # Unlike the store's own methods, these allow the fields that camera makers add at the end.
        store = _types(record.is_ros1)
        try:
            data = self._storage.unpacked(record.data)
            known = store.get_msgdef(record.kind)
            if record.is_ros1:
                return known.deserialize_ros1(data, 0, known.cls, store)[0]
            read = known.deserialize_cdr_le if data[1] else known.deserialize_cdr_be
            return read(data[4:], 0, known.cls, store)[0]
        except Exception:  # As above.
            raise ValueError("the message is damaged") from None

    def _stamp(self, record: Any) -> int:
        with contextlib.suppress(ValueError):
            return nanoseconds(self._message(record).header.stamp)
        return 0

    def _frame(self, record: Any, levels: Levels) -> Frame:
        message = self._message(record)
        if record.kind == _COMPRESSED:
            return read_compressed(message, levels)
        if re.fullmatch("m?jpe?g", message.encoding.lower()):
            return read_compressed(SimpleNamespace(format="jpeg", data=message.data), levels)
        return read_image(message, levels)


def _part_name(name: str) -> str:
    return re.sub(r"(?i)(\.(mcap|db3|bag|active|orig|zstd))+$", "", Path(name).name)


@functools.cache
def _types(is_ros1: bool) -> Any:
    """Images are the same in every distribution, and older bags hold no definitions."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_HUMBLE)
