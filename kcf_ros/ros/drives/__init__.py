"""The follower's commands as each kind of robot takes them, and the feedback that it gives."""
