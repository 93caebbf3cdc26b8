"""The parameters of kcf_mavlink."""

from __future__ import annotations

import dataclasses
import os
import re

from ..core.settings import check_fields, setting

_SCHEME = r"(?:udp|udpin|udpout|udpbcast|tcp|tcpin):"
_ADDRESS = re.compile(rf"(?:{_SCHEME})?(?!{_SCHEME})[\w.-]+:(?P<port>[1-9][0-9]*)")
_SERIAL_PORT = re.compile(r"/[^:,]+(?:,[1-9][0-9]*)?")


@dataclasses.dataclass(frozen=True)
class MavlinkSettings:
    connection: str = setting("", "A serial port, or a UDP or TCP address, as pymavlink has them.")
    system_id: int = setting(1, "The vehicle's MAVLink system id.", 1, 255)
    component_id: int = setting(100, "The camera's MAVLink component id.", 100, 105)
    video_delay: float = setting(0.0, "Seconds by which the operator's video is late.", 0, 60)
    gimbal: bool = setting(False, "Turn the autopilot's gimbal at the follower's rates.")

    def __post_init__(self) -> None:
        check_fields(self)
        address = _ADDRESS.fullmatch(self.connection)
        is_address = address and int(address["port"]) < 2**16
        # pymavlink would replay a file as a log, or run it.
        is_port = _SERIAL_PORT.fullmatch(self.connection) and not os.path.isfile(self.connection)
        if not (is_address or is_port):
            raise ValueError(
                "connection must be a serial port such as /dev/ttyUSB0,921600, or an address such "
                f"as udpout:127.0.0.1:14550 or tcp:127.0.0.1:5760, not {self.connection!r}"
            )
