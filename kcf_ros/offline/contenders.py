"""The trackers that `kcf bench` compares, behind one small interface."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..core.box import Box
from ..core.config import PRESETS, TrackerConfig
from ..core.estimate import Estimate
from ..core.settings import nearest
from ..parameter_file import read_parameters, resolve
from ..tracker import Tracker

# Takes the first frame and box, and returns what takes each later frame.
Contender = Callable[[np.ndarray, Box], Callable[[np.ndarray], Estimate]]


def ours(config: TrackerConfig) -> Contender:
    return lambda frame, box: Tracker(frame, box, config).update


def installed_peers() -> dict[str, Contender]:
    """OpenCV's trackers, which come with its contrib modules."""
    makers = {
        "opencv-csrt": getattr(cv2, "TrackerCSRT_create", None),
        "opencv-kcf": getattr(cv2, "TrackerKCF_create", None),
        "opencv-kcf-ungated": _ungated_kcf if hasattr(cv2, "TrackerKCF_Params") else None,
        "opencv-mosse": getattr(getattr(cv2, "legacy", None), "TrackerMOSSE_create", None),
    }
    return {name: partial(_Peer, make) for name, make in makers.items() if make}


def contender(name: str) -> Contender:
    """A peer, a parameter file, or a preset with any changes: `kcf,kernel=linear`."""
    peers = installed_peers()
    preset, *changes = name.lower().split(",")
    if name.lower() in peers:
        return peers[name.lower()]
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return ours(resolve(read_parameters(Path(name)))[0])
    if preset not in PRESETS:
        names = [*PRESETS, *peers]
        raise ValueError(f"'{name}' is not among {', '.join(names)}.{nearest(name, names)}")
    values = dict(change.partition("=")[::2] for change in changes)
    return ours(TrackerConfig.from_preset(preset, **values))


def _ungated_kcf() -> Any:
    """OpenCV's KCF gives up at its default threshold, and then does little work."""
    parameters = cv2.TrackerKCF_Params()
    parameters.detect_thresh = 0
    return cv2.TrackerKCF_create(parameters)


class _Peer:
    def __init__(self, make: Callable[[], Any], frame: np.ndarray, box: Box) -> None:
        self._tracker, self._box = make(), box
        try:
            self._tracker.init(frame, tuple(map(round, box)))
        except cv2.error:
            self._tracker = None

    def __call__(self, frame: np.ndarray) -> Estimate:
        try:
            seen, box = self._tracker.update(frame) if self._tracker else (False, None)
        except cv2.error:
            seen, box = False, None
        if box is not None and box[2] > 0:
            self._box = Box(*box)
        return Estimate(self._box, float(seen), bool(seen))
