"""Bags as sources."""

import contextlib
import itertools
import json
import sqlite3
import tracemalloc

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags", reason="the extra `bags` is not installed")

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from kcf_ros.offline.sources import open_source
from testbed.stage import Stage, noisy, walk

FRAMES = Stage().frames(walk(40))
STAMPS = 1_700_000_000 * 10**9 + np.cumsum([0] + [50_000_000] * 30 + [90_000_000] * 9)
KINDS = ["mcap", "mcap storage", "db3", "db3 message", "bag", "bag lz4"]


def record(folder, kind, topics=None, frames=FRAMES):
    """Returns the bag, and the file with its messages. `topics` gives each one's encoding."""
    storage, _, packing = kind.upper().partition(" ")
    is_ros1 = storage == "BAG"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    path = folder / ("run.bag" if is_ros1 else "run")
    if is_ros1:
        writer = rosbag1.Writer(path)
        if packing:
            writer.set_compression(writer.CompressionFormat[packing])
    else:
        plugin = rosbag2.StoragePlugin["SQLITE3" if storage == "DB3" else storage]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        if packing:
            writer.set_compression(rosbag2.CompressionMode[packing], rosbag2.CompressionFormat.ZSTD)
    serialize = store.serialize_ros1 if is_ros1 else store.serialize_cdr
    with writer:
        connections = {}
        for stamp, frame in zip(STAMPS.tolist(), frames, strict=True):
            time = store.types["builtin_interfaces/msg/Time"](*divmod(stamp, 10**9))
            header = store.types["std_msgs/msg/Header"](*[0] * is_ros1, time, "camera")
            for topic, encoding in ({"/log": "", **(topics or {"/image": "rgb8"})}).items():
                name, *fields = fields_of(header, frame, encoding)
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, name, typestore=store)
                data = serialize(store.types[name](*fields), name)
                writer.write(connections[topic], stamp + 7 * 10**9, data)
    return path, path if is_ros1 else next(path.glob(f"*.{storage.lower()}*"))


def fields_of(header, frame, encoding):
    if not encoding:
        return "std_msgs/msg/String", "text"
    if encoding == "jpeg":
        data = cv2.imencode(".jpg", frame)[1].ravel()
        return "sensor_msgs/msg/CompressedImage", header, encoding, data
    pixels = frame[:, :, ::-1] if encoding == "rgb8" else 7500 + frame[:, :, 1].astype("<u2")
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return "sensor_msgs/msg/Image", header, 240, 320, encoding, 0, len(data) // 240, data


@pytest.mark.parametrize("kind", [*KINDS, "db3 file"])
def test_every_frame_with_its_stamp(tmp_path, kind):
    folder = tmp_path / "my #1 bags?" if kind == "mcap" else tmp_path
    folder.mkdir(exist_ok=True)
    for path in record(folder, kind):
        source = open_source(str(path))
        numbers, seconds, pixels = zip(*source.read(), strict=True)
        assert numbers == tuple(range(40)) and np.array_equal(pixels, FRAMES)
        assert seconds == pytest.approx(STAMPS / 1e9, abs=1e-5, rel=0)
        assert source.count == 40 and source.rate == pytest.approx(20, abs=0.01)
        assert np.array_equal(next(source.frames(17)), FRAMES[17])


@pytest.mark.parametrize(
    "kind, encoding", [*itertools.product(KINDS, ["rgb8", "jpeg"]), ("bag bz2", "jpeg")]
)
def test_a_cut_off_bag_gives_what_it_has(track, tmp_path, kind, encoding):
    frames = FRAMES if encoding == "rgb8" else [noisy(f, 9, i) for i, f in enumerate(FRAMES)]
    bag, file = record(tmp_path, kind, {"/image": encoding}, frames)
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 0.7)])
    for path in {bag, file}:
        status, error, rows = track(path)
        assert status == 0 and "cut off" in error and error.count("\n") == 1
        assert 18 <= len(rows) < 30 and rows["x"] == pytest.approx(60 + 2 * rows["frame"], abs=3)


def test_a_folder_whose_recorder_was_killed(track, tmp_path):
    bag, file = record(tmp_path, "db3")
    (bag / "metadata.yaml").unlink()
    with contextlib.closing(sqlite3.connect(file)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        columns = "topic_id, timestamp, data"
        recorder.execute(f"INSERT INTO messages ({columns}) SELECT {columns} FROM messages LIMIT 6")
        recorder.commit()
        status, error, rows = track(bag)
    assert status == 0 and "cut off" in error and len(rows) == 43


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag"])
@pytest.mark.parametrize("content", [b"", b"something else" * 100])
def test_what_is_no_bag(track, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    status, error, _ = track(tmp_path / name)
    assert status == 1 and "is no bag" in error and error.count("\n") == 1


def test_several_topics_are_listed(track, kcf, tmp_path):
    topics = {"/thermal": "mono16", "/front/compressed": "jpeg", "/odd": "yuv999"}
    bag, _ = record(tmp_path, "mcap", topics)
    for options in ([], ["--topic", "/log"]):
        status, error, _ = track(bag, *options)
        assert status == 1 and all(word in error for word in ("--topic", *topics))
    status, error, _ = track(bag, "--topic", "/odd")
    assert status == 1 and "yuv999" in error
    for topic in ("/thermal", "front/compressed"):
        status, _, rows = track(bag, "--topic", topic)
        assert status == 0 and rows["x"] == pytest.approx(60 + 2 * np.arange(40), abs=3)
        assert rows["time"] == pytest.approx(STAMPS / 1e9, abs=1e-4, rel=0)

    (tmp_path / "track.csv").rename(tmp_path / "groundtruth.csv")
    results = tmp_path / "r.json"
    kcf("bench", tmp_path, "robust", "--topic", "/front/compressed", "--json", results)
    assert json.loads(results.read_text())["trackers"]["robust"]["mean"]["auc"] > 0.94


@pytest.mark.parametrize("kind", ["mcap", "db3", "bag"])
def test_a_bag_is_never_in_memory_whole(tmp_path, kind):
    bag, file = record(tmp_path, kind)
    open_source(str(bag))
    tracemalloc.start()
    assert sum(1 for _ in open_source(str(bag)).frames()) == 40
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < file.stat().st_size * 0.6


def test_kcf_camera_plays_a_bag(tmp_path):
    pytest.importorskip("rclpy", reason="ROS is not installed")
    from sensor_msgs.msg import Image
    from std_srvs.srv import Trigger

    from testbed.rig import Rig, wait

    bag, file = record(tmp_path, "mcap", {"/left": "rgb8", "/right": "jpeg"})
    file.write_bytes(file.read_bytes()[:1_000_000])
    with Rig() as rig:
        rig.start("kcf_ros.ros.nodes.camera", source=str(bag)).expect("the parameter topic: /left")
        camera = rig.start("kcf_ros.ros.nodes.camera", source=str(bag), topic="/left", paused=True)
        images = rig.listen(Image, "image")
        rig.call(Trigger, "kcf_camera/play")
        wait(lambda: len(images) > 8)
        camera.expect("cut off")
    assert {bytes(image.data) for image in images} <= {frame.tobytes() for frame in FRAMES[:4]}


def test_an_output_never_replaces_a_part_of_the_bag(kcf, tmp_path):
    bag, file = record(tmp_path, "mcap")
    for output in (file, bag / "metadata.yaml"):
        assert "overwrite an input" in kcf("track", bag, "--roi", "1,1,9,9", "--csv", output)[2]
