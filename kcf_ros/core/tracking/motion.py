"""The motion model: a steady velocity through the scene, by the second, as an alpha-beta filter."""

from __future__ import annotations

import math
from typing import NamedTuple

from ..box import clip
from ..pose import Pose
from .camera_motion import CameraMotion
from .tune import T

# Seconds over which the place, the growth and the spin are smoothed, and a velocity dies away
# when nothing confirms it.
_PLACE_SECONDS, _GROWTH_SECONDS, _SPIN_SECONDS, _COASTING_SECONDS = T("place", 0.07), 0.2, 0.08, 1.0
# Past this step of time, nothing is expected of a target's motion.
_HORIZON = 0.2
# Shares a second: growth that is only noise, and the most that is believed.
_STEADY_SIZE, _FASTEST_GROWTH = 0.09, 2.4


def share(dt: float, seconds: float) -> float:
    """What a running mean over so many seconds takes of a sample that comes after `dt`."""
    return 1 - math.exp(-dt / seconds)


class Motion(NamedTuple):
    """In the present frame's pixels, with the camera's own motion taken out of the rates."""

    position: complex
    velocity: complex = 0j
    # Of the logarithm of the size, and of the angle.
    growth: float = 0.0
    spin: float = 0.0

    def predicted(self, camera: CameraMotion, dt: float) -> Motion:
        velocity = camera.gain * self.velocity
        position = camera.gain * self.position + camera.shift + velocity * min(dt, _HORIZON)
        return Motion(position, velocity, self.growth, self.spin)

    def advance(self, pose: Pose, dt: float) -> Pose:
        """Where a pose that the camera has carried goes by itself."""
        dt = min(dt, _HORIZON)
        pose = pose.moved(self.velocity * dt)
        if growth := self.growth - clip(self.growth, -_STEADY_SIZE, _STEADY_SIZE):
            pose = pose.scaled(factor := math.exp(growth * dt), factor)
        return pose.turned(self.spin * dt) if self.spin else pose

    def updated(self, pose: Pose, carried: Pose, dt: float) -> Motion:
        """With the measured pose, and the last one as the camera alone would have carried it."""
        alpha, miss = share(dt, _PLACE_SECONDS), pose.centre - self.position
        velocity = self.velocity + alpha**2 / (2 - alpha) * miss / max(dt, 0.01)
        growth = clip(math.log(pose.side / carried.side) / dt, -_FASTEST_GROWTH, _FASTEST_GROWTH)
        turn = math.remainder(pose.angle - carried.angle, math.tau)
        spin = self.spin + share(dt, _SPIN_SECONDS) * (0.8 * turn / max(dt, 0.01) - self.spin)
        return Motion(
            self.position + alpha * miss,
            velocity,
            self.growth + share(dt, _GROWTH_SECONDS) * (growth - self.growth),
            spin if abs(spin) > 0.2 else 0.0,
        )

    def coasting(self, dt: float) -> Motion:
        return Motion(self.position, self.velocity * math.exp(-dt / _COASTING_SECONDS))
