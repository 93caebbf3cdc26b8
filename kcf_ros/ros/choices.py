"""The topics by which targets are chosen and dropped."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from ..core.box import Box
from .handoff import Detected, Handoff
from .history import History, Shot, nanoseconds
from .messages import box_of, class_and_score
from .requests import Request, Requests
from .subscription import MatchingSubscription
from .targets import Targets

_QUEUE = 100
_DETECTOR = "Detections"


class Choices:
    def __init__(
        self,
        node: Node,
        history: History,
        targets: Targets,
        changed: Callable[[], None],
        has_input: Callable[[], bool],
    ) -> None:
        self.requests = Requests(history, self._refuse)
        self._log, self._history, self._targets = node.get_logger(), history, targets
        self._changed, self._has_input = changed, has_input
        self._handoff = Handoff(targets)
        node.create_subscription(RegionOfInterest, "~/roi", self._on_roi, _QUEUE)
        node.create_subscription(Detection2D, "~/target", self._on_target, _QUEUE)
        node.create_subscription(PointStamped, "~/click", self._on_stamped_click, _QUEUE)
        for viewed in ("~/debug_image", "~/debug_image/compressed"):
            node.create_subscription(Point, viewed + "_mouse_left", self._on_click, _QUEUE)
        node.create_subscription(String, "~/drop", self._on_drop, _QUEUE)
        node.create_service(Trigger, "~/stop", self._on_stop)
        topic = node.resolve_topic_name("detector/detections")
        self.detector = MatchingSubscription(node, Detection2DArray, topic, self._on_detections)

    def _on_roi(self, roi: RegionOfInterest) -> None:
        self._choose("ROI", Box(roi.x_offset, roi.y_offset, roi.width, roi.height))

    def _on_target(self, target: Detection2D) -> None:
        stamp = nanoseconds(target.header.stamp)
        self._choose("Target", box_of(target), stamp, target.id, class_and_score(target)[0])

    def _on_stamped_click(self, click: PointStamped) -> None:
        # A viewer may stamp a click with its own clock, so only a held frame's stamp counts.
        stamp = nanoseconds(click.header.stamp)
        self._on_click(click.point, stamp if self._history.find(stamp) else 0)

    def _on_click(self, point: Point, stamp: int = 0) -> None:
        side = self._targets.settings.click_size
        self._choose("Click", Box.around(point.x, point.y, side, side), stamp)

    def _choose(
        self, what: str, box: Box, stamp: int = 0, id: str = "", class_id: str = ""
    ) -> None:
        def start(shot: Shot) -> None:
            target = self._targets.start(shot, box, id, class_id, by_person=True)
            self._log.info(f"{what} accepted as target '{target.id}': {target.track.tracker.box}")

        self._submit(what, stamp, start)

    def _on_detections(self, message: Detection2DArray) -> None:
        found = [Detected(box_of(each), *class_and_score(each)) for each in message.detections]
        stamps = (nanoseconds(part.header.stamp) for part in (message, *message.detections))
        stamp = next(filter(None, stamps), 0)
        self._submit(_DETECTOR, stamp, lambda shot: self._handoff.take(shot, found))

    def _submit(self, what: str, stamp: int, act: Callable[[Shot], None]) -> None:
        self.requests.submit(Request(what, stamp, time.monotonic(), act), self._has_input())
        self._changed()

    def _refuse(self, what: str, reason: str) -> None:
        if what == _DETECTOR:
            self._log.warning(f"{what} refused: {reason}", throttle_duration_sec=5)
        else:
            self._log.warning(f"{what} refused: {reason}")

    def _on_drop(self, id: String) -> None:
        if self._targets.drop(id.data):
            self._log.info(f"Dropped target '{id.data}'")
        else:
            self._refuse("Drop", f"there is no target '{id.data}'")
        self._changed()

    def _on_stop(self, _: Any, response: Any) -> Any:
        self.requests.clear()
        self._targets.clear()
        self._changed()
        response.success, response.message = True, "Dropped every target"
        self._log.info(response.message)
        return response
