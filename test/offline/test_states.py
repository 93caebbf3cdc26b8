"""`kcf track` takes the node's settings, and reports its states."""

import itertools

import cv2
import numpy as np
import pytest

from kcf_ros import Box
from kcf_ros.cli import main
from kcf_ros.offline.groundtruth import read_groundtruth
from kcf_ros.offline.sequences import find_sequences
from kcf_ros.offline.sources import open_source
from kcf_ros.parameter_file import PARAMETERS
from testbed.stage import Stage, walk

BOX = Box(60, 70, 48, 40)


def images(folder, frames):
    for number, frame in enumerate(frames):
        cv2.imwrite(str(folder / f"{number}.bmp"), frame)
    return folder


def spells(rows):
    return [state for state, _ in itertools.groupby(rows["state"])]


@pytest.fixture
def hidden_for_a_second(tmp_path):
    seen, hidden = Stage().frame(BOX), Stage().frame()
    return images(tmp_path, [seen] * 10 + [hidden] * 30 + [seen] * 10)


def test_a_target_is_lost_after_the_sources_own_seconds(track, tmp_path, hidden_for_a_second):
    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters:\n    lost_timeout: 0.55\n")
    status, error, rows = track(hidden_for_a_second, "--params", tmp_path / "p.yaml")
    # It is last seen on frame 9, and 0.55 s are 16.5 frames.
    assert rows["state"].tolist() == ["tracking"] * 10 + ["searching"] * 16 + ["lost"] * 24
    assert rows["visible"].tolist() == [1] * 10 + [0] * 40 and set(rows["id"]) == {1}
    assert status == 0 and error.count("\n") == 1 and "frame 26" in error
    truth = read_groundtruth(tmp_path / "track.csv")
    assert truth[0].tolist() == list(BOX) and np.isnan(truth[10:]).all()

    cure = error[error.index("--") :].split(",")[0].split()
    status, error, rows = track(hidden_for_a_second, "--params", tmp_path / "p.yaml", *cure)
    assert (status, error, spells(rows)) == (0, "", ["tracking", "searching", "tracking"])


def test_a_still_picture_is_no_stalled_camera(track, tmp_path):
    _, error, rows = track(images(tmp_path, [Stage().frame(BOX)] * 45))
    assert not error and rows["visible"].all() and spells(rows) == ["tracking"]


def test_a_frame_that_the_node_would_skip_has_no_answer(track, tmp_path):
    rows = track(images(tmp_path, Stage().frames(walk(30))), "--max-rate-hz", "10")[2]
    seen = rows[rows["visible"] == 1]
    assert len(rows) == 30 and len(seen) == pytest.approx(10, abs=1)
    assert seen["x"] == pytest.approx(60 + 2 * seen["frame"], abs=2)


def test_a_point_is_the_nodes_click(kcf, clip, tmp_path):
    options = "--point", "84,90", "--click-size", "30", "--csv", tmp_path / "t.csv"
    assert kcf("track", clip / "video.avi", *options)[0] == 0
    assert read_groundtruth(tmp_path / "t.csv")[0].tolist() == [69, 75, 30, 30]


def test_what_follows_a_change_of_size_is_in_the_first_frames_pixels(track, tmp_path):
    frames = Stage().frames(walk(12))
    images(tmp_path, frames[:6] + [cv2.resize(each, (640, 480)) for each in frames[6:]])
    rows = track(tmp_path, "--video", tmp_path / "out.avi")[2]
    assert rows["visible"].all() and rows["width"] == pytest.approx([48] * 12, abs=3)
    written = list(open_source(str(tmp_path / "out.avi")).frames())
    assert [each.shape for each in written] == [(240, 320, 3)] * 12

    (tmp_path / "out.avi").unlink()
    (tmp_path / "track.csv").rename(tmp_path / "groundtruth.csv")
    assert {each.shape for each in find_sequences(tmp_path)[0].frames()} == {(240, 320, 3)}


def test_the_options_come_from_the_declarations(capsys):
    with pytest.raises(SystemExit):
        main(["track", "--help"])
    said = capsys.readouterr().out
    offered = {name for name in PARAMETERS if f"--{name.replace('_', '-')} VALUE" in said}
    assert {"preset", "kernel", "lost_timeout", "max_targets", "detector_fit"} <= offered
    assert not {"reliability", "target_frame", "depth_unit"} & offered


def test_a_run_needs_something_to_start_from(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["track", "scene"])
    assert "--roi --point --target --detections" in capsys.readouterr().err
