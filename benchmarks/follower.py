"""The follower beside a proportional law, on a simulated head. Draws docs/images/follower.png."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from kcf_ros.control.follower import Follower, FollowSettings
from testbed.head import Loop, ramp, step

PLOT = Path(__file__).parents[1] / "docs/images/follower.png"
STEP = math.radians(15)


class Proportional:
    """The gain times the latest error, within the same limit."""

    def __init__(self, settings: FollowSettings) -> None:
        self._settings, self._rate = settings, 0.0

    def see(self, now: float, error: float, *_: float) -> None:
        limit = self._settings.max_rate
        self._rate = min(max(self._settings.gain * error, -limit), limit)

    def command(self, now: float) -> tuple[float, float]:
        return self._rate, 0.0


def main() -> None:
    figure = Figure(figsize=(9, 5.5), layout="tight")
    plots = figure.subplots(2, 2, sharex=True, sharey="row")
    print("| Law | Delay, ms | Overshoot | Settles in, s | Ramp error | Swing error |")
    for (steps, ramps), law in zip(plots.T, (Follower, Proportional), strict=True):
        for delay in (0, 0.1, 0.2, 0.3, 0.4):
            loop = Loop(delay, noise=0.0005, lag=0.05)
            stepped, ramped, swung = (
                loop.run(target, 16, law(FollowSettings()))
                for target in (step(STEP), ramp(0.5), lambda time: 0.5 * math.sin(time))
            )
            settled = stepped.settled(0.05 * STEP)
            print(
                f"| {law.__name__} | {delay * 1e3:.0f} | {stepped.overshoot():.0%} "
                f"| {f'{settled:.1f}' if settled < 15 else 'never'} "
                f"| {ramped.worst_error(3):.1f}° | {swung.worst_error(3):.1f}° |"
            )
            style = {"color": colormaps["viridis"](2.2 * delay), "label": f"{delay * 1e3:.0f} ms"}
            steps.plot(stepped.time, np.degrees(stepped.head), **style)
            ramps.plot(ramped.time, np.degrees(ramped.target - ramped.head), **style)
        steps.set(title=f"{law.__name__}: a step of 15°", xlim=(0, 5))
        steps.axhline(15, color="gray", linestyle=":")
        ramps.set(title=f"{law.__name__}: a target at 0.5 rad/s", xlabel="Time, s")
        ramps.axhspan(-2, 2, color="gray", alpha=0.15)
    plots[0, 0].set_ylabel("Head, degrees")
    plots[1, 0].set_ylabel("Error, degrees")
    plots[0, 0].legend(title="Delay", ncol=3, loc="upper right", fontsize="small")
    figure.savefig(PLOT, dpi=100)


if __name__ == "__main__":
    main()
