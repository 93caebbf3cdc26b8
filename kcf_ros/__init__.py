"""A fast correlation-filter tracker that says when it cannot see its target."""

from .core.box import Box
from .core.config import TrackerConfig
from .core.estimate import Estimate
from .core.frame import LazyFrame
from .opencv import OpenCVTracker
from .tracker import Tracker

__all__ = ["Box", "Estimate", "LazyFrame", "OpenCVTracker", "Tracker", "TrackerConfig"]
