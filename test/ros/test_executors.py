"""A node's two executors: one callback at a time, fair turns, and every way to end."""

import os
import threading
import time

import pytest
import rclpy
from rclpy.task import Future

from kcf_ros.ros.executors import FREQUENT, spin
from kcf_ros.ros.running import Finished, every


@pytest.fixture
def node(rig):
    made = rclpy.create_node("spun", namespace=rig.namespace, context=rig.node.context)
    yield made
    made.destroy_node()


@pytest.fixture
def pipe():
    ends = os.pipe()
    yield ends
    for end in ends:
        os.close(end)


def test_callbacks_never_overlap_and_frequent_ones_starve_no_other(node, pipe):
    inside, threads = [], {"frequent": [], "rare": []}

    def work(kind):
        inside.append(kind)
        time.sleep(0.002)
        assert inside.pop() == kind and not inside
        threads[kind].append(threading.get_ident())
        if min(map(len, threads.values())) == 20:
            os.write(pipe[1], b"x")

    every(node, 0.0001, lambda: work("frequent"), FREQUENT)
    every(node, 0.0001, lambda: work("rare"))
    spin(node, pipe)
    assert set(threads["frequent"]) == {threading.get_ident()} != set(threads["rare"])


@pytest.mark.parametrize("group", [FREQUENT, None])
def test_what_either_executor_raises_ends_both(node, pipe, group):
    def fail():
        raise Finished

    every(node, 0.01, fail, group)
    with pytest.raises(Finished):
        spin(node, pipe)


def test_a_callback_that_still_awaits_does_not_hold_up_the_end(node, pipe):
    async def wait_for_ever():
        os.write(pipe[1], b"x")
        await Future()

    every(node, 0.01, wait_for_ever)
    spin(node, pipe)
