"""A base's first start after random walkers, with its camera facing forwards and backwards."""

from __future__ import annotations

import math

import numpy as np

from testbed.base import Chase, IdealEye, Path

RUNS, SECONDS = 100, 10


def walker(random: np.random.Generator, side: int) -> Path:
    """They stand, or start soon after the base does, and one in three halts within 3 s."""
    speed, acceleration = random.choice([0, 0.4, 0.8, 1.2, 1.5]), random.choice([0.5, 1.5, 1.5, 50])
    start = max(random.choice([1.5, 1.5, 2, 3, 5]), 0 if speed else 3)
    times = np.arange(0, SECONDS, 0.01)
    walked = times - random.uniform(0, 1.5)
    halting = speed - 2.5 * (walked - random.choice([99, 99, random.uniform(1, 3)]))
    speeds = np.minimum(acceleration * walked, halting).clip(0, speed)
    places = start + speeds.cumsum() * 0.01 + 0.015 * np.sin(11 * times) * speeds.clip(max=1)
    return lambda time: complex(side * np.interp(time, times, places))


def run(seed: int, backwards: bool):
    random = np.random.default_rng([1, seed])
    chase = Chase(
        IdealEye(random.choice([0.001, 0.005, 0.01, 0.015]), seed=seed),
        delay=random.uniform(0.05, 0.3),
        odometry=random.random() < 0.6,
        hidden_delay=random.choice([0, 0, None]),
        frame_rate=random.choice([10, 15, 30]),
        mounting=math.pi * backwards,
    )
    return chase.run(walker(random, -1 if backwards else 1), SECONDS, max_speed=1.6)


if __name__ == "__main__":
    sound = [run(seed, False) for seed in range(RUNS)]
    stops = [((drive.speed[1:] == 0) & (drive.speed[:-1] > 0.2)).sum() for drive in sound]
    faults = sum(drive.says("stopped")[-1] for drive in sound)
    print(
        f"Forwards: runs with 0, 1, ... sudden stops {np.bincount(stops)}; {faults} end in a fault"
    )
    ways = np.array([abs(run(seed, True).place[-1]) for seed in range(RUNS)])
    print(
        f"Backwards: median {np.median(ways):.2f} m; {(ways <= 1).sum()} of {RUNS} within 1 m, "
        f"{(ways <= 2).sum()} within 2 m, and at most {ways.max():.1f} m"
    )
