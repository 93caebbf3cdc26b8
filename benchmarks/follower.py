"""The follower beside a proportional law, on a simulated head. Draws docs/images/follower.png."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from kcf_ros.control.follower import Follower, FollowSettings
from testbed.head import PRESENTER, Loop, pacing, ramp, step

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


def responses() -> None:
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


def faults() -> None:
    """Each figure is the worst for delays of 0, 150 and 300 ms."""

    def runs(target, seconds=12.5, law=Follower, **fault):
        loops = (Loop(delay, noise=0.0005, lag=0.05, **fault) for delay in (0, 0.15, 0.3))
        return [loop.run(target, seconds, law(FollowSettings())) for loop in loops]

    def times(strength):
        return {"obey": lambda _, rate: strength * rate}

    steps = step(math.radians(2)), step(STEP)
    for name, fault in ("Frozen", {"frozen_at": 0}), ("Stuck", times(0)):
        worst = max(trace.commanded() for target in steps for trace in runs(target, **fault))
        print(f"{name}: {worst:.0f}° commanded")
    for name, fault in ("Frozen", {"frozen_at": 5}), ("Jammed", {"obey": lambda t, r: r * (t < 5)}):
        for speed in 0.1, 0.3, 0.7:
            worst = max(trace.commanded(after=5) for trace in runs(ramp(speed), **fault))
            print(f"{name} while following at {speed} rad/s: {worst:.0f}° commanded")
    worst = max(abs(trace.head).max() for target in steps for trace in runs(target, **times(-1)))
    print(f"Reversed: {math.degrees(worst):.0f}° turned")
    for strength in (6, 2, 0.5):
        traces = [trace for target in steps for trace in runs(target, **times(strength))]
        worst = max(trace.settled(math.radians(0.5)) for trace in traces)
        print(f"{strength} times as fast: within 0.5° after {worst:.1f} s")
    for fault in {"frame_rate": 4}, {"burst": 0.3}:
        for law in Follower, Proportional:
            errors = (trace.worst_error(3) for trace in runs(ramp(0.3), law=law, **fault))
            print(f"{fault}, {law.__name__}: trails by", *(f"{each:.1f}°" for each in errors))
    for delay in (1.2, 2, 3):
        trace = Loop(delay, noise=0.0005, lag=0.05).run(step(STEP), 30)
        last = trace.time[trace.command != 0].max()
        print(f"Delay of {delay} s: {trace.commanded():.0f}° commanded, the last at {last:.1f} s")


def feedback() -> None:
    """With joint states and true stamps, at 150 ms."""
    fed = {"noise": 0.0005, "lag": 0.05, "feedback": True, "hidden_delay": 0}
    jam = {"obey": lambda time, rate: rate * (time < 5)}
    jammed = max(Loop(d, **fed, **jam).run(ramp(0.3), 12.5).commanded(5) for d in (0, 0.15, 0.3))
    print(f"With joint states, jammed while following at 0.3 rad/s: {jammed:.0f}° commanded")
    paced = Loop(0.15, **fed).run(pacing(), 30, Follower(FollowSettings(**PRESENTER)))
    print(f"Someone who paces is kept within {paced.worst_error(0):.1f}°")


if __name__ == "__main__":
    responses()
    faults()
    feedback()
