"""The tracker that users hold."""

from .core.tracker import Tracker

__all__ = ["Tracker"]
