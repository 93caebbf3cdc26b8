"""A subscription that hears whichever kind of publisher there is."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable, Collection
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from .executors import subscribe_frequent

# While messages come, the publishers are looked at no more often than this.
_LOOK_SECONDS = 1.0


class MatchingSubscription:
    """Reliable loses no large frame, but hears nothing from a best-effort publisher.

    The queue holds one message, so the newest wins. Call `match` a few times a second, from
    a FREQUENT callback.
    `other_types` are imported once a publisher has one.
    """

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        reliability: str = "auto",
        accept_latched: bool = False,
        other_types: Collection[str] = (),
    ) -> None:
        self.topic = topic
        # Set while the topic's publishers all send another type, which DDS does not report.
        self.wrong_type = ""
        self._node, self._kind, self._callback = node, kind, callback
        self._reliability, self._accept_latched = reliability, accept_latched
        self._wanted = f"{kind.__module__.partition('.')[0]}/msg/{kind.__name__}"
        self.types, self._type = (self._wanted, *other_types), self._wanted
        self._mode = (reliability != "best_effort", False)
        self._hears, self._looked_at = False, 0.0
        self._subscription = self._subscribe()
        self.match()

    def match(self) -> None:
        heard, self._hears, now = self._hears, False, time.monotonic()
        if heard and now - self._looked_at < _LOOK_SECONDS:
            return
        self._looked_at = now
        publishers = self._node.get_publishers_info_by_topic(self.topic)
        offered = [info.topic_type for info in publishers]
        wanted = next((name for name in self.types if name in offered), self._wanted)
        offers = [info.qos_profile for info in publishers if info.topic_type == wanted]
        self.wrong_type = ""
        if not offers:
            if publishers:
                self.wrong_type = (
                    f"{self.topic} has the type {publishers[0].topic_type}, not {wanted}"
                )
            return
        reliable = self._reliability == "reliable" or (
            self._reliability == "auto"
            and all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers)
        )
        latched = self._accept_latched and all(
            offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers
        )
        if (reliable, latched) != self._mode or wanted != self._type:
            package, _, name = wanted.split("/")
            try:
                self._kind = getattr(importlib.import_module(f"{package}.msg"), name)
            except ImportError:
                self.wrong_type = f"{self.topic} needs {package}: source its workspace, and restart"
                return
            self._mode, self._type = (reliable, latched), wanted
            self.close()
            self._subscription = self._subscribe()

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)

    def _take(self, message: Any) -> None:
        self._hears = True
        self._callback(message)

    def _subscribe(self) -> Any:
        reliable, latched = self._mode
        qos = QoSProfile(
            depth=1,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        forced = self._reliability == "reliable"
        return subscribe_frequent(self._node, self._kind, self.topic, self._take, qos, forced)
