"""Bytes to frames, and pixels to rays and metres. It imports nothing of ROS."""
