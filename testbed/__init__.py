"""What the tests and the benchmarks share: drawn scenes, encodings and a ROS rig."""
