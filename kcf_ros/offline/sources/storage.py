"""Walk a bag from its start. A recorder that was killed leaves no index, and `rosbags` needs one.

Each walk yields the whole messages, and raises where the file breaks off.
"""

from __future__ import annotations

import bz2
import contextlib
import importlib
import io
import shutil
import sqlite3
import struct
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

_MCAP, _ROS1, _ZSTD = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"\x28\xb5\x2f\xfd"
_MCAP_FOOTER, _MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 2, 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\2", b"\5", b"\7"
# Above one raw 8K frame. A broken length must not ask for all the memory.
_MAX_RECORD_BYTES = 500_000_000


class Record(NamedTuple):
    topic: str
    kind: str
    is_ros1: bool
    data: bytes


def salvage(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        start = file.read(len(_ROS1))
        if start == _ROS1:
            yield from _ros1(file, {})
            raise EOFError
        if start.startswith(_MCAP):
            file.seek(len(_MCAP))
            if not (yield from _mcap(file, {}, {})):
                raise EOFError
        elif start.startswith(_ZSTD):
            yield from _compressed_file(path)
        else:
            yield from _sqlite(path)


def unpacked(data: bytes) -> bytes:
    """Only its folder's metadata says that a bag's messages are compressed one by one."""
    return _inflate(data, "zstd").read() if bytes(data[:4]) == _ZSTD else data


def _mcap(file: BinaryIO, kinds: dict[bytes, str], channels: dict[bytes, Any]) -> Any:
    """Returns whether it met the footer."""
    while head := file.read(9):
        code, size = struct.unpack("<BQ", head)
        if code == _MCAP_FOOTER:
            return True
        if code == _MCAP_CHUNK:
            chunk = io.BytesIO(file.read(min(size, _MAX_RECORD_BYTES)))
            chunk.seek(28)
            compression = _sized(chunk).decode()
            chunk.seek(8, io.SEEK_CUR)
            yield from _mcap(_inflate(chunk.read(), compression), kinds, channels)
            continue
        body = io.BytesIO(_exactly(file, size))
        key = body.read(2)
        if code == _MCAP_SCHEMA:
            kinds[key] = _ros2_name(_sized(body))
        elif code == _MCAP_CHANNEL:
            kind, topic = kinds.get(body.read(2), ""), _sized(body).decode()
            channels[key] = topic, kind, _sized(body) == b"ros1"
        elif code == _MCAP_MESSAGE:
            yield Record._make((*channels[key], body.getvalue()[22:]))
    return False


def _ros1(file: BinaryIO, connections: dict[bytes, Any]) -> Iterator[Record]:
    while head := file.read(4):
        header = _fields(_exactly(file, *struct.unpack("<I", head)))
        if header[b"op"] == _ROS1_CHUNK:
            # The chunk that was being written still has a length of 0.
            size = struct.unpack("<I", file.read(4))[0] or _MAX_RECORD_BYTES
            data = file.read(min(size, _MAX_RECORD_BYTES))
            yield from _ros1(_inflate(data, header[b"compression"].decode()), connections)
            continue
        data = _sized(file)
        if header[b"op"] == _ROS1_CONNECTION:
            kind = _ros2_name(_fields(data)[b"type"])
            connections[header[b"conn"]] = header[b"topic"].decode(), kind, True
        elif header[b"op"] == _ROS1_MESSAGE:
            yield Record._make((*connections[header[b"conn"]], data))


def _compressed_file(path: Path) -> Iterator[Record]:
    with tempfile.NamedTemporaryFile(prefix="kcf-") as copy, _zstd().open(path) as file:
        with contextlib.suppress(EOFError):
            shutil.copyfileobj(file, copy)
        copy.flush()
        yield from salvage(Path(copy.name))


def _sqlite(path: Path) -> Iterator[Record]:
    address = path.absolute().as_uri() + "?mode=ro"
    with contextlib.closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as base:
        # Without this, SQLite refuses a file that is shorter than its header says.
        base.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in base.execute("SELECT id, name, type FROM topics")}
        for key, data in base.execute("SELECT topic_id, data FROM messages ORDER BY id"):
            yield Record._make((*topics[key], False, data))


def _inflate(data: bytes, compression: str) -> BinaryIO:
    """As much as there is of a chunk. The two libraries come with `rosbags`."""
    decompressor: Any = None
    if compression == "zstd":
        decompressor = _zstd().ZstdDecompressor()
    elif compression == "lz4":
        decompressor = importlib.import_module("lz4.frame").LZ4FrameDecompressor()
    elif compression == "bz2":
        decompressor = bz2.BZ2Decompressor()
    return io.BytesIO(decompressor.decompress(data, _MAX_RECORD_BYTES) if decompressor else data)


def _zstd() -> Any:
    package = "compression" if sys.version_info >= (3, 14) else "backports"
    return importlib.import_module(f"{package}.zstd")


def _fields(header: bytes) -> dict[bytes, bytes]:
    file, fields = io.BytesIO(header), {}
    while file.tell() < len(header):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _ros2_name(kind: bytes) -> str:
    return kind.decode().replace("/msg/", "/").replace("/", "/msg/")


def _sized(file: BinaryIO) -> bytes:
    return _exactly(file, *struct.unpack("<I", file.read(4)))


def _exactly(file: BinaryIO, size: int) -> bytes:
    data = file.read(min(size, _MAX_RECORD_BYTES))
    if len(data) < size:
        raise EOFError
    return data
