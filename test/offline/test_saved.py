"""`kcf track` with a saved target or a photo."""

import cv2
import numpy as np
import pytest

from kcf_ros import Box
from testbed.stage import texture, walk


@pytest.mark.parametrize("name", ["a.kcf", "a.png"])
def test_the_target_of_one_run_or_of_a_photo_is_found_in_the_next(kcf, track, clip, name):
    video, table = clip / "video.avi", clip / "again.csv"
    cv2.imwrite(str(clip / "a.png"), cv2.resize(texture(), (480, 400)))
    assert track(video, "--save-target", clip / "a.kcf")[0] == 0
    assert kcf("track", video, "--target", clip / name, "--csv", table)[0] == 0
    rows = np.genfromtxt(table, delimiter=",", names=True, dtype=None, encoding="utf-8")
    assert (rows["state"][0], rows["state"][-1]) == ("searching", "tracking")
    assert Box(*rows[["x", "y", "width", "height"]][-1]).overlap(walk(60)[-1]) > 0.5


def test_a_target_that_is_not_there_is_said_to_be_so(kcf, clip):
    cv2.imwrite(str(clip / "a.png"), np.kron(np.eye(2), np.full((40, 20), 255)).astype(np.uint8))
    status, _, errors = kcf("track", clip / "video.avi", "--target", clip / "a.png")
    assert (status, errors) == (0, "warning: the target was never found\n")


@pytest.mark.parametrize("place, cause", [("no/a.kcf", "No such"), ("a.png", "end in .kcf")])
def test_a_bad_place_to_save_is_refused_before_the_run(track, clip, place, cause):
    status, errors, rows = track(clip / "video.avi", "--save-target", clip / place)
    assert status == 1 and cause in errors and rows is None


def test_a_box_outranks_the_target_of_a_parameter_file_but_not_the_option(track, clip, capsys):
    (clip / "a.yaml").write_text("/**: {ros__parameters: {target: missing.kcf}}")
    assert track(clip / "video.avi", "--params", clip / "a.yaml")[0] == 0
    with pytest.raises(SystemExit):
        track(clip / "video.avi", "--target", "missing.kcf")
    assert "not allowed with --roi" in capsys.readouterr().err
