"""The nodes as separate processes: their parameters."""

import socket
from pathlib import Path

import pytest
from rcl_interfaces.srv import DescribeParameters

from kcf_ros.parameter_file import PARAMETERS, parameters_text
from kcf_ros.ros.messages import box_of
from testbed.driven import TRACKER, Driven
from testbed.rig import wait
from testbed.stage import Stage, walk

SHIPPED = Path(__file__).parents[2] / "config" / "tracker.yaml"
# Each release's config/tracker.yaml, with every setting uncommented.
RELEASED = sorted(Path(__file__).parents[1].glob("released/*.yaml"))
FOLLOWER, MAVLINK = "kcf_ros.ros.nodes.follow", "kcf_ros.ros.nodes.mavlink"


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


@pytest.mark.parametrize(
    "module, shared, given, line",
    [
        (FOLLOWER, "deadman_buton", {}, "'deadman_buton'. Did you mean 'deadman_button'?"),
        (FOLLOWER, "max_speed_x", {"deadman": 4}, "'deadman'. Did you mean 'deadman_button'?"),
        (MAVLINK, "System_ID", {}, "'System_ID'. Did you mean 'system_id'?"),
    ],
)
def test_a_node_that_moves_a_robot_refuses_a_misspelling(
    rig, tmp_path, module, shared, given, line
):
    path = tmp_path / "robot.yaml"
    path.write_text(f"/**:\n  ros__parameters:\n    {shared}: 4\n")
    process = rig.start(module, "--params-file", str(path), **given)
    assert process.wait(30) == 1
    assert process.own_lines == [f"error: There is no parameter {line}"]


@pytest.mark.parametrize("module", [FOLLOWER, MAVLINK])
def test_a_node_that_moves_a_robot_takes_released_files_and_the_studios(rig, tmp_path, module):
    if module == MAVLINK:
        pytest.importorskip("pymavlink")
    saved, old = tmp_path / "studio.yaml", tmp_path / "0.3.0.yaml"
    saved.write_text(parameters_text({name: each.default for name, each in PARAMETERS.items()}))
    old.write_text("/**/kcf_mavlink:\n  ros__parameters:\n    image_transport: compressed\n")
    files = [part for path in (*RELEASED, saved, old) for part in ("--params-file", str(path))]
    with socket.socket(type=socket.SOCK_DGRAM) as station:
        station.bind(("127.0.0.1", 0))
        link = {"connection": f"udpout:127.0.0.1:{station.getsockname()[1]}"}
        process = rig.start(module, *files, **link if module == MAVLINK else {})
        rig.sync(f"kcf_{module.rpartition('.')[2]}")
    assert RELEASED and "no parameter" not in process.log
