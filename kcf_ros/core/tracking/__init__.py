"""The tracker above the filter. `track.py` takes a frame from image to answer."""
