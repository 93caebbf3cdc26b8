"""The tracker as a MAVLink camera. No ROS, and no clock: each call says what time it is."""
