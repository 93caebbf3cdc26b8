"""Many targets over time: frames, commands and ticks in, reports out. It imports nothing of ROS."""
