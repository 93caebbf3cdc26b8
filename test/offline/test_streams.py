"""Streams, from small servers on loopback."""

import contextlib
import io
import re
import socket
import struct
import threading
import time
from fractions import Fraction

import cv2
import numpy as np
import pytest

from kcf_ros.offline.sources import open_source, timing
from testbed.stage import Stage, walk

av = pytest.importorskip("av", minversion="14.2", reason="PyAV is not installed")

FRAMES = Stage().frames(walk(60, dx=0.5, dy=0))


@contextlib.contextmanager
def serving(talk):
    """Talks to one client, and gives the host and port."""

    def serve():
        with contextlib.suppress(OSError), server.accept()[0] as client:
            talk(client)

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{server.getsockname()[1]}"


def motion_jpeg(client, pause=0.02):
    client.recv(4096)
    client.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=f\r\n\r\n")
    for frame in FRAMES:
        data = cv2.imencode(".jpg", frame)[1].tobytes()
        head = b"--f\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(data)
        client.sendall(head + data + b"\r\n")
        time.sleep(pause)


def rtsp_camera(client):
    """RFC 2326 over TCP, with H.264 in single NAL units (RFC 6184), at 50 frames a second."""
    sdp = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"
    request = ""
    while not request.startswith("PLAY"):
        request = client.recv(4096).decode()
        body = sdp if request.startswith("DESCRIBE") else ""
        lines = [
            "RTSP/1.0 200 OK",
            re.search(r"CSeq: \d+", request)[0],
            "Session: 1",
            "Transport: RTP/AVP/TCP;unicast;interleaved=0-1",
            f"Content-Length: {len(body)}",
        ]
        client.sendall("\r\n".join([*lines, "", body]).encode())
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 320, 240, "yuv420p"
    encoder.time_base, encoder.options = Fraction(1, 50), {"tune": "zerolatency"}
    sent = 0
    for number, frame in enumerate(FRAMES):
        (packet,) = encoder.encode(av.VideoFrame.from_ndarray(frame, format="bgr24"))
        units = re.split(b"\0?\0\0\1", bytes(packet))[1:]
        for unit in units:
            kind, sent = 96 + 128 * (unit is units[-1]), sent + 1
            data = struct.pack(">BBHII", 128, kind, sent, 1800 * (number + 1), 1) + unit
            client.sendall(struct.pack(">cBH", b"$", 0, len(data)) + data)
        time.sleep(0.02)


@pytest.mark.parametrize("scheme, talk", [("http", motion_jpeg), ("rtsp", rtsp_camera)])
def test_a_stream_is_tracked_until_it_ends(track, scheme, talk):
    with serving(talk) as host:
        status, error, rows = track(f"{scheme}://admin:secret@{host}/video?key=secret")
    assert status == 1 and "dropped" in error and "secret" not in error and error.count("\n") == 1
    assert rows["frame"][0] == 0 and rows["frame"][-1] >= 58 and (np.diff(rows["time"]) >= 0).all()
    assert rows["x"][-1] == pytest.approx(89, abs=3)
    if scheme == "rtsp":
        assert rows["time"] == pytest.approx(rows["frame"] / 50, abs=0.021)


def test_a_slow_reader_gets_the_newest_frame():
    with serving(lambda client: motion_jpeg(client, 0)) as host:
        before = set(threading.enumerate())
        frames = open_source(f"http://{host}/").read()
        assert next(frames).number == 0
        for receiver in set(threading.enumerate()) - before:
            receiver.join(60)
        assert next(frames).number == 59
        with pytest.raises(ValueError, match="dropped after 60 frames"):
            next(frames)


def test_a_stream_that_falls_silent_keeps_its_rows(track, monkeypatch):
    monkeypatch.setattr(timing, "SILENCE_SECONDS", 2)
    with serving(lambda client: (motion_jpeg(client), client.recv(1))) as host:
        status, error, rows = track(f"http://{host}/")
    assert status == 1 and "nothing came for 2 s" in error and rows["frame"][-1] >= 58


def sending(kind, sized, **options):
    """Sends the frames in that container, with or without their length in bytes."""
    file = io.BytesIO()
    with av.open(file, "w", kind, options) as container:
        stream = container.add_stream("mpeg4", 30, {"g": "2", "b": "9M"}, width=320, height=240)
        for frame in [*(av.VideoFrame.from_ndarray(each, "bgr24") for each in FRAMES), None]:
            container.mux(stream.encode(frame))

    def talk(client):
        client.recv(4096)
        data = file.getvalue()
        if sized:
            rest = b"Content-Length: %d\r\n\r\n%b" % (len(data), data)
        else:
            rest = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n0\r\n\r\n" % (len(data), data)
        client.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n" + rest)

    return talk


@pytest.mark.parametrize("kind, sized", [("avi", True), ("mpegts", True), ("matroska", False)])
def test_a_served_file_gives_every_frame(track, kind, sized):
    with serving(sending(kind, sized)) as host:
        status, error, rows = track(f"http://{host}/video")
    assert (status, error) == (0, "") and rows["frame"].tolist() == list(range(60))


def test_a_live_mp4_is_no_file(track):
    with serving(sending("mp4", False, movflags="frag_keyframe+empty_moov")) as host:
        status, error, _ = track(f"http://{host}/live.mp4")
    assert status == 1 and "dropped after 60 frames" in error


def test_a_served_mp4_whose_index_comes_last(track):
    with serving(sending("mp4", True)) as host:
        status, error, rows = track(f"http://{host}/video.mp4")
    # The newest FFmpeg can read it, and older ones cannot.
    if status == 0:
        assert len(rows) == len(FRAMES)
    else:
        assert status == 1 and "Download it" in error


def test_an_address_that_gives_nothing(track):
    def talk(client):
        client.recv(4096)
        client.sendall(b"HTTP/1.0 401 Unauthorized\r\n\r\n")

    with serving(talk) as host:
        status, error, rows = track(f"http://{host}/")
    assert status == 1 and "401" in error and error.count("\n") == 1 and rows is None


@pytest.mark.parametrize("pyav", [True, False])
@pytest.mark.parametrize(
    "form", [" http://{}/user=admin&password=secret", "http://{}/v?a=b@secret"]
)
def test_a_dropped_stream_shows_only_its_host(track, monkeypatch, form, pyav):
    monkeypatch.setattr("kcf_ros.offline.sources.has_pyav", lambda: pyav)
    with serving(motion_jpeg) as host:
        status, error, rows = track(form.format(host))
    assert status == 1 and error.startswith("error: 127.0.0.1 dropped") and "secret" not in error
    assert rows["frame"][-1] >= 58
