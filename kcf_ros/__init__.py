"""A fast correlation-filter tracker that says when it cannot see its target."""

from .core.box import Box
from .core.config import TrackerConfig
from .core.estimate import Estimate
from .core.frame import LazyFrame
from .core.recognition.portrait import Portrait
from .opencv import OpenCVTracker
from .saved.target_file import load_target, save_target
from .tracker import Tracker, box_at_point

# The click is built on Box, so Box gets it here.
Box.at_point = staticmethod(box_at_point)  # type: ignore[attr-defined]

__all__ = [
    "Box",
    "Estimate",
    "LazyFrame",
    "OpenCVTracker",
    "Portrait",
    "Tracker",
    "TrackerConfig",
    "load_target",
    "save_target",
]
