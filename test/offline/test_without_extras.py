"""A robot has neither PyAV nor the other libraries that only pip installs."""

import shlex
import subprocess
import sys

import cv2
import numpy as np
import pytest

from kcf_ros.offline.sources import open_source
from testbed.stage import Stage, walk


def kcf_without(library, *arguments):
    code = (
        f"import sys; sys.modules[{library!r}] = None; from kcf_ros.cli import main; exit(main())"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd="/")


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".webm"])
def test_video_is_read_and_written_without_pyav(clip, tmp_path, suffix):
    table, video = tmp_path / "t.csv", tmp_path / f"out %d{suffix}"
    options = "--roi", "60,70,48,40", "--csv", table, "--video", video
    assert kcf_without("av", "track", clip / "video.avi", *options).returncode == 0
    rows = np.genfromtxt(table, delimiter=",", names=True)
    assert rows["x"] == pytest.approx(60 + 2 * np.arange(60), abs=3)
    assert rows["time"] == pytest.approx(np.arange(60) / 25)
    written = list(open_source(str(video)).frames())
    assert len(written) == 60
    assert np.median(cv2.absdiff(written[59], Stage().frames(walk(60))[59])) < 6


def test_a_seek_without_pyav(clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    source = open_source(str(clip / "video.avi"))
    assert source.count == 60 and source.rate == 25
    assert np.array_equal(next(source.frames(23)), list(source.frames())[23])


@pytest.mark.parametrize(
    "library, command, package",
    [
        ("cv2", "track scene --roi 66,206,67,67", "opencv-python-headless"),
        ("rosbags", "track {}/a.mcap --roi 1,1,9,9", "rosbags>=0.11.7"),
        ("mcap", "track {}/a.mcap --roi 1,1,9,9", "mcap>=1.2"),
        ("matplotlib", "bench {0} --plot {0}/p.png", "matplotlib"),
    ],
)
def test_a_missing_library_is_one_line_with_a_safe_command(tmp_path, library, command, package):
    (tmp_path / "a.mcap").write_text("anything")
    ran = kcf_without(library, *(word.format(tmp_path) for word in command.split()))
    assert ran.returncode == 1 and ran.stderr.count("\n") == 1
    words = shlex.split(ran.stderr.partition("Run: ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"] and package in words
    assert f"numpy=={np.__version__.rpartition('.')[0]}.*" in words
