"""The messages in one file of a bag: MCAP, SQLite or ROS 1's format.

Files are read from their start, since a recorder that was killed leaves no index. Where a file
breaks off, its reader raises an error of any type.
"""

from __future__ import annotations

import bz2
import contextlib
import io
import itertools
import sqlite3
import struct
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO, NamedTuple

import lz4.frame
import zstandard
from mcap import records as mcap
from mcap.exceptions import EndOfFile
from mcap.reader import SeekingReader
from mcap.stream_reader import StreamReader
from rosbags import rosbag1
from rosbags.typesys.msg import normalize_msgtype

_MCAP, _ROS1 = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
ZSTD = b"\x28\xb5\x2f\xfd"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\2", b"\5", b"\7"
# Above one raw 8K frame. A broken length must not ask for all the memory.
_MAX_BYTES = 500_000_000


class Record(NamedTuple):
    topic: str
    kind: str
    is_ros1: bool
    recorded: float
    data: bytes
    # The text of its type's .msg files, if the bag has it.
    definition: str = ""


def records(path: Path, topic: str | None = None) -> Iterator[Record]:
    with path.open("rb") as file:
        if file.peek().startswith(_MCAP):
            file.seek(len(_MCAP))
            # With a byte more to read, the library hands over a chunk that is cut off.
            spare = io.BytesIO(b"\0")
            padded: Any = SimpleNamespace(read=lambda size: file.read(size) or spare.read())
            found = _mcap(padded, {}, {})
        else:
            found = _ros1(file, {}) if file.read(len(_ROS1)) == _ROS1 else _sqlite(path, topic)
        yield from (record for record in found if topic in (None, record.topic))


def indexed_counts(path: Path) -> Counter[tuple[str, str]]:
    """Messages by topic and type, without reading them. It raises if there is no sound index."""
    with path.open("rb") as file:
        if file.peek().startswith(_MCAP):
            index: Any = SeekingReader(file).get_summary()
            rows = [
                (each.topic, getattr(index.schemas.get(each.schema_id), "name", ""), count)
                for key, count in index.statistics.channel_message_counts.items()
                for each in [index.channels[key]]
            ]
        elif file.peek().startswith(_ROS1):
            with rosbag1.Reader(path) as reader:
                rows = [(each.topic, each.msgtype, each.msgcount) for each in reader.connections]
        else:
            query = "SELECT name, type, count(*) FROM messages JOIN topics t ON topic_id = t.id"
            rows = list(_query(path, f"{query} GROUP BY t.id"))
    return sum((Counter({(t, normalize_msgtype(k)): n}) for t, k, n in rows if k), Counter())


def inflated(data: bytes, compression: str) -> bytes:
    """As much as there is of a chunk, where the libraries' readers want all of it."""
    if compression == "zstd":
        parts = zstandard.ZstdDecompressor().read_to_iter(data, write_size=_MAX_BYTES // 4096)
        return b"".join(itertools.islice(parts, 4096))
    kinds = {"lz4": lz4.frame.LZ4FrameDecompressor, "bz2": bz2.BZ2Decompressor}
    return kinds[compression]().decompress(data, _MAX_BYTES) if compression in kinds else data


def unpacked(message: bytes) -> memoryview:
    """A recorder may compress each message by itself."""
    return memoryview(inflated(message, "zstd") if message[:4] == ZSTD else message)


def _mcap(file: BinaryIO, kinds: dict[int, Any], channels: dict[int, Any]) -> Iterator[Record]:
    reader = StreamReader(file, skip_magic=True, emit_chunks=True, record_size_limit=_MAX_BYTES)
    for each in reader.records:
        if isinstance(each, mcap.Chunk):
            chunk = io.BytesIO(inflated(each.data, each.compression))
            with contextlib.suppress(EndOfFile):
                yield from _mcap(chunk, kinds, channels)
        elif isinstance(each, mcap.Schema):
            definition = each.data.decode(errors="replace") if each.encoding == "ros2msg" else ""
            kinds[each.id] = normalize_msgtype(each.name), definition
        elif isinstance(each, mcap.Channel):
            kind, definition = kinds.get(each.schema_id, ("", ""))
            is_ros1 = each.message_encoding == "ros1"
            channels[each.id] = Record(each.topic, kind, is_ros1, 0.0, b"", definition)
        elif isinstance(each, mcap.Message):
            yield channels[each.channel_id]._replace(recorded=each.log_time / 1e9, data=each.data)


def _sqlite(path: Path, topic: str | None) -> Iterator[Record]:
    definitions: dict[str, str] = {}
    with contextlib.suppress(sqlite3.Error):  # The table came with Iron.
        columns = "topic_type, encoded_message_definition"
        query = f"SELECT {columns} FROM message_definitions WHERE encoding = 'ros2msg'"
        definitions = dict(_query(path, query))
    query = """SELECT name, type, timestamp / 1e9, data FROM messages m CROSS JOIN topics t
        ON topic_id = t.id WHERE name = coalesce(?, name) ORDER BY m.id"""
    for name, kind, recorded, data in _query(path, query, topic):
        yield Record(name, kind, False, recorded, data, definitions.get(kind, ""))


def _query(path: Path, query: str, *values: Any) -> Iterator[Any]:
    # Only a killed recorder leaves a log. Without one, SQLite must not make one beside the bag.
    mode = "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1"
    address = f"{path.absolute().as_uri()}?{mode}"
    with contextlib.closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as base:
        # Without this, SQLite refuses a file that is shorter than its header says.
        base.execute("PRAGMA writable_schema = ON")
        yield from (row for row in base.execute(query, values))


def _ros1(file: BinaryIO, connections: dict[bytes, Any]) -> Iterator[Record]:
    while header := _fields(_sized(file)):
        # The chunk that was being written still has a length of 0.
        data = _sized(file) or file.read(_MAX_BYTES * (header[b"op"] == _ROS1_CHUNK))
        if header[b"op"] == _ROS1_CHUNK:
            yield from _ros1(
                io.BytesIO(inflated(data, header[b"compression"].decode())), connections
            )
        elif header[b"op"] == _ROS1_CONNECTION:
            kind = normalize_msgtype(_fields(data)[b"type"].decode())
            connections[header[b"conn"]] = header[b"topic"].decode(), kind
        elif header[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            topic, kind = connections[header[b"conn"]]
            yield Record(topic, kind, True, seconds + nanoseconds / 1e9, data)


def _fields(header: bytes) -> dict[bytes, bytes]:
    file = io.BytesIO(header)
    return dict(field.partition(b"=")[::2] for field in iter(lambda: _sized(file), b""))


def _sized(file: BinaryIO) -> bytes:
    return file.read(min(int.from_bytes(file.read(4), "little"), _MAX_BYTES))
