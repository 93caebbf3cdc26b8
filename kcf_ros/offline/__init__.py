"""Tracking files and measuring trackers, with no ROS."""
