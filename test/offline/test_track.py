"""`kcf track`."""

import csv
import itertools
import re
import signal
import struct
import subprocess
import sys
import time
import zlib

import cv2
import pytest

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.config import PRESETS, SETTINGS
from kcf_ros.extras import has_pyav
from kcf_ros.offline.sources import open_source
from kcf_ros.offline.sources.folder import IMAGE_SUFFIXES
from kcf_ros.offline.sources.source import files_in
from testbed.stage import Stage, is_outlined, walk

ROI = "60,70,48,40"


def rows_of(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def box_in(row):
    return Box(*(float(row[name]) for name in Box._fields))


def test_a_row_and_a_picture_for_each_frame(kcf, clip, tmp_path):
    source = (clip / "video.avi").rename(tmp_path / "мой %d клип.AVI")
    table, video = tmp_path / "結果 1.CSV", tmp_path / "out put.MP4"
    status, said, _ = kcf("track", source, "--roi", ROI, "--csv", table, "--video", video)
    assert status == 0 and said.startswith("Tracked 60 frames") and said.count("\n") == 1
    assert table.read_text().startswith(
        "frame,time,x,y,width,height,score,visible,state,id,angle\n"
        "0,0.0000,60.000,70.000,48.000,40.000,1.000,1,tracking,1,0.000\n"
    )
    rows = rows_of(table)
    assert float(rows[50]["time"]) == 2
    assert min(box_in(row).overlap(box) for row, box in zip(rows, walk(60), strict=True)) > 0.8
    pictures = list(open_source(str(video)).frames())
    assert len(pictures) == 60 and is_outlined(pictures[59], walk(60)[59])
    assert not is_outlined(pictures[59], walk(60)[0])


def test_a_point_finds_the_box(kcf, clip, tmp_path):
    kcf("track", clip / "video.avi", "--point", "86, 92", "--csv", tmp_path / "t.csv")
    first = next(open_source(str(clip / "video.avi")).frames())
    assert box_in(rows_of(tmp_path / "t.csv")[0]) == pytest.approx(
        Box.at_point(first, 86, 92), abs=1e-3
    )
    for point, cause in (("86", "must be x,y"), ("900,92", "frame")):
        status, _, error = kcf("track", clip / "video.avi", "--point", point)
        assert status == 1 and cause in error


def test_images_in_natural_order_and_an_option_over_the_file(kcf, tmp_path):
    frames = Stage().frames(walk(12))
    for number, frame in enumerate(frames, 1):
        cv2.imwrite(str(tmp_path / f"f{number}.PNG"), frame)
    file, table = tmp_path / "p.yaml", tmp_path / "t.csv"
    file.write_text("/**:\n  ros__parameters:\n    preset: csk\n    kernel: linear\n")
    kcf("track", tmp_path, "--roi", ROI, "--params", file, "--kernel", "Polynomial", "--csv", table)
    core = Tracker(frames[0], walk(1)[0], TrackerConfig.from_preset("csk", kernel="polynomial"))
    for row, frame in zip(rows_of(table)[1:], frames[1:], strict=True):
        assert box_in(row) == pytest.approx(core.update(frame).box, abs=1e-3)


@pytest.mark.parametrize("preset", PRESETS)
def test_every_setting_can_be_typed(kcf, monkeypatch, preset):
    def prepare(config):
        taken.append(config)
        raise ValueError("enough")

    taken, config = [], TrackerConfig.from_preset(preset)
    monkeypatch.setattr("kcf_ros.cli.prepare", prepare)
    options = [
        f"--{name.replace('_', '-')}={str(getattr(config, name)).upper()}" for name in SETTINGS
    ]
    kcf("track", "scene", "--roi", ROI, "--preset", "mosse", *options)
    assert taken == [config]


@pytest.mark.parametrize(
    "keep, roi, cause",
    [
        (None, ROI, "no such file"),
        (0, ROI, "empty"),
        (0.0001, ROI, "no video"),
        (1, "60,70,48", "x,y,width,height"),
        (1, "600,70,48,40", "outside"),
    ],
)
def test_a_failed_run_says_why_and_destroys_nothing(kcf, clip, tmp_path, keep, roi, cause):
    source, data = tmp_path / "in.avi", (clip / "video.avi").read_bytes()
    if keep is not None:
        source.write_bytes(data[: int(len(data) * keep)])
    outputs = tmp_path / "old.csv", tmp_path / "old.mp4"
    for output in outputs:
        output.write_text("precious")
    status, _, error = kcf(
        "track", source, "--roi", roi, "--csv", outputs[0], "--video", outputs[1]
    )
    assert status == 1 and cause in error and error.count("\n") == 1
    assert [output.read_text() for output in outputs] == ["precious"] * 2
    assert not list(tmp_path.glob(".*"))


def test_an_output_never_overwrites_its_input(kcf, clip, tmp_path, monkeypatch):
    source, link = clip / "video.avi", tmp_path / "link.avi"
    before = source.read_bytes()
    link.symlink_to(source)
    for output in (source, link):
        assert "overwrite an input" in kcf("track", source, "--roi", ROI, "--video", output)[2]
    monkeypatch.setenv("HOME", str(clip))
    assert "overwrite an input" in kcf("track", "~/video.avi", "--roi", ROI, "--video", source)[2]
    assert "cannot be written" in kcf("track", source, "--roi", ROI, "--csv", tmp_path / "a/b")[2]
    assert source.read_bytes() == before


def test_ctrl_c_keeps_what_was_tracked(tmp_path):
    process = start_tracking(tmp_path, "--csv", "t.csv", "--video", "t.avi")
    while process.poll() is None and not (tmp_path / "t.avi").exists():
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 130
    frames = list(open_source(str(tmp_path / "t.avi")).frames())
    assert 0 < len(frames) == len(rows_of(tmp_path / "t.csv")) < 420


def test_the_studio_without_a_display_says_so(kcf, monkeypatch):
    monkeypatch.delenv("DISPLAY", raising=False)
    status, _, error = kcf("studio")
    assert status == 1 and error.startswith("error: the studio needs")


@pytest.mark.parametrize(
    "names",
    [
        ["17.0", "17.05", "17.1", "17.15", "17.2", "100.0"],
        ["17.0", "17.50000000", "17.100000000", "18.0"],
        ["2024.01.09_9", "2024.01.09_10", "2024.01.10_1", "2024.10.01_1"],
    ],
)
def test_images_named_by_their_times_are_in_order(tmp_path, names):
    for name in names:
        (tmp_path / f"{name}.png").touch()
    assert [path.stem for path in files_in(tmp_path, {".png"})] == names


def start_tracking(folder, *options, largest_file=-1):
    """In a process of its own. Past `largest_file` bytes, writes fail as on a full disk."""
    code = f"import resource as r; r.setrlimit(r.RLIMIT_FSIZE, [{largest_file}] * 2)\n"
    code += "from kcf_ros.cli import main; exit(main())"
    command = [sys.executable, "-Bc", code, "track", "scene", "--roi", "66,206,67,67", *options]
    return subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)


def numbers_of_whole_rows(path):
    rows = rows_of(path)
    assert all(row["visible"] in ("0", "1") for row in rows) and path.read_text().endswith("\n")
    return [int(row["frame"]) for row in rows]


def test_a_killed_run_keeps_its_rows_and_its_video(tmp_path):
    table = tmp_path / "t.csv"
    process = start_tracking(tmp_path, "--csv", "t.csv", "--video", "t.mp4")
    while process.poll() is None and not (table.exists() and len(rows_of(table)) > 150):
        time.sleep(0.01)
    process.kill()
    assert process.wait() == -signal.SIGKILL and not list(tmp_path.glob(".*"))
    numbers = numbers_of_whole_rows(table)
    assert numbers == list(range(len(numbers))) and len(numbers) > 150
    if has_pyav():
        assert len(list(itertools.islice(open_source(str(tmp_path / "t.mp4")).read(), 60))) == 60


@pytest.mark.parametrize("limit, video", [(3000, []), (40_000, ["--video", "t.mkv"])])
def test_a_full_disk_keeps_the_rows_that_fit(tmp_path, limit, video):
    process = start_tracking(tmp_path, "--csv", "t.csv", *video, largest_file=limit)
    error = process.communicate()[1]
    assert process.returncode == 1 and "cannot be written" in error.splitlines()[-1]
    numbers = numbers_of_whole_rows(tmp_path / "t.csv")
    assert numbers == list(range(len(numbers))) and len(numbers) > 10
    if not video:
        text = (tmp_path / "t.csv").read_text()
        assert limit - len(text) <= len(text.splitlines()[-1]) + 1


def test_a_disk_with_no_room_for_a_row_destroys_nothing(tmp_path):
    (tmp_path / "t.csv").write_text("precious")
    assert start_tracking(tmp_path, "--csv", "t.csv", largest_file=50).wait() == 1
    assert [path.read_text() for path in tmp_path.iterdir()] == ["precious"]


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".bmp", ".pgm"])
@pytest.mark.parametrize("side", [7000, 20000])
def test_a_huge_image_is_refused_by_its_header(track, tmp_path, suffix, side):
    data = bytearray(cv2.imencode(suffix, Stage().frame(walk(1)[0])[:, :, 0])[1])
    if suffix == ".png":
        struct.pack_into(">II", data, 16, side, side)
        struct.pack_into(">I", data, 29, zlib.crc32(data[12:29]))
    elif suffix == ".jpg":
        struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, side, side)
    elif suffix == ".bmp":
        struct.pack_into("<II", data, 18, side, side)
    (tmp_path / f"1{suffix}").write_bytes(data.replace(b"320 240", b"%d %d" % (side, side), 1))
    status, error, _ = track(tmp_path)
    named = f"{side} x {side}"
    if (suffix, side) == (".jpg", 20000):
        # Newer Pillow itself refuses this one, before its size can be read.
        named = f"({named}|the image)"
    assert status == 1 and re.search(f"1{suffix}: {named} is over the limit of 36,000,000", error)


@pytest.mark.parametrize("suffix", sorted(IMAGE_SUFFIXES))
def test_images_of_every_format_and_of_a_size_that_changes(track, tmp_path, suffix):
    for number, frame in enumerate(Stage().frames(walk(12))):
        pixels = cv2.resize(frame, None, fx=1 + number // 6, fy=1 + number // 6)
        cv2.imwrite(f"{tmp_path}/{number}{suffix}", pixels[:, :, 1] if suffix == ".pgm" else pixels)
    status, error, rows = track(tmp_path)
    assert (status, error) == (0, "") and rows["x"] == pytest.approx(range(60, 84, 2), abs=3)


def test_a_files_name_cannot_forge_a_line(track, tmp_path):
    (tmp_path / "a\nTracked\x1b[2J.png").touch()
    error = track(tmp_path)[1]
    assert error.count("\n") == 1 and r"a\nTracked\x1b[2J.png" in error
