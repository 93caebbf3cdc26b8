"""Ground truth and parameter files, as people really save them."""

import dataclasses
import re
import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import TrackerConfig
from kcf_ros.core.config import PRESETS
from kcf_ros.offline.groundtruth import read_groundtruth
from kcf_ros.parameter_file import parameters_text, read_parameters, resolve

ROOT = Path(__file__).parents[2]
ROWS = [[10.5, 20, 30, 40], [np.nan] * 4, [-3, 2e1, 30.25, 41]]
CLEAN = "/**:\n  ros__parameters:\n    preset: kcf\n    regularization: 0.001\n"


@given(
    separator=st.sampled_from([",", ", ", "\t", " ", "   ", ";"]),
    end=st.sampled_from(["\n", "\r\n", "\r", "\n\n", " \n"]),
    start=st.sampled_from(["", "\ufeff", "x,y,w,h\n", "Run 3, front camera\n", "# boxes\n\n"]),
    absent=st.sampled_from(["nan", "NaN", "0"]),
)
def test_ground_truth_however_it_is_saved(tmp_path, separator, end, start, absent):
    text = end.join(separator.join(map(str, row)) for row in ROWS).replace("nan", absent)
    path = tmp_path / "groundtruth.txt"
    path.write_bytes((start + text).encode())
    np.testing.assert_array_equal(read_groundtruth(path), ROWS)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no box for the first frame"),
        ("1,2,3,4\n1,2,3\n", "line 2: a row is"),
        ("1,2,3,4\n1,two,3,4\n", "line 2: 'two' is not a number"),
        ("x1,y1,x2,y2\n1,2,30,40\n", "the columns must be"),
    ],
)
def test_bad_ground_truth_names_the_file_and_the_cause(tmp_path, text, cause):
    path = tmp_path / "groundtruth.txt"
    path.write_text(text)
    with pytest.raises(ValueError, match=f"{re.escape(str(path))}.*{cause}"):
        read_groundtruth(path)


@pytest.mark.parametrize(
    "data",
    [
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.001", "1e-3").replace("kcf", "'KCF'  # mine").encode(),
        CLEAN.replace("/**:", "---\nrobot/kcf_tracker:").encode(),
        (
            CLEAN + "    use_sim_time: true\nusb_cam:\n  ros__parameters:\n    framerate: 30\n"
        ).encode(),
    ],
)
def test_parameters_however_they_are_saved(tmp_path, data):
    (tmp_path / "p.yaml").write_bytes(data)
    assert read_parameters(tmp_path / "p.yaml") == {"preset": "kcf", "regularization": 0.001}


@pytest.mark.parametrize(
    "text, cause",
    [
        (CLEAN + "    kernal: linear\n", "Did you mean 'kernel'"),
        (CLEAN + "    preset: dcf\n", "set twice"),
        (CLEAN + "    update_rate: 0,05\n", "update_rate must be a number"),
        (CLEAN.replace("ros__", "ros_"), "ros__parameters"),
        (CLEAN.replace("    ", "\t"), "line 3"),
        ("", "ros__parameters"),
    ],
)
def test_bad_parameters_name_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(ValueError, match=f"p.yaml: .*{cause}"):
        read_parameters(tmp_path / "p.yaml")


@pytest.mark.parametrize("preset", PRESETS)
def test_saved_settings_come_back_the_same(tmp_path, preset):
    config = TrackerConfig.from_preset(preset, update_rate=1e-5)
    (tmp_path / "p.yaml").write_text(
        parameters_text({"preset": preset, **dataclasses.asdict(config)})
    )
    assert read_parameters(tmp_path / "p.yaml") == {"preset": preset, "update_rate": 1e-5}


def test_the_shipped_files_comments_are_the_defaults(tmp_path):
    text = (ROOT / "config/tracker.yaml").read_text()
    (tmp_path / "p.yaml").write_text(re.sub(r"# ([a-z_]+: )", r"\1", text))
    values = read_parameters(tmp_path / "p.yaml")
    assert len(values) > 20 and resolve(values) == resolve({})


def test_the_reference_is_up_to_date():
    for path, write in runpy.run_path(str(ROOT / "tools/reference.py"))["FILES"].items():
        assert path.read_text() == write(), "run `make reference`"
