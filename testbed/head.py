"""A simulated pan axis and its late camera, in a closed loop with a control law."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kcf_ros.control.follower import Follower, FollowSettings

STEP, TICK = 0.004, 0.02  # seconds: of the simulation, and of the node's timer
# The manual's settings for framing a speaker.
PRESENTER = {"dead_zone": 0.045, "turn_acceleration": 1.5}


class Trace(NamedTuple):
    time: np.ndarray
    target: np.ndarray
    head: np.ndarray
    command: np.ndarray

    def overshoot(self) -> float:
        """After a step, as a share of it."""
        return max(float((self.head / self.target[-1]).max()) - 1, 0.0)

    def worst_error(self, after: float) -> float:
        """In degrees."""
        return math.degrees(np.abs(self.target - self.head)[self.time >= after].max())

    def commanded(self, after: float = 0) -> float:
        """All the turning that was asked for, either way, in degrees."""
        return math.degrees(np.abs(self.command[self.time >= after]).sum() * STEP)

    def settled(self, within: float) -> float:
        """The time from which the error stays within these radians."""
        return float(self.time[np.abs(self.target - self.head) > within].max(initial=0))


def step(size: float, at: float = 0.0) -> Callable[[float], float]:
    return lambda time: size * (time >= at)


def ramp(speed: float) -> Callable[[float], float]:
    return lambda time: speed * time


def pacing(speed: float = 1.2, away: float = 8.0, half: float = 2.0) -> Callable[[float], float]:
    """To and fro across a stage from its middle, turning back in an instant."""
    return lambda time: math.atan(
        (abs((speed * time - half) % (4 * half) - 2 * half) - half) / away
    )


@dataclass
class Loop:
    delay: float = 0.0  # from a picture to its bearing
    jitter: float = 0.0  # the most that is added to a delay
    frame_rate: float = 30.0
    noise: float = 0.0  # of a bearing, in radians
    lag: float = 0.0  # the motor's time constant
    obey: Callable[[float, float], float] = lambda time, rate: rate
    seen: Callable[[float], bool] = lambda time: True
    stamp: Callable[[float], float] = lambda time: 1000 + time
    burst: float = 0.0  # bearings are held back, and come together this often
    frozen_at: float = math.inf  # from then on the camera resends one picture with new stamps
    feedback: bool = False  # the law is told the head's angle
    feedback_delay: float = 0.0  # with true stamps
    reads: Callable[[float], float] = lambda angle: angle
    # Seconds of each picture's age that its stamp hides. None if the stamps are of no use.
    hidden_delay: float | None = None

    def run(self, target: Callable[[float], float], seconds: float = 8, law: Any = None) -> Trace:
        law = law or Follower(FollowSettings())
        random = np.random.default_rng(0)
        under_way: deque[tuple[float, float, float]] = deque()
        head = speed = command = next_frame = next_tick = 0.0
        rows = []
        for index in range(round(seconds / STEP)):
            now = index * STEP
            if now >= next_frame:
                next_frame += 1 / self.frame_rate
                if self.seen(now):
                    if now <= self.frozen_at:
                        error = target(now) - head + random.normal(0, self.noise)
                    arrival = now + self.delay + random.uniform(0, self.jitter)
                    arrival += -arrival % self.burst if self.burst else 0
                    under_way.append((arrival, error, now))
            while under_way and under_way[0][0] <= now:
                _, late_error, taken = under_way.popleft()
                age = None if self.hidden_delay is None else now - taken - self.hidden_delay
                law.see(now, late_error, 0.0, self.stamp(taken), age)
                command = law.command(now)[0]
            if now >= next_tick:
                next_tick += TICK
                if self.feedback and (late := round(self.feedback_delay / STEP)) <= len(rows):
                    angle = rows[-late][2] if late else head
                    law.measure(now, "pan", self.reads(angle), self.feedback_delay)
                command = law.command(now)[0]
            rows.append((now, target(now), head, command))
            speed += (self.obey(now, command) - speed) * STEP / max(self.lag, STEP)
            head += speed * STEP
        return Trace(*np.array(rows).T)
