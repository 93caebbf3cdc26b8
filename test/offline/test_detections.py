"""A bag gives what the robot gave: its detections and its camera's faults, each at its time."""

import contextlib
import itertools
import sqlite3
import struct

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags", reason="the extra `bags` is not installed")
pytest.importorskip("mcap", reason="the extra `bags` is not installed")

from kcf_ros import Box
from kcf_ros.offline.sources import open_source
from kcf_ros.parameter_file import resolve
from kcf_ros.studio.local import LocalSession
from testbed.stage import Stage, is_outlined, paste, texture, walk

BOXES = walk(30)
FRAMES = Stage().frames(BOXES)
START, PERIOD, TRANSPORT = 1_700_000_000 * 10**9, 50_000_000, 7 * 10**9
VISION, YOLO = "vision_msgs/msg/Detection2DArray", "yolo_msgs/msg/DetectionArray"
ULTRALYTICS = "ultralytics_ros/msg/YoloResult"
AUTO = ["--auto-select", "true"]


def cdr(*fields):
    """Written without the reader's library. An int is 32 bits, and a float 64."""
    data = bytearray()
    for field in fields:
        field = field.encode() + b"\0" if isinstance(field, str) else field
        form, number = ("<d", field) if isinstance(field, float) else ("<i", field)
        data += bytes(-len(data) % struct.calcsize(form))
        if isinstance(field, bytes):
            data += struct.pack(form, len(field)) + field
        else:
            data += struct.pack(form, number)
    return b"\0\1\0\0" + data


def header(stamp):
    return *divmod(stamp, 10**9), "camera"


def detected(kind, stamp, box):
    place = *map(float, box.centre), 0.0, float(box.width), float(box.height)
    if kind == YOLO:
        box_3d, mask = (*[0.0] * 10, "base"), (240, 320, 2, *[1.0] * 4)
        joints = 1, 5, *[1.0] * 3, 1, 5, *[1.0] * 4, "base"
        return cdr(*header(stamp), 1, 0, "person", 0.9, "7", *place, *box_3d, *mask, *joints)
    found = 1, *header(0), 1, "person", 0.9, *[0.0] * 43, *place, ""
    return cdr(*header(stamp), *(found if kind == VISION else (*header(0), *found, 0)))


def images(frames, numbers=None):
    """Each arrives in its turn, with the stamp of its number."""
    return [
        (
            turn,
            cdr(*header(START + number * PERIOD), "png", cv2.imencode(".png", frame)[1].tobytes()),
        )
        for turn, (number, frame) in enumerate(
            zip(numbers or itertools.count(), frames, strict=False)
        )
    ]


def late(kind, number, by=4.5, box=None):
    return number + by, detected(kind, START + number * PERIOD, box or BOXES[number])


def humble_bag(folder, pictures, kind=VISION, messages=()):
    """It holds no definitions. Times are in frames."""
    path = folder / "run.db3"
    path.unlink(missing_ok=True)
    topics = (1, "/image", "sensor_msgs/msg/CompressedImage"), (2, "/boxes", kind)
    rows = [
        (at, topic, data) for topic, sent in enumerate((pictures, messages), 1) for at, data in sent
    ]
    with contextlib.closing(sqlite3.connect(path)) as base, base:
        base.execute("CREATE TABLE topics (id, name, type)")
        base.execute("CREATE TABLE messages (id INTEGER PRIMARY KEY, timestamp, topic_id, data)")
        base.executemany("INSERT INTO topics VALUES (?, ?, ?)", topics)
        for at, *rest in sorted(rows):
            recorded = START + TRANSPORT + round(at * PERIOD)
            base.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (recorded, *rest))
    return path


@pytest.fixture
def detect(kcf, tmp_path):
    """With no box of the user's. Returns the exit status, the errors, and the CSV's columns."""

    def run(bag, *options):
        table = tmp_path / "t.csv"
        status, _, error = kcf(
            "track", bag, "--detections", "boxes", "--csv", table, *AUTO, *options
        )
        rows = not status and np.genfromtxt(
            table, None, delimiter=",", names=True, encoding="utf-8"
        )
        return status, error, rows

    return run


def starts_at(rows, number):
    assert rows["state"].tolist() == ["idle"] * number + ["tracking"] * (30 - number)
    assert np.isnan(rows["x"][:number]).all() and not rows["visible"][:number].any()
    assert rows["x"][number:] == pytest.approx([box.x for box in BOXES[number:]], abs=2)


@pytest.mark.parametrize("kind", [VISION, YOLO, ULTRALYTICS])
@pytest.mark.parametrize("by, first", [(4.5, 8), (9.5, 13), (-0.5, 4)])
def test_a_message_counts_from_when_the_bag_received_it(detect, tmp_path, kind, by, first):
    status, error, rows = detect(humble_bag(tmp_path, images(FRAMES), kind, [late(kind, 3, by)]))
    assert (status, error) == (0, "")
    starts_at(rows, first)


@pytest.mark.parametrize("plugin", ["MCAP", "SQLITE3"])
def test_the_bags_own_definition_decides(detect, tmp_path, plugin):
    from rosbags import rosbag2
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store = get_typestore(Stores.ROS2_JAZZY)
    other_version = {
        "DetectionArray": "std_msgs/Header header\nDetection[] detections",
        "Detection": "int32 NEW=1\nBox bbox\nfloat64 score\nstring class_name",
        "Box": "Centre center\nPair size",
        "Centre": "Pair position\nfloat64 theta",
        "Pair": "float64 x\nfloat64 y",
    }
    for name, text in other_version.items():
        store.register(get_types_from_msg(text, f"yolo_msgs/msg/{name}"))
    message = cdr(*header(START), 1, 84.0, 90.0, 0.0, 48.0, 40.0, 0.9, "person")
    topics = {"/image": "sensor_msgs/msg/CompressedImage", "/boxes": YOLO}
    plugin = rosbag2.StoragePlugin[plugin]
    with rosbag2.Writer(tmp_path / "run", version=9, storage_plugin=plugin) as bag:
        for topic, sent in zip(topics, (images(FRAMES), [(4.5, message)]), strict=True):
            connection = bag.add_connection(topic, topics[topic], typestore=store)
            for at, data in sent:
                bag.write(connection, START + round(at * PERIOD), data)
    starts_at(detect(tmp_path / "run")[2], 5)


def test_the_detectors_settings_apply_and_its_problems_are_told_once(detect, tmp_path):
    messages = [
        late(VISION, n, box=Box(*(2 * value for value in BOXES[n]))) for n in range(3, 20, 4)
    ]
    bag = humble_bag(tmp_path, images(FRAMES), VISION, messages)
    doubled = "--detector-width", "640", "--detector-height", "480"
    starts_at(detect(bag, *doubled, "--detector-classes", "person")[2], 8)
    first = (tmp_path / "t.csv").read_text()
    detect(bag, *doubled)
    assert (tmp_path / "t.csv").read_text() == first

    _, error, rows = detect(bag, "--detector-classes", "dog")
    assert set(rows["state"]) == {"idle"} and error.count("is not in detector_classes") == 1
    _, error, rows = detect(bag, "--buffer-seconds", "0.1")
    assert set(rows["state"]) == {"idle"} and error.count("too late") == 1
    assert "--auto-select" in error


def test_a_recording_may_begin_after_the_detectors_frame(detect, tmp_path):
    messages = [late(VISION, -2, box=BOXES[0]), late(VISION, 3)]
    _, error, rows = detect(humble_bag(tmp_path, images(FRAMES), VISION, messages))
    assert not error
    starts_at(rows, 8)


def test_detections_count_only_if_they_are_asked_for(track, tmp_path):
    other = Box(200, 150, 48, 40)
    frames = [paste(frame.copy(), texture(5) // 2, other) for frame in FRAMES]
    bag = humble_bag(tmp_path, images(frames), VISION, [late(VISION, 3, box=other)])

    for options in (["--detections", "/boxes"], []):
        track(bag, "--max-targets", "2", "--video", tmp_path / "out.avi", *options)
        last = list(open_source(str(tmp_path / "out.avi")).frames())[-1]
        assert is_outlined(last, BOXES[-1]) and is_outlined(last, other) == bool(options)


def test_the_studio_has_the_detections_too(tmp_path):
    messages = [late(VISION, number) for number in range(0, 20, 4)]
    session = LocalSession(*resolve({}))
    session.open(str(humble_bag(tmp_path, images(FRAMES), VISION, messages)), "", "/boxes")
    session.seek(10)
    session.choose(session.view, BOXES[10])
    for _ in range(8):
        session.step()
    assert [box for box, _ in session.view.detector_boxes] == [pytest.approx(BOXES[12])]
    assert not any(session.notes.get()[1] for _ in range(session.notes.qsize()))


def test_what_cannot_be_read_is_refused_with_the_cause(detect, track, clip, tmp_path):
    bag = humble_bag(tmp_path, images(FRAMES), YOLO, [late(VISION, 3)])
    status, error, _ = detect(bag)
    assert status == 1 and "no message on /boxes can be read" in error
    for topic in ("/image", "/yolo/detections"):
        status, error, _ = track(bag, "--detections", topic)
        assert status == 1 and error.endswith("are: /boxes\n")
    assert "only a bag" in detect(clip / "video.avi")[1]


def test_a_damaged_message_is_left_out(detect, tmp_path):
    at, data = late(VISION, 1)
    messages = [(at, data[:-30]), late(VISION, 3)]
    status, error, rows = detect(humble_bag(tmp_path, images(FRAMES), VISION, messages))
    assert status == 0 and "damaged" in error
    starts_at(rows, 8)


def test_a_camera_that_repeats_one_frame_is_no_input(track, tmp_path):
    numbers = [0, 1, *[2] * 30, 3, 4]
    rows = track(humble_bag(tmp_path, images([FRAMES[n] for n in numbers], numbers)))[2]
    assert rows["x"] == pytest.approx([BOXES[n].x for n in numbers], abs=2)
    # Within the last tenth of input_timeout after frame 2, at 20 frames a second.
    assert set(rows["state"][:20]) == set(rows["state"][32:]) == {"tracking"}
    assert set(rows["state"][22:32]) == {"no_input"}
    assert (rows["visible"] == (rows["state"] == "tracking")).all()
