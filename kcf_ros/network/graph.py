"""What an ONNX file says of its inputs, its outputs and its first steps.

OpenCV does not tell these, and the `onnx` package has demands on NumPy that robots do not meet.
The numbers are those of the fields in onnx.proto.
"""

from __future__ import annotations

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

_TYPES = {1: "float32", 2: "uint8", 10: "float16", 11: "float64"}
_VARINT, _BYTES, _FIXED_LENGTHS = 0, 2, {1: 8, 5: 4}
# A graph's own fields are its nodes and weights, so real ones stay far below this.
_MOST_FIELDS = 200_000


class Input(NamedTuple):
    name: str
    # NumPy's name for it, or empty for one that holds no picture.
    type: str
    # 0 where the file leaves an axis open.
    shape: tuple[int, ...]


class Node(NamedTuple):
    operator: str
    inputs: list[str]
    outputs: list[str]


class Graph:
    def __init__(self, content: bytes) -> None:
        """ValueError if this is no ONNX model."""
        try:
            graph = _fields(_fields(memoryview(content))[7][0])
            weights = [_fields(tensor) for tensor in graph[5]]
            self._constants = {_texts(tensor[8])[0]: tensor for tensor in weights}
            self.has_second_file = any(tensor[14] == [1] for tensor in weights)
            self.nodes = [self._node(_fields(node)) for node in graph[1]]
            # Older files list their weights among the inputs.
            inputs = map(_input, map(_fields, graph[11]))
            self.inputs = [each for each in inputs if each.name not in self._constants]
            self.outputs = [_texts(_fields(output)[1])[0] for output in graph[12]]
        except (IndexError, KeyError, TypeError, ValueError):
            raise ValueError("it is no ONNX file, or is cut off") from None

    def constant(self, name: str) -> np.ndarray | None:
        """Its values in a row, if they are floats and lie in this file as bytes."""
        tensor = self._constants.get(name)
        if tensor and tensor[2] and tensor[2][0] in _TYPES and (data := tensor[9] or tensor[4]):
            return np.frombuffer(b"".join(data), _TYPES[tensor[2][0]])
        return None

    def _node(self, fields: dict[int, list[Any]]) -> Node:
        node = Node(_texts(fields[4])[0], _texts(fields[1]), _texts(fields[2]))
        if node.operator == "Constant":
            for tensor in _fields(fields[5][0])[5]:
                self._constants[node.outputs[0]] = _fields(tensor)
        return node


def _input(fields: dict[int, list[Any]]) -> Input:
    tensor = _fields(*_fields(*fields[2])[1])
    lengths = [sum(_fields(axis)[1]) for axis in _fields(*tensor[2])[1]]
    # Paddle writes -1 for an open axis.
    shape = tuple(length if length < 2**63 else 0 for length in lengths)
    return Input(_texts(fields[1])[0], _TYPES.get(sum(tensor[1]), ""), shape)


def _texts(values: list[Any]) -> list[str]:
    return [str(value, "utf-8") for value in values]


def _fields(message: bytes | memoryview = b"") -> dict[int, list[Any]]:
    """A protocol buffer's values by field: numbers, or the bytes of anything else."""
    fields, at = defaultdict(list), 0
    for _ in range(_MOST_FIELDS):
        if at >= len(message):
            break
        key, at = _varint(message, at)
        value: Any
        if key & 7 == _VARINT:
            value, at = _varint(message, at)
        else:
            length, at = (
                _varint(message, at) if key & 7 == _BYTES else (_FIXED_LENGTHS[key & 7], at)
            )
            value, at = message[at : at + length], at + length
        fields[key >> 3].append(value)
    if at != len(message):
        raise ValueError
    return fields


def _varint(message: bytes | memoryview, at: int) -> tuple[int, int]:
    value = 0
    for count in range(10):
        value |= (message[at + count] & 127) << 7 * count
        if message[at + count] < 128:
            return value, at + count + 1
    raise ValueError
