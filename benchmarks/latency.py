"""The nodes' latency and processor time, beside those of a relay node."""

from __future__ import annotations

import argparse
import itertools
import os
import sys
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from kcf_ros import Box, TrackerConfig
from kcf_ros.ros.messages import detection_message
from kcf_ros.ros.transport import large_frame_environment, loopback_environment
from kcf_ros.tracker import prepare
from testbed.driven import TRACKER
from testbed.rig import Rig, wait

from .line import Line, film

_RATES = (60, 90, 120, 180, 240, 360, 480)
_TURNS = 5
# Size, encoding, targets, and the presets that are compared. The first also has a detector.
_CASES = [
    ((640, 480), "bgr8", 1, ["robust", "assisted"]),
    ((640, 480), "yuyv", 1, ["robust"]),
    ((1920, 1080), "bgr8", 1, ["robust"]),
    ((1920, 1080), "yuyv", 1, ["robust"]),
    ((640, 480), "bgr8", 10, ["robust"]),
]


class Setup(NamedTuple):
    name: str
    parameters: dict[str, Any]
    has_detector: bool = False


def measure(
    size: tuple[int, int], encoding: str, targets: int, setups: list[Setup], top_rate: bool
) -> Iterator[str]:
    """One row for each set-up."""
    images, boxes = film(size, encoding, targets)
    with Rig() as rig:
        relay = relaying(rig, images)
        lines = [tracking(rig, f"node{n}", each, images, boxes) for n, each in enumerate(setups)]
        take_turns([*lines, relay])
        floor, first = np.nanmedian(relay.milliseconds), np.nanmedian(lines[0].milliseconds)
        for setup, line in zip(setups, lines, strict=True):
            ours, busy, least = line.milliseconds, line.processor_ms()[0], relay.processor_ms()[0]
            p50, p99 = np.nanpercentile(ours, (50, 99))
            top = max(itertools.takewhile(line.sustains, _RATES), default=30) if top_rate else ""
            yield (
                f"| {size[0]} x {size[1]} | {encoding} | {targets} | {setup.name} "
                f"| {np.isfinite(ours).mean():.1%} | {p50:.2f} | {p99:.2f} "
                f"| {floor:.2f} | {p50 / floor:.2f} | {p50 / first:.2f} "
                f"| {busy:.2f} | {least:.2f} | {busy / least:.2f} | {top} |"
            )


def measure_steering() -> Iterator[str]:
    """One row for each of the nodes that turn a MAVLink gimbal."""
    from testbed.autopilot import GOAL, Autopilot, of_kind

    images, boxes = film((640, 480), "bgr8", 1)
    # The film does not answer the gimbal. In so narrow a view, the follower sees no fault in that.
    setup = Setup("robust", {"horizontal_fov": 1})
    with Rig() as rig, Autopilot() as autopilot:
        link = f"udpout:127.0.0.1:{autopilot.port}"
        others = {
            "kcf_follow": rig.start("kcf_ros.ros.nodes.follow"),
            "kcf_mavlink": rig.start("kcf_ros.ros.nodes.mavlink", connection=link, gimbal=True),
        }
        for name in others:
            rig.sync(name)
        relay, line = relaying(rig, images), tracking(rig, "kcf_tracker", setup, images, boxes)
        line.processes += others.values()
        take_turns([line, relay])
        if not of_kind(GOAL, autopilot.heard):
            sys.exit("The gimbal was not steered")
        (least,) = relay.processor_ms()
        for name, busy in zip(("kcf_tracker", *others), line.processor_ms(), strict=True):
            yield f"| {name} | {busy:.2f} | {least:.2f} | {busy / least:.2f} |"


def take_turns(lines: list[Line]) -> None:
    """So that a change in the machine's load meets all."""
    for line in lines:
        line.play(30, 30)
    for _ in range(_TURNS):
        for line in lines:
            line.take_turn()


def relaying(rig: Rig, images: list[Image]) -> Line:
    return Line(rig, rig.start("benchmarks.relay"), "relay", images, 0)


def tracking(rig: Rig, name: str, setup: Setup, images: list[Image], boxes: list[Box]) -> Line:
    """A node of its own that follows these boxes."""
    names = ("-r", f"__node:={name}", "-r", f"image:={name}/image")
    names += "-r", f"detector/detections:={name}/boxes"
    patient = {"input_timeout": 600, "lost_timeout": 0}
    process = rig.start(TRACKER, *names, max_targets=len(boxes), **patient, **setup.parameters)
    wait(lambda: process.poll() or rig.node.count_subscribers(f"{rig.namespace}/{name}/image"))
    if process.poll() or "There is no parameter" in process.log:
        sys.exit(process.log)
    line = Line(rig, process, name, images, len(boxes), setup.has_detector)
    # Once there and back, so that the newest frame is the first.
    line.play(2 * len(images), 30)
    choices = rig.publisher(Detection2D, f"{name}/target")
    for box in boxes:
        choices.publish(detection_message(Header(), box))
    process.expect("Target accepted", len(boxes))
    return line


def can_run(preset: str) -> bool:
    try:
        prepare(TrackerConfig.from_preset(preset))
    except ValueError as error:
        print(f"No row for {preset}: {error}", file=sys.stderr)
        return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", help="compare these in every case")
    parser.add_argument("--reid-model", default="", help="add the detections with this model")
    parser.add_argument("--top-rate", action="store_true", help="also find it, which takes minutes")
    parser.add_argument("--only", type=int, help="only this case, from 1; the last is the gimbal's")
    options = parser.parse_args()
    # This process is the camera, and the allocator reads its settings only at the start.
    os.environ.update(loopback_environment())
    if missing := large_frame_environment():
        os.execve(sys.executable, sys.orig_argv, os.environ | missing)
    detected = [Setup("ten detections at 10 Hz", {}, True)]
    if options.reid_model:
        model = {"reid_model": os.path.abspath(options.reid_model)}
        detected.append(Setup("ten detections at 10 Hz, reid_model", model, True))
    print(
        "| Frame | Encoding | Targets | Set-up | Detected | p50 ms | p99 ms | Relay ms "
        "| Over the relay | Over the first | Processor ms | Relay ms | Over the relay | Top Hz |"
    )
    for number, (size, encoding, targets, presets) in enumerate(_CASES, 1):
        if options.only in (None, number):
            ready = filter(can_run, options.presets or presets)
            setups = [Setup(preset, {"preset": preset}) for preset in ready]
            setups += detected if number == 1 and not options.presets else []
            for row in measure(size, encoding, targets, setups, options.top_rate) if setups else []:
                print(row, flush=True)
    if options.only in (None, len(_CASES) + 1):
        print("\n| Node, steering a gimbal | Processor ms a frame | Relay ms | Over the relay |")
        print(*measure_steering(), sep="\n")


if __name__ == "__main__":
    main()
