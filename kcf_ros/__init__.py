"""A fast correlation-filter tracker that says when it cannot see its target."""

from .core.box import Box
from .core.config import TrackerConfig
from .core.frame import LazyFrame
from .core.pursuit import Estimate
from .core.tracker import Tracker

__all__ = ["Box", "Estimate", "LazyFrame", "Tracker", "TrackerConfig"]
