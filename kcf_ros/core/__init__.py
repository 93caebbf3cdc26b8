"""The tracker itself. It knows nothing of ROS, files, clocks or drawing."""
