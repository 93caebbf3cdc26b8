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
from ..network.nanotrack import FULL_VIEW, load_network
from ..parameter_file import read_parameters, resolve
from ..tracker import Tracker, prepare
from .nanotrack_peer import NanoTrackPeer

# Takes the first frame and box, and returns what takes each later frame.
Contender = Callable[[np.ndarray, Box], Callable[[np.ndarray], Estimate]]


def ours(config: TrackerConfig) -> Contender:
    prepare(config)  # A missing model is no fault of a sequence.
    return lambda frame, box: Tracker(frame, box, config).update


def _opencv_makers() -> dict[str, Callable[[], Any] | None]:
    """None where OpenCV has no contrib modules."""
    legacy = getattr(cv2, "legacy", None)
    return {
        "opencv-csrt": getattr(cv2, "TrackerCSRT_create", None),
        "opencv-kcf": getattr(cv2, "TrackerKCF_create", None),
        "opencv-kcf-ungated": _ungated_kcf if hasattr(cv2, "TrackerKCF_Params") else None,
        "opencv-mosse": getattr(legacy, "TrackerMOSSE_create", None),
        "opencv-tld": getattr(legacy, "TrackerTLD_create", None),
    }


def installed_peers() -> list[str]:
    """Those that run unless others are named. TLD would take longer than all of them together."""
    return [name for name, make in _opencv_makers().items() if make and name != "opencv-tld"]


def contender(name: str) -> Contender:
    """A peer, a parameter file, or a preset with any changes: `kcf,kernel=linear`."""
    makers, peer = _opencv_makers(), name.lower()
    if peer == "nanotrack":
        return partial(NanoTrackPeer, load_network(view=FULL_VIEW))
    if peer in makers:
        if (make := makers[peer]) is None:
            raise ValueError(f"{peer} needs OpenCV's contrib modules, which this OpenCV lacks")
        return partial(_Peer, make)
    if Path(name).suffix.lower() in (".yaml", ".yml"):
        return ours(resolve(read_parameters(Path(name)))[0])
    preset, *changes = name.split(",")
    if preset.lower() not in PRESETS:
        names = [*PRESETS, *makers, "nanotrack"]
        raise ValueError(f"'{name}' is not among {', '.join(names)}.{nearest(name, names)}")
    pairs = (change.partition("=") for change in changes)
    return ours(TrackerConfig.from_preset(preset, **{key.lower(): v for key, _, v in pairs}))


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
