"""Run a node as a process that ends cleanly."""

from __future__ import annotations

import gc
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import cv2
import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.utilities import remove_ros_args

from .executors import spin
from .tether import after_launch_ends

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
# How rclpy's list of unknown arguments starts, or rcl's complaint about a -p or -r rule.
_QUOTED_ARGUMENT = re.compile(r"(\[|.*? rule: )['\"](?P<name>(--?\w+ )?[\w./~]+(?=:?=))?")


class Finished(Exception):
    """Raised in a callback when the node's work is done."""


def every(node: Node, seconds: float, callback: Callable[[], None], group: Any = None) -> Any:
    """A timer on the steady clock, which runs on when sim time stops or jumps."""
    return node.create_timer(
        seconds, callback, group, clock=Clock(clock_type=ClockType.STEADY_TIME)
    )


def let_last_messages_arrive() -> None:
    """Call it before a publisher goes: a reader that learns of that first drops what is under way.

    Waiting for acknowledgements would not do, since best-effort readers send none.
    """
    time.sleep(0.2)


def run(make_node: Callable[[], Node]) -> None:
    """Spin until SIGINT, SIGTERM, SIGHUP or the end of the launch that started it.

    A ValueError at the start is the user's to read.
    """
    # rclpy's handlers would shut the context down in the middle of a callback, and Python's would
    # wait for the main thread, which may have nothing to wake it.
    pipe = os.pipe()
    os.set_blocking(pipe[1], False)
    signal.set_wakeup_fd(pipe[1])
    for number in _SIGNALS:
        # Under nohup, a hang-up is meant to pass.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: None)
    after_launch_ends(lambda: os.write(pipe[1], b"x"))
    cv2.setNumThreads(1)
    try:
        _init()
        node = make_node()
    except (ValueError, RuntimeError) as error:
        # No shutdown here: from Kilted on it would call the half-made node's destroy_node.
        sys.exit(f"error: {error}")
    # A full collection over all that was imported would hold up a frame.
    gc.freeze()
    try:
        spin(node, pipe)
    except Finished:
        pass
    finally:
        # Python restores the default handlers as it exits, and launch sends a second SIGINT.
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_IGN)
        node.destroy_node()
        rclpy.try_shutdown()


def _init() -> None:
    """rcl quotes an argument that it cannot parse, and a value may hold a camera's password."""
    try:
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    except RuntimeError as error:
        if not (quoted := _QUOTED_ARGUMENT.match(str(error))):
            raise
        raise ValueError(
            f"ROS cannot parse {quoted['name'] or 'an argument'}. Write -r FROM:=TO, or "
            "-p NAME:=VALUE with a YAML value, such as -p 'NAME:=\"any text\"'"
        ) from None
    if remove_ros_args()[1:]:
        raise ValueError(
            "ROS would ignore an argument. Write --ros-args before -p, -r and --params-file"
        )
