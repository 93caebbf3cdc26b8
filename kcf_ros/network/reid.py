"""The user's own re-identification model: an ONNX file that turns a picture into a vector."""

from __future__ import annotations

import functools

import numpy as np

from ..core.frame import Frame, as_pixels, sample
from ..core.pose import Pose
from .runtime import session

_MEAN, _DEVIATION = (255 * np.array(v, np.float32)[:, None, None] for v in ((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))


class ReidModel:
    """An `Embedder`."""

    def __init__(self, path: str) -> None:
        self._session = session(path, "reid_model")

    def embed(self, frame: Frame, poses: list[Pose]) -> np.ndarray:
        rows = []
        for patch in sample(frame, poses, 128, 256):
            picture = (as_pixels(patch)[:, :, ::-1].transpose(2, 0, 1).astype(np.float32, order="C") - _MEAN) / _DEVIATION
            rows.append(self._session.run(None, {self._session.get_inputs()[0].name: picture[None]})[0][0])
        return np.array(rows) / np.linalg.norm(rows, axis=1, keepdims=True)


@functools.lru_cache(maxsize=4)
def load_embedder(path: str) -> ReidModel:
    return ReidModel(path)
