"""kcf_mavlink's bridge with no link and no ROS, on a clock that the caller moves."""

from __future__ import annotations

from typing import Any

from kcf_ros import Box
from kcf_ros.mavlink.bridge import Bridge
from kcf_ros.mavlink.settings import MavlinkSettings
from kcf_ros.mavlink.sight import Answer

from .autopilot import AUTOPILOT, of_kind, packed, parsed
from .gimbals import STEP, Manager

BOX = Box(200, 100, 200, 300)


class Bridged:
    """Stands for the link, the tracker and the follower. Frames are stamped with their tick."""

    def __init__(self, autopilot: Manager | None = None, **settings: Any) -> None:
        self.autopilot = autopilot
        # Whether the autopilot hears the bridge, and is heard by it.
        self.uplink = self.downlink = True
        self.orders: list[tuple[Any, ...]] = []
        self.log: list[str] = []
        self.boxes: dict[str, Box] = {}
        self.rates: tuple[float, float] | None = None
        self.ticks, self.has_frames = 5000, True
        self._incoming = self._outgoing = b""
        given = MavlinkSettings("udpout:127.0.0.1:1", **settings)
        self.bridge = Bridge(given, self, self, self.log.append)
        self.bridge.sight.image_size = 800, 400

    def run(self, seconds: float = STEP, *incoming: bytes) -> list[Any]:
        """All that is sent meanwhile."""
        self._incoming, self._outgoing = b"".join(incoming), b""
        for _ in range(round(seconds / STEP)):
            self.ticks += 1
            now = self.ticks / 50
            if self.autopilot and (sent := self.autopilot.step()) and self.downlink:
                self._incoming += b"".join(packed(each, AUTOPILOT) for each in sent)
            if self.has_frames:
                self.bridge.sight.add(Answer(now, self.ticks, self.boxes))
            if self.rates:
                self.bridge.gimbal.steer(*self.rates, now)
            self.bridge.tick(now)
        return parsed(self._outgoing)

    def results(self, *incoming: bytes, seconds: float = STEP) -> list[int]:
        return [ack.result for ack in of_kind("COMMAND_ACK", self.run(seconds, *incoming))]

    def answer(self, id: str = "", refusal: str = "", ticket: str = "") -> list[Any]:
        """As the tracker, to its last order unless a ticket is given. Returns what is sent."""
        self._outgoing = b""
        self.bridge.hear_outcome(ticket or self.orders[-1][-1], id, refusal, self.ticks / 50)
        return parsed(self._outgoing)

    def see(self, id: str = "1", box: Box = BOX) -> None:
        self.bridge.sight.state, self.bridge.sight.primary, self.boxes = "tracking", id, {id: box}

    def lose(self, state: str) -> None:
        self.bridge.sight.state, self.boxes = state, {}

    def receive(self, now: float) -> list[Any]:
        data, self._incoming = self._incoming, b""
        return parsed(data)

    def write(self, data: bytes) -> None:
        self._outgoing += data
        if self.autopilot and self.uplink:
            self.autopilot.hear(*parsed(data))

    def click(self, *order: Any) -> None:
        self.orders.append(("click", *order))

    def choose(self, *order: Any) -> None:
        self.orders.append(("choose", *order))

    def stop(self, ticket: str) -> None:
        self.orders.append(("stop", ticket))

    def drop(self, id: str) -> None:
        self.orders.append(("drop", id))
