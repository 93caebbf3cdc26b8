"""The far end of kcf_mavlink's link, on loopback. Numbers are those of MAVLink's common.xml."""

from __future__ import annotations

import select
import socket
import threading
import time
from collections.abc import Callable
from typing import Any

from pymavlink.dialects.v20 import common as mav

from .gimbals import STEP, Px4

POINT, RECTANGLE, STOP, INTERVAL, REQUEST = 2004, 2005, 2010, 511, 512
ACCEPTED, REJECTED, DENIED, UNSUPPORTED, FAILED, IN_PROGRESS = range(6)
STATION, AUTOPILOT, CAMERA = (255, 190), (1, 1), (1, 100)
HEARTBEAT = mav.MAVLink_heartbeat_message(2, 12, 0, 0, 4, 3)
STATUS, GOAL = "CAMERA_TRACKING_IMAGE_STATUS", "GIMBAL_MANAGER_SET_ATTITUDE"


def packed(message: Any, sender: tuple[int, int]) -> bytes:
    return message.pack(mav.MAVLink(None, *sender))


def command(id: int, *parameters: float, to: tuple[int, int] = CAMERA) -> bytes:
    padded = (*parameters, *[0] * 7)[:7]
    return packed(mav.MAVLink_command_long_message(*to, id, 0, *padded), STATION)


def parsed(data: bytes) -> list[Any]:
    return mav.MAVLink(None).parse_buffer(data) or []


def of_kind(kind: str, messages: list[Any]) -> list[Any]:
    return [message for message in messages if message.get_type() == kind]


def corners(status: Any) -> tuple[float, ...]:
    return status.rec_top_x, status.rec_top_y, status.rec_bottom_x, status.rec_bottom_y


class Autopilot:
    """Routes between its peers, and has PX4's gimbal.

    `turn` gets the gimbal's rates: pitch up and yaw right.
    """

    def __init__(self, turn: Callable[[float, float], None] = lambda pitch, yaw: None) -> None:
        self.heard: list[Any] = []  # from the camera
        self.gimbal = Px4(lag=0.1)
        self._turn = turn
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.bind(("127.0.0.1", 0))
        self.port = self._socket.getsockname()[1]
        self._peers: frozenset[Any] = frozenset()
        self._open = True
        self._thread = threading.Thread(target=self._serve)
        self._thread.start()

    def __enter__(self) -> Autopilot:
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._thread.join()
        self._socket.close()

    def send(self, data: bytes, but_to: Any = None) -> None:
        for peer in self._peers - {but_to}:
            self._socket.sendto(data, peer)

    def _serve(self) -> None:
        due = time.monotonic()
        while self._open:
            while time.monotonic() > due:
                due += STEP
                for message in self.gimbal.step():
                    self.send(packed(message, AUTOPILOT))
                self._turn(*self.gimbal.rates[1:].tolist())
            if select.select([self._socket], [], [], STEP / 2)[0]:
                data, peer = self._socket.recvfrom(2**16)
                self._peers |= {peer}
                self.send(data, but_to=peer)
                for message in parsed(data):
                    if (message.get_srcSystem(), message.get_srcComponent()) == CAMERA:
                        self.gimbal.hear(message)
                        self.heard.append(message)
