"""The topics and services by which targets are chosen and dropped, as the engine's commands."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import Point, PointStamped
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D

from ..core.box import Box
from ..engine.inputs import (
    Choose,
    Click,
    Command,
    Drop,
    Resume,
    Select,
    Stop,
)
from ..engine.messages import box_of, class_and_score, nanoseconds
from ..engine.report import Outcome
from .debug_view import DebugView

_QUEUE = 100


def listen_for_commands(node: Node, debug: DebugView, obey: Callable[[Command], None]) -> None:
    def listen(kind: type, topic: str, convert: Callable[[Any], Command]) -> None:
        node.create_subscription(kind, topic, lambda message: obey(convert(message)), _QUEUE)

    def serve(command: Command, answer: str, _: Any, response: Any) -> Any:
        obey(command)
        response.success, response.message = True, answer
        return response

    listen(RegionOfInterest, "~/roi", _roi)
    listen(Detection2D, "~/target", _target)
    listen(PointStamped, "~/click", _click)
    for viewed in ("~/debug_image", "~/debug_image/compressed"):
        listen(
            Point, viewed + "_mouse_left", lambda at: Click(at.x * debug.zoom, at.y * debug.zoom)
        )
    listen(String, "~/drop", lambda id: Drop(id.data))
    node.create_service(Trigger, "~/stop", partial(serve, Stop(), "Dropped every target"))
    node.create_service(
        Trigger, "~/resume", partial(serve, Resume(), "The detector may start targets")
    )


class SelectService:
    """`~/select`. Frames are answered while it waits to `hear` the outcome."""

    def __init__(self, node: Node, obey: Callable[[Command], None]) -> None:
        self._node, self._obey = node, obey
        self._waiting: dict[int, Future] = {}
        # In the node's own group, a callback that waits would hold up all the others.
        node.create_service(
            Trigger, "~/select", self._serve, callback_group=ReentrantCallbackGroup()
        )

    def hear(self, outcome: Outcome) -> None:
        if waiting := self._waiting.pop(id(outcome.choice), None):
            waiting.set_result(outcome)
            self._node.executor.wake()

    async def _serve(self, _: Any, response: Any) -> Any:
        choice, answered = Select(), Future(executor=self._node.executor)
        self._waiting[id(choice)] = answered
        self._obey(choice)
        outcome = await answered
        response.success, response.message = not outcome.refusal, outcome.refusal or outcome.id
        return response


def _roi(roi: RegionOfInterest) -> Choose:
    return Choose(Box(roi.x_offset, roi.y_offset, roi.width, roi.height), source="ROI")


def _target(target: Detection2D) -> Choose:
    stamp = nanoseconds(target.header.stamp)
    return Choose(
        box_of(target), stamp, target.id, class_and_score(target)[0], header=target.header
    )


def _click(click: PointStamped) -> Click:
    stamp = nanoseconds(click.header.stamp)
    return Click(click.point.x, click.point.y, stamp, header=click.header)
