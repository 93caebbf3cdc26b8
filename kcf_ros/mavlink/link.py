"""A connection that outlives garbage, floods and a peer that comes and goes."""

from __future__ import annotations

import contextlib
import math
import socket
from collections.abc import Callable, Iterator
from typing import Any

from pymavlink import mavutil
from pymavlink.dialects.v20 import common as mav

_RETRY_SECONDS = 1.0
# A flood gets no more of a tick than this takes; the rest waits, or the kernel drops it.
_BYTES_AT_ONCE = 8192
# A message that stops for this long was garbage, and would swallow those that follow.
_GAP_SECONDS = 0.25
_FORGET_UDP_PEER_SECONDS = 10


class Link:
    """`receive` opens the connection, and opens it again. While it is down, `write` drops all."""

    def __init__(
        self, address: str, log: Callable[[str], None], warn: Callable[[str], None]
    ) -> None:
        self._address, self._log, self._warn = address, log, warn
        self._connection: Any = None
        self._parser = _parser()
        self._opened_at = self._heard_at = -math.inf
        self._problem = ""
        # pymavlink would wait for minutes on a TCP host that does not answer.
        socket.setdefaulttimeout(_RETRY_SECONDS)

    def receive(self, now: float) -> list[Any]:
        data = b""
        with self._guard():
            if not self._connection and now - self._opened_at >= _RETRY_SECONDS:
                self._opened_at = now
                self._open()
            while self._connection and len(data) < _BYTES_AT_ONCE:
                if not (part := self._connection.recv(_BYTES_AT_ONCE)):
                    break
                data += part
        if data:
            self._heard_at = now
        elif self._parser.buf_len() and now - self._heard_at > _GAP_SECONDS:
            self._parser = _parser()
        return self._parser.parse_buffer(data) or []

    def write(self, data: bytes) -> None:
        if self._connection:
            with self._guard():
                self._connection.write(data)

    def close(self) -> None:
        # There may be no connection, or a TCP one that has lost its socket.
        with contextlib.suppress(AttributeError, OSError):
            self._connection.close()
        self._connection = None

    def _open(self) -> None:
        is_serial = self._address.startswith("/")
        self._connection = mavutil.mavlink_connection(
            self._address,
            autoreconnect=not is_serial,  # Without it, the end of a TCP stream goes unnoticed.
            retries=1,
            udp_timeout=_FORGET_UDP_PEER_SECONDS,
        )
        if is_serial:
            # A full port must not hold the node up. With zero, pyserial would spin on it.
            self._connection.port.write_timeout = 0.01
        self._problem = ""
        self._log(f"Opened {self._address}")

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise
        except Exception as error:  # pymavlink lets those of sockets and ports through, and its own
            self.close()
            if str(error) != self._problem:
                self._problem = str(error)
                self._warn(f"No link on {self._address}: {error}. Trying again each second")


def _parser() -> Any:
    """The connection's own would speak MAVLink 1 unless the environment said otherwise."""
    parser = mav.MAVLink(None)
    parser.robust_parsing = True
    return parser
