"""Accuracy on annotated video, as paired differences with intervals: see docs/development.md."""
