"""The user's own re-identification model: an ONNX file that turns a picture into a vector."""

from __future__ import annotations

import functools
import os
import re
from pathlib import Path

import numpy as np

from ..core.frame import Frame, as_pixels, sample
from ..core.pose import Pose
from ..files import read_bytes, refusing
from .graph import Graph, Input
from .runtime import runner

_MOST_BYTES, _LONGEST_SIDE, _LARGEST_BATCH, _SHORTEST_VECTOR = 1_000_000_000, 1024, 128, 8
# Where the file leaves the size open: what nearly all models for people are trained on.
_USUAL_HEIGHT, _USUAL_WIDTH = 256, 128
_IMAGENET_MEAN = 255 * np.array((0.485, 0.456, 0.406), np.float32)
_IMAGENET_DEVIATION = 255 * np.array((0.229, 0.224, 0.225), np.float32)
# Operators that leave the pixels' values as they are, and those with which a graph scales them.
_REARRANGING = {
    "Cast",
    "Concat",
    "Gather",
    "Identity",
    "Reshape",
    "Resize",
    "Slice",
    "Split",
    "Transpose",
}
_SCALING = {"Add", "BatchNormalization", "Div", "Mul", "Sub"}


class ReidModel:
    """An `Embedder`, for any thread."""

    def __init__(self, path: Path) -> None:
        """ValueError with the cause if the file is no such model."""
        graph = Graph(read_bytes(path, _MOST_BYTES))
        self._input = _picture_input(graph)
        batch, *sides = self._input.shape
        self._channels_last = sides[0] != 3 and sides[2] == 3
        height, width = sides[:2] if self._channels_last else sides[1:]
        self._batch, self._size = batch or 1, (width or _USUAL_WIDTH, height or _USUAL_HEIGHT)
        self._mean, self._deviation = _normalisation(graph, self._input)
        noise = np.random.default_rng(0).integers(0, 256, (32, 16, 3), np.uint8)
        trial = self._pictures(noise, [Pose(8 + 16j, 16, 32)])
        self._run, outputs = runner(path, graph, trial)
        self._output = _embedding_among(graph.outputs, outputs, self._batch)
        self._length = outputs[self._output].size // self._batch

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        """A row of unit length for each pose, or of zeros where the model's has no direction."""
        rows = np.empty((len(poses), self._length))
        for start in range(0, len(poses), self._batch):
            some = poses[start : start + self._batch]
            vectors = self._run(self._pictures(frame, some))[self._output]
            rows[start : start + len(some)] = vectors.reshape(self._batch, -1)[: len(some)]
        rows[~np.isfinite(rows).all(axis=1)] = 0
        lengths = np.linalg.norm(rows, axis=1, keepdims=True)
        return (rows / np.maximum(lengths, 1e-30)).astype(np.float32)

    def _pictures(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        """One batch, in RGB, filled up with blanks."""
        planes = np.zeros((self._batch, 3, *self._size[::-1]), np.float32)
        for picture, patch in zip(planes, sample(frame, poses, *self._size), strict=False):
            picture[:] = as_pixels(patch).transpose(2, 0, 1)[::-1]
            picture -= self._mean[:, None, None]
            picture /= self._deviation[:, None, None]
        ordered = planes.transpose(0, 2, 3, 1) if self._channels_last else planes
        return np.ascontiguousarray(ordered, self._input.type)


@functools.lru_cache(maxsize=4)
def load_embedder(path: str) -> ReidModel:
    """The one model of that path; a ValueError of one line says what is wrong."""
    with refusing(f"reid_model {path}"):
        return ReidModel(Path(os.path.expanduser(path)))


def _picture_input(graph: Graph) -> Input:
    if len(graph.inputs) != 1:
        raise ValueError(f"it takes {len(graph.inputs)} inputs, and an embedding model one picture")
    (given,) = graph.inputs
    if len(given.shape) != 4 or not (given.shape[1] in (0, 3) or given.shape[3] == 3):
        raise ValueError(f"it takes {_shape(given.shape)}, not N x 3 x H x W or N x H x W x 3")
    if not given.type:
        raise ValueError("its input is neither of floats nor of uint8")
    if given.shape[0] > _LARGEST_BATCH or max(given.shape) > _LONGEST_SIDE:
        raise ValueError(
            f"it takes {_shape(given.shape)}, which is over the limit of {_LARGEST_BATCH} "
            f"pictures of {_LONGEST_SIDE} px a side"
        )
    return given


def _normalisation(graph: Graph, given: Input) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the deviation by which a pixel's levels are scaled for this model.

    Most expect ImageNet's. A graph that begins by scaling its input, as FastReID's does, takes the
    levels as they are; or from 0 to 1, if the mean that it subtracts is of that size.
    """
    zeros, ones = np.zeros(3, np.float32), np.ones(3, np.float32)
    if given.type == "uint8":
        return zeros, ones
    pixels = {given.name}
    for node in graph.nodes:
        if not pixels.intersection(node.inputs):
            continue
        if node.operator in _REARRANGING:
            pixels.update(node.outputs)
        elif node.operator in _SCALING:
            mean = graph.constant(node.inputs[-1]) if node.operator in ("Add", "Sub") else None
            return zeros, ones * (255 if mean is not None and 0 < np.abs(mean).max() <= 1 else 1)
        elif node.operator != "Shape":
            break
    return _IMAGENET_MEAN, _IMAGENET_DEVIATION


def _embedding_among(names: list[str], outputs: list[np.ndarray], batch: int) -> int:
    """The first that is a vector for each picture, unless another has an embedding's name."""
    vectors = [
        index
        for index, output in enumerate(outputs)
        if output.dtype.kind == "f"
        and output.size >= batch * _SHORTEST_VECTOR
        and output.size == batch * max(output.shape[batch > 1 :], default=0)
    ]
    # Beside its boxes, a detector's scores are a vector too.
    has_boxes = any(output.ndim in (2, 3) and output.shape[-1] == 4 for output in outputs)
    if has_boxes or not vectors:
        shapes = " and ".join(_shape(output.shape) for output in outputs[:4])
        raise ValueError(
            f"it gives {shapes}, and an embedding model one vector of {_SHORTEST_VECTOR} numbers "
            "or more for each picture. It may be a detector, or a part of another network"
        )
    index = min(vectors, key=lambda index: not re.search("emb|feat|reid", names[index].lower()))
    if not np.isfinite(outputs[index].reshape(batch, -1)[0]).all():
        raise ValueError("its output for a trial picture is NaN or infinite")
    return index


def _shape(lengths: tuple[int, ...]) -> str:
    return " x ".join(str(length or "N") for length in lengths) or "no array of known shape"
