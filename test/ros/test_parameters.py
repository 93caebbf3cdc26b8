"""kcf_tracker as a separate process: its parameters."""

from pathlib import Path

import pytest
from rcl_interfaces.srv import DescribeParameters

from kcf_ros.parameter_file import PARAMETERS, parameters_text
from kcf_ros.ros.messages import box_of
from testbed.driven import TRACKER, Driven
from testbed.rig import wait
from testbed.stage import Stage, walk

SHIPPED = Path(__file__).parents[2] / "config" / "tracker.yaml"


def test_changes_are_live_and_all_or_nothing(rig):
    boxes = walk(10)
    frames = Stage().frames(boxes)
    node = Driven(rig, "--params-file", str(SHIPPED))
    node.begin(frames[0], boxes[0])
    refusal = node.set(kernel="polynomial", update_rate=1.5)
    assert not refusal.successful and "1.0" in refusal.reason and "range" in refusal.reason
    assert "negative" in node.set(kernel="chi2").reason
    assert node.get("kernel") == PARAMETERS["kernel"].default

    assert node.set(preset="csk", max_rate_hz=0, regularization="1e-3").successful
    wait(lambda: node.get("features") == "gray")
    assert node.get("regularization") == 1e-3
    (found,) = [node.step(frame) for frame in frames[1:]][-1]
    assert found.id == "1" and box_of(found).overlap(boxes[-1]) > 0.8


def test_a_file_applies_in_a_namespace_and_a_misspelling_is_named(rig, tmp_path):
    path = tmp_path / "mine.yaml"
    extra = "    regularization: 1e-4\n    max_rate_hz: 50\n    kernal: linear\n"
    path.write_text(parameters_text({"preset": "kcf", "update_rate": 0.05}) + extra)
    node = Driven(rig, "--params-file", str(path))
    names = ("kernel", "update_rate", "regularization", "max_rate_hz")
    assert [node.get(name) for name in names] == ["gaussian", 0.05, 1e-4, 50.0]
    assert "no parameter 'kernal'. Did you mean 'kernel'?" in node.process.log

    service = "kcf_tracker/describe_parameters"
    (described,) = rig.call(DescribeParameters, service, names=["update_rate"]).descriptors
    assert described.description and described.floating_point_range[0].to_value == 1


@pytest.mark.parametrize("section", ["{}/kcf_tracker", "/**/kcf_tracker"])
def test_another_nodes_parameter_in_this_ones_section_is_named(rig, tmp_path, section):
    path = tmp_path / "robot.yaml"
    shared = "/**:\n  ros__parameters:\n    distance: 2.0\n    max_speed: 1.0\n"
    own = ":\n  ros__parameters:\n    max_speed: 0.3\n"
    path.write_text(shared + section.format(rig.namespace) + own)
    log = Driven(rig, "--params-file", str(path), max_rate=0.5).process.log
    assert "'max_speed' is a parameter of kcf_follow" in log and "under 'kcf_follow:'" in log
    assert "'max_rate'" in log and "distance" not in log


def test_a_bad_value_at_the_start_is_one_clear_line(rig):
    process = rig.start(TRACKER, update_rate=7)
    assert process.wait(30) == 1
    assert process.own_lines == ["error: update_rate must be a number from 0 to 1, not 7"]
