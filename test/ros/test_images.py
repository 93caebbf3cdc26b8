"""Image messages as frames."""

import contextlib
import struct
import zlib

import cv2
import numpy as np
import pytest
from cv_bridge import CvBridge
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import CompressedImage, Image

from kcf_ros import Tracker
from kcf_ros.core.frame import thumbnail
from kcf_ros.imaging.compressed import read_compressed
from kcf_ros.imaging.images import ENCODINGS, read_image, whole
from kcf_ros.imaging.levels import Levels
from testbed.encodings import encode
from testbed.stage import Stage, walk

BOXES = walk(15)
FRAMES = Stage().frames(BOXES)
# With black and white in it, so that deep images keep their levels.
SMOOTH = cv2.GaussianBlur(FRAMES[0], (0, 0), 3)
SMOOTH[:8, :40], SMOOTH[:8, -40:] = 0, 255


def pixels_of(message):
    return whole(read_image(message, Levels()))


def last_estimate(messages):
    levels = Levels()
    frames = [read_image(message, levels) for message in messages]
    tracker = Tracker(frames[0], BOXES[0])
    return [tracker.update(frame) for frame in frames[1:]][-1]


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture_and_the_track(encoding):
    found = pixels_of(encode(SMOOTH, encoding))
    expected = SMOOTH if found.ndim == 3 else SMOOTH @ np.array([0.25, 0.5, 0.25])
    if encoding == "32fc1":  # Floats have no natural range.
        assert np.corrcoef(found.ravel(), expected.ravel())[0, 1] > 0.999
    else:
        assert np.abs(found - expected.astype(float))[12:-2, 2:-2].mean() < 1
    last = last_estimate(encode(frame, encoding.upper()) for frame in FRAMES)
    assert last.visible and last.box.overlap(BOXES[-1]) > 0.9


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("padding, big_endian", [(1, False), (64, False), (0, True), (3, True)])
def test_padding_and_byte_order_change_nothing(encoding, padding, big_endian):
    unusual = pixels_of(encode(SMOOTH, encoding, padding, big_endian))
    assert np.array_equal(unusual, pixels_of(encode(SMOOTH, encoding)))


@pytest.mark.parametrize("encoding", ["rgb8", "bgr8", "rgba8", "bgra8", "mono8"])
def test_cv_bridge_agrees(encoding):
    """PyPI's cv-bridge is ROS 1's 1.13; under colcon this is the distribution's own."""
    message = encode(FRAMES[0], encoding)
    expected = CvBridge().imgmsg_to_cv2(message, "mono8" if encoding == "mono8" else "bgr8")
    assert np.array_equal(pixels_of(message), expected)


@pytest.mark.parametrize(
    "encoding", ["yuyv", "nv12", "nv24", "bayer_grbg8", "bayer_rggb16", "rgb16"]
)
@given(st.integers(0, 319), st.integers(0, 239), st.integers(1, 50), st.integers(1, 50))
def test_a_crop_is_that_part_of_the_whole(encoding, x, y, width, height):
    frame = read_image(encode(FRAMES[0], encoding), Levels())
    right, bottom = min(x + width, 320), min(y + height, 240)
    assert np.array_equal(frame.crop(x, y, right, bottom), whole(frame)[y:bottom, x:right])


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("size", [(1280, 720), (100, 60)])
def test_a_thumbnail_is_the_whole_pictures_without_converting_it(encoding, size, monkeypatch):
    frame = read_image(encode(cv2.resize(SMOOTH, size), encoding, 3, True), Levels())
    expected = thumbnail(whole(frame), 64, 48, 4)
    monkeypatch.delattr("kcf_ros.imaging.images.ConvertingFrame.crop")
    brightness, colours, _ = thumbnail(frame, 64, 48, 4)
    assert np.corrcoef(brightness.ravel(), expected[0].ravel())[0, 1] > 0.95
    assert np.abs(colours - expected[1]).mean() < 2


def test_a_thermal_cameras_narrow_range_tracks_like_eight_bits():
    def thermal(frame):
        counts = 29000 + frame[:, :, 1].astype("<u2")
        counts[0, 0], counts[5, 5] = 0, 65535  # a dead and a hot pixel
        return Image(height=240, width=320, step=640, encoding="mono16", data=counts.tobytes())

    plain = last_estimate(encode(frame[:, :, [1, 1, 1]], "mono8") for frame in FRAMES)
    found = last_estimate(map(thermal, FRAMES))
    assert found.visible and found.box == pytest.approx(plain.box, abs=0.75)


@pytest.mark.filterwarnings("error")
@given(st.sampled_from(ENCODINGS), *[st.integers(0, 12)] * 2, st.integers(0, 99), st.randoms())
def test_any_message_is_a_frame_or_a_value_error(encoding, width, height, step, random):
    data = np.random.default_rng(random.getrandbits(9)).bytes(random.randrange(1500))
    message = Image(height=height, width=width, step=step, encoding=encoding, data=data)
    with contextlib.suppress(ValueError):
        assert pixels_of(message).shape[:2] == (height, width)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"step": 0}, "step is 0"),
        ({"height": 241}, "needs"),
        ({"width": 0}, "empty"),
        ({"encoding": "h264"}, "h264"),
        ({"width": 8800, "height": 7200}, "over the limit"),
    ],
)
def test_a_broken_frame_names_its_cause(changes, cause):
    message = encode(SMOOTH, "bgr8")
    for name, value in changes.items():
        setattr(message, name, value)
    with pytest.raises(ValueError, match=cause):
        pixels_of(message)


@pytest.mark.parametrize(
    "suffix, format", [(".jpg", "jpeg"), (".jpg", "rgb8; jpeg compressed bgr8"), (".png", "png")]
)
def test_compressed(suffix, format):
    data = cv2.imencode(suffix, SMOOTH)[1].tobytes()
    found = read_compressed(CompressedImage(format=format, data=data), Levels())
    assert np.abs(found - SMOOTH.astype(float)).mean() < 2
    for broken in (data[: len(data) // 2], data[:9], b""):
        with pytest.raises(ValueError, match="compressed image"):
            read_compressed(CompressedImage(format=format, data=broken), Levels())


def claim_size(png, width, height):
    struct.pack_into(">II", png, 16, width, height)
    struct.pack_into(">I", png, 29, zlib.crc32(png[12:29]))


def test_a_huge_compressed_image_is_refused_by_its_header():
    png, jpeg = (bytearray(cv2.imencode(suffix, SMOOTH)[1]) for suffix in (".png", ".jpg"))
    claim_size(png, 30000, 30000)
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 30000, 30000)
    for data in (png, jpeg):
        with pytest.raises(ValueError, match="over the limit"):
            read_compressed(CompressedImage(data=bytes(data)), Levels())


def test_the_memory_of_a_decoded_image_is_bounded_too():
    png = bytearray(cv2.imencode(".png", SMOOTH.astype(np.uint16))[1])
    claim_size(png, 7680, 4320)
    with pytest.raises(ValueError, match="over the limit of 18,000,000 pixels"):
        read_compressed(CompressedImage(data=bytes(png)), Levels())


@pytest.mark.parametrize("fill", [b"\xff", b"\xff\xff\xff", b"\x00\x00", b"\xff\x01"])
def test_fill_bytes_between_a_jpegs_markers(fill):
    data = cv2.imencode(".jpg", SMOOTH)[1].tobytes()
    for marker in (b"\xff\xdb", b"\xff\xc0"):
        data = data.replace(marker, fill + marker, 1)
    found = read_compressed(CompressedImage(format="jpeg", data=data), Levels())
    assert cv2.absdiff(found, SMOOTH).mean() < 2


@pytest.mark.parametrize(
    "sent_as, mosaic",
    [
        ("jpeg compressed mono8", False),
        ("jpeg compressed bayer_rggb8", True),
        ("png compressed ", True),
    ],
)
def test_a_compressed_bayer_image_is_demosaiced_once(sent_as, mosaic):
    sent = encode(SMOOTH, "bayer_rggb8" if mosaic else "mono8")
    data = cv2.imencode(".png", np.frombuffer(sent.data, np.uint8).reshape(240, 320))[1].tobytes()
    message = CompressedImage(format=f"bayer_rggb8; {sent_as}", data=data)
    assert np.array_equal(whole(read_compressed(message, Levels())), pixels_of(sent))
