"""The motion model: a steady velocity through the scene, by the second, as an alpha-beta filter."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..box import clip
from ..pose import Pose
from .camera_motion import CameraMotion

# Seconds over which each part is smoothed, and in which a velocity that nothing confirms dies away.
_PLACE_SECONDS, _IN_FRAME_SECONDS, _GROWTH_SECONDS = 0.11, 0.065, 0.2
_COASTING_SECONDS = 1.0
# The share of its move in the frame that a target is expected to repeat.
_REPEATED = 0.9
# Steps of time: under the first a rate would be noise, and past the second nothing is expected.
_SHORTEST, _HORIZON = 0.005, 0.2
# Shares a second: growth that is only noise, and the most that is believed.
_STEADY_SIZE, _FASTEST_GROWTH = 0.09, 2.4


def share(dt: float, seconds: float) -> float:
    """What a running mean over so many seconds takes of a sample that comes after `dt`."""
    return 1 - math.exp(-dt / seconds)


class Motion(NamedTuple):
    """In the present frame's pixels."""

    # Through the scene.
    position: complex
    velocity: complex = 0j
    # With the camera's own motion, which is as steady as the target's when it follows that.
    velocity_in_frame: complex = 0j
    # Of the logarithm of the size, beyond the camera's zoom.
    growth: float = 0.0

    def predicted(self, camera: CameraMotion, dt: float) -> Motion:
        velocity = camera.gain * self.velocity
        position = camera.gain * self.position + camera.shift + velocity * min(dt, _HORIZON)
        return Motion(position, velocity, self.velocity_in_frame, self.growth)

    def step_in_frame(self, dt: float) -> complex:
        return _REPEATED * min(dt, _HORIZON) * self.velocity_in_frame

    def advance(self, pose: Pose, dt: float) -> Pose:
        """Where a pose that the camera has carried goes by itself."""
        dt = min(dt, _HORIZON)
        pose = pose.moved(self.velocity * dt)
        if growth := self.growth - clip(self.growth, -_STEADY_SIZE, _STEADY_SIZE):
            pose = pose.scaled(factor := math.exp(growth * dt), factor)
        return pose

    def updated(
        self, pose: Pose, carried: Pose, camera: CameraMotion, dt: float, age: int
    ) -> Motion:
        """With the measured pose, and the last one as the camera alone would have carried it."""
        if camera.is_jump:
            return Motion(pose.centre, self.velocity)
        dt = max(dt, _SHORTEST)
        # It starts as a straight line through all frames.
        alpha, miss = max(share(dt, _PLACE_SECONDS), 2 / (age + 2)), pose.centre - self.position
        in_frame = (pose.centre - (carried.centre - camera.shift) / camera.gain) / dt
        growth = clip(math.log(pose.side / carried.side) / dt, -_FASTEST_GROWTH, _FASTEST_GROWTH)
        was = self.velocity_in_frame
        return Motion(
            position=self.position + alpha * miss,
            velocity=self.velocity + alpha**2 / (2 - alpha) * miss / dt,
            velocity_in_frame=was + share(dt, _IN_FRAME_SECONDS) * (in_frame - was),
            growth=self.growth + share(dt, _GROWTH_SECONDS) * (growth - self.growth),
        )

    def coasting(self, dt: float) -> Motion:
        return Motion(self.position, self.velocity * math.exp(-dt / _COASTING_SECONDS))
