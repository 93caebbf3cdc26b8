"""Parameter files, as people really save them."""

import dataclasses
import re
import runpy
from pathlib import Path

import pytest

from kcf_ros import TrackerConfig
from kcf_ros.core.config import PRESETS
from kcf_ros.parameter_file import parameters_text, read_parameters, resolve

ROOT = Path(__file__).parents[2]
CLEAN = "/**:\n  ros__parameters:\n    preset: kcf\n    regularization: 0.001\n"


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
        (CLEAN.replace("preset: ", "preset:\xa0"), "no-break space"),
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
