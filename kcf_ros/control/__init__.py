"""The control law of kcf_follow, with no ROS and no clock. docs/follower.md explains it."""
