"""Bags as sources."""

import contextlib
import itertools
import json
import shutil
import sqlite3
import tempfile
import tracemalloc

import cv2
import numpy as np
import pytest

pytest.importorskip("rosbags", reason="the extra `bags` is not installed")
pytest.importorskip("mcap", reason="the extra `bags` is not installed")

import zstandard
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from kcf_ros.offline.sources import open_source
from testbed.stage import Stage, noisy, walk

FRAMES = Stage().frames(walk(40))
STAMPS = 1_700_000_000 * 10**9 + np.cumsum([0] + [50_000_000] * 30 + [90_000_000] * 9)
KINDS = ["mcap", "mcap storage", "db3", "db3 message", "bag", "bag lz4"]


def record(folder, kind, topics=None, frames=FRAMES, tail=b"", stamp=None):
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
        for taken, frame in zip(STAMPS.tolist(), frames, strict=True):
            time = store.types["builtin_interfaces/msg/Time"](
                *divmod(taken if stamp is None else stamp, 10**9)
            )
            header = store.types["std_msgs/msg/Header"](*[0] * is_ros1, time, "camera")
            for topic, encoding in ({"/log": "", **(topics or {"/image": "rgb8"})}).items():
                name, *fields = fields_of(header, frame, encoding)
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, name, typestore=store)
                data = serialize(store.types[name](*fields), name)
                writer.write(connections[topic], taken + 7 * 10**9, bytes(data) + tail)
    return path, path if is_ros1 else next(path.glob(f"*.{storage.lower()}*"))


def fields_of(header, frame, encoding):
    if not encoding:
        return "std_msgs/msg/String", "text"
    data = cv2.imencode(".jpg", frame)[1].ravel()
    if encoding == "mjpg":
        return "sensor_msgs/msg/Image", header, 240, 320, encoding, 0, 0, data
    if encoding == "jpeg":
        return "sensor_msgs/msg/CompressedImage", header, encoding, data
    if encoding == "h264" or "compressedDepth" in encoding:
        return "sensor_msgs/msg/CompressedImage", header, encoding, np.insert(data, 0, [0] * 12)
    pixels = frame[:, :, ::-1] if encoding == "rgb8" else 7500 + frame[:, :, 1].astype("<u2")
    data = np.frombuffer(pixels.tobytes(), np.uint8)
    return "sensor_msgs/msg/Image", header, 240, 320, encoding, 0, len(data) // 240, data


@pytest.mark.parametrize("kind", [*KINDS, "db3 file"])
def test_every_frame_with_its_stamp(tmp_path, kind):
    folder = tmp_path / "my #1 bags?" if kind == "mcap" else tmp_path
    folder.mkdir(exist_ok=True)
    for path in record(folder, kind):
        source = open_source(str(path))
        numbers, seconds, pixels, _ = zip(*source.read(), strict=True)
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

    assert len(np.unique(next(open_source(str(bag), "/thermal").frames()))) > 100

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


@pytest.mark.parametrize("kind", ["mcap", "db3", "bag"])
@pytest.mark.parametrize("encoding, tail", [("rgb8", bytes(4)), ("mjpg", b"more fields" * 3)])
def test_a_camera_makers_own_images(track, tmp_path, kind, encoding, tail):
    status, error, rows = track(record(tmp_path, kind, {"/image": encoding}, tail=tail)[0])
    assert (status, error) == (0, "") and rows["x"] == pytest.approx(range(60, 140, 2), abs=3)


@pytest.mark.parametrize("kind", ["mcap", "db3", "bag"])
@pytest.mark.parametrize("stamp", [0, 5 * 10**9])
def test_stamps_that_stand_still_give_way_to_the_bags_times(tmp_path, kind, stamp):
    source = open_source(str(record(tmp_path, kind, stamp=stamp)[0]))
    assert source.rate == pytest.approx(20, abs=0.01)
    seconds = [frame.seconds for frame in source.read()]
    assert seconds == pytest.approx(STAMPS / 1e9 + 7, abs=1e-5, rel=0)


@pytest.mark.parametrize("encoding", ["h264", "16UC1; compressedDepth png"])
def test_another_compression_is_refused_by_name(track, tmp_path, encoding):
    status, error, _ = track(record(tmp_path, "mcap", {"/front": encoding})[0])
    assert status == 1 and encoding in error and "/front" in error


@pytest.mark.parametrize("options", [[], ["--topic", "/video"]])
def test_a_video_topic_is_refused_by_name(track, tmp_path, options):
    _, file = record(tmp_path, "db3", {"/video": "jpeg"})
    with contextlib.closing(sqlite3.connect(file)) as base, base:
        base.execute("UPDATE topics SET type = 'foxglove_msgs/msg/CompressedVideo' WHERE id = 2")
    status, error, _ = track(file, *options)
    assert status == 1 and "/video is foxglove_msgs/msg/CompressedVideo" in error


ALIASES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(30)
)


@pytest.mark.parametrize(
    "old, new",
    [
        ("offered_qos_profiles: []", 'offered_qos_profiles: "- history: 3"'),
        ("rosbag2_bagfile_information:", ALIASES + "rosbag2_bagfile_information:"),
        ("version: 9", "version: 10"),
    ],
    ids=["qos", "aliases", "version"],
)
def test_metadata_only_names_the_files(track, tmp_path, old, new):
    bag, file = record(tmp_path, "db3")
    text = (bag / "metadata.yaml").read_text()
    assert old in text
    (bag / "metadata.yaml").write_text(text.replace(old, new))
    shutil.copy(file, bag / "stray.db3")
    status, error, rows = track(bag)
    assert (status, error, len(rows)) == (0, "", 40)


@pytest.mark.parametrize("kind, copy", [("db3 file", "run.db3"), ("bag", "run.orig.bag")])
def test_a_part_that_lies_there_twice_is_read_once(track, tmp_path, kind, copy):
    _, file = record(tmp_path, kind)
    (file.parent / "metadata.yaml").unlink(missing_ok=True)
    with zstandard.open(file) if "file" in kind else file.open("rb") as content:
        (file.parent / copy).write_bytes(content.read())
    assert len(track(file.parent)[2]) == 40


def test_a_compressed_folder_is_unpacked_once(tmp_path, monkeypatch):
    bag, file = record(tmp_path, "db3 file")
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    source = open_source(str(bag))
    file.unlink()
    assert len(list(source.read())) == 40 and np.array_equal(next(source.frames(30)), FRAMES[30])
    assert len(list((tmp_path / "scratch").iterdir())) == 1
    del source
    assert not list((tmp_path / "scratch").iterdir())
