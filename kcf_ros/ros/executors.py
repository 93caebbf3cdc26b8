"""Wait for a node's frequent inputs apart from its rare ones, and call them one at a time.

rclpy builds its wait set anew, in Python, twice for each callback. With all of a node's services
and commands in it, that takes longer than tracking does.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.exceptions import InvalidHandle
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node, SubscriptionEventCallbacks

# The callback group for what comes with every frame. To any other executor it is an ordinary one.
FREQUENT = ReentrantCallbackGroup()


def subscribe_frequent(
    node: Node,
    kind: type,
    topic: str,
    callback: Callable[[Any], None],
    qos: Any,
    warn: bool = False,
) -> Any:
    """With `warn`, rclpy logs a publisher whose QoS does not fit, at a cost for each message."""
    events = SubscriptionEventCallbacks(use_default_callbacks=warn)
    return node.create_subscription(
        kind, topic, callback, qos, callback_group=FREQUENT, event_callbacks=events
    )


class _Executor(SingleThreadedExecutor):
    """For one part of a node. A node can be added to only one executor, but any may look at it."""

    def __init__(self, node: Node, frequent: bool) -> None:
        super().__init__(context=node.context)
        self._served, self._frequent = [node], frequent

    def get_nodes(self) -> list[Node]:
        return self._served

    def can_execute(self, entity: Any) -> bool:
        frequent = entity.callback_group is FREQUENT
        return frequent == self._frequent and super().can_execute(entity)


class _Turns:
    """A fair lock, so that a stop waits for one frame at most."""

    def __init__(self) -> None:
        self._next, self._current = threading.Lock(), threading.Lock()

    def take(self, work: Callable[[], Any]) -> None:
        with self._next:
            self._current.acquire()
        try:
            work()
        finally:
            self._current.release()


def spin(node: Node, pipe: tuple[int, int]) -> None:
    """Until a byte comes through this `os.pipe`, or a callback raises.

    Make FREQUENT entities in the node's constructor or in a FREQUENT callback: nothing else wakes
    their executor. Destroy no other entity in a FREQUENT callback: on Humble, one that was waiting
    for its turn would keep its callback group locked.
    """
    rare, frequent, turns = _Executor(node, False), _Executor(node, True), _Turns()
    rare.add_node(node)
    ended = threading.Event()

    def serve(executor: _Executor) -> None:
        try:
            while not ended.is_set():
                handler, *_ = executor.wait_for_ready_callbacks()
                turns.take(handler)
                # Humble raises this for what was destroyed while it waited for its turn.
                with contextlib.suppress(InvalidHandle):
                    handler.result()
        finally:
            os.write(pipe[1], b"x")

    def await_end() -> None:
        os.read(pipe[0], 1)
        ended.set()
        for executor in (rare, frequent):
            executor.create_task(lambda: None)

    try:
        with ThreadPoolExecutor(2) as threads:
            threads.submit(await_end)
            others = threads.submit(serve, rare)
            # On any other thread, glibc would keep giving the frames' memory back to the kernel.
            serve(frequent)
            others.result()
    finally:
        for executor in (rare, frequent):
            # Humble would wait for ever for a callback that still awaits something.
            executor.shutdown(timeout_sec=0)
