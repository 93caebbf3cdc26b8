"""The link, on real sockets and pseudo-terminals."""

import contextlib
import itertools
import os
import select
import socket
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("pymavlink")

from kcf_ros.mavlink.link import Link
from kcf_ros.mavlink.settings import MavlinkSettings
from testbed.autopilot import STOP, command, of_kind

CLOCK = itertools.count()  # Each look at the link is a second after the last.


@pytest.fixture(autouse=True)
def keep_the_default_timeout():
    before = socket.getdefaulttimeout()
    yield
    socket.setdefaulttimeout(before)


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(link, condition):
    """Works the link until the condition holds for what it has just received."""
    for _ in range(3000):
        if condition(link.receive(next(CLOCK))):
            return
        link.write(b"beat")
        time.sleep(0.01)
    raise TimeoutError


def readable(peer):
    return bool(select.select([peer], [], [], 0)[0])


def talk(link, peer):
    os.write(peer, command(STOP))
    until(link, lambda messages: of_kind("COMMAND_LONG", messages))
    until(link, lambda _: readable(peer))
    assert b"beat" in os.read(peer, 4096)


@pytest.mark.parametrize("scheme", ["udpin", "tcpin"])
def test_a_peer_may_leave_and_come_back_from_another_port(scheme):
    kind = socket.SOCK_DGRAM if scheme == "udpin" else socket.SOCK_STREAM
    port = free_port(kind)
    with contextlib.closing(Link(f"{scheme}:127.0.0.1:{port}", print, print)) as link:
        link.receive(next(CLOCK))
        for _ in range(2):
            with socket.socket(type=kind) as peer:
                peer.connect(("127.0.0.1", port))
                talk(link, peer.fileno())


def test_a_server_may_start_late_and_restart():
    port, log = free_port(socket.SOCK_STREAM), []
    with contextlib.closing(Link(f"tcp:127.0.0.1:{port}", log.append, log.append)) as link:
        for outages in (1, 2):
            until(link, lambda _, count=outages: "".join(log).count("refused") == count)
            with socket.create_server(("127.0.0.1", port)) as server:
                until(link, lambda _: readable(server))
                with server.accept()[0] as peer:
                    talk(link, peer.fileno())


def test_a_serial_port_may_fill_up_be_unplugged_and_return(tmp_path):
    pytest.importorskip("serial")
    device, log = tmp_path / "tty", []
    with contextlib.closing(Link(f"{device},921600", log.append, log.append)) as link:
        for _ in range(2):
            until(link, lambda _: "No such file" in log[-1])
            far, near = os.openpty()
            device.symlink_to(os.ttyname(near))
            until(link, lambda _: "Opened" in log[-1])
            talk(link, far)
            for _ in range(100):
                link.write(bytes(1000))
            device.unlink()
            os.close(far)
            os.close(near)


@contextlib.contextmanager
def udp_pair():
    with socket.socket(type=socket.SOCK_DGRAM) as peer:
        peer.bind(("127.0.0.1", 0))
        address = f"udpout:127.0.0.1:{peer.getsockname()[1]}"
        with contextlib.closing(Link(address, print, print)) as link:
            until(link, lambda _: readable(peer))
            peer.connect(peer.recvfrom(100)[1])
            yield link, peer


@given(
    st.lists(st.binary(min_size=1) | st.sampled_from([b"\xfd", b"\xfe\xff", command(STOP)[:20]]))
)
def test_a_command_is_heard_after_any_garbage(garbage):
    with udp_pair() as (link, peer):
        peer.send(b"".join(garbage) + b"\xfd\xff")
        link.receive(next(CLOCK))
        link.receive(next(CLOCK))
        peer.send(command(STOP))
        until(link, lambda messages: of_kind("COMMAND_LONG", messages))


def test_a_flood_is_taken_a_part_at_a_time():
    with udp_pair() as (link, peer):
        for _ in range(40):
            peer.send(command(STOP) * 25)
        counts = []
        until(link, lambda messages: counts.append(len(messages)) or sum(counts) == 1000)
        assert max(counts) < 300


@pytest.mark.parametrize(
    "connection",
    ["", "udpin:14550", "udp://127.0.0.1:1", "tcp:localhost:65536", "/dev/x,fast", sys.executable],
)
def test_what_is_no_connection_is_refused_with_examples(connection):
    with pytest.raises(ValueError, match="connection must be a serial port such as"):
        MavlinkSettings(connection)
