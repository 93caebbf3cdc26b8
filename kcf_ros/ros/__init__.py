"""The ROS 2 nodes, and the decisions that they delegate to small classes."""
