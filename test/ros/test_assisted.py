"""kcf_tracker as a separate process, with the network's files, and with a model that fails."""

import os
import shutil

import pytest
from std_msgs.msg import Header
from vision_msgs.msg import Detection2D

from kcf_ros import Tracker, TrackerConfig
from kcf_ros.network.files import FILES, model_folder
from kcf_ros.ros.messages import box_of, detection_message
from testbed.driven import TRACKER, Driven, header_at
from testbed.models import FAILS_ON_WHITE, write_model
from testbed.rig import wait
from testbed.stage import Stage, walk

BOXES = walk(30)
FRAMES = Stage().frames(BOXES)
needs_model = pytest.mark.skipif(
    "KCF_MODEL_DIR" not in os.environ, reason="KCF_MODEL_DIR is not set"
)


def test_without_its_files_the_node_exits_with_the_cure(rig, tmp_path):
    process = rig.start(TRACKER, preset="assisted", model_dir=str(tmp_path))
    assert process.wait(30) == 1
    (line,) = process.own_lines
    assert line.startswith("error: ") and str(tmp_path) in line and "kcf model download" in line


def test_a_live_change_without_the_files_is_refused_and_the_track_lives(rig, tmp_path):
    node = Driven(rig, model_dir=str(tmp_path))
    assert "kcf model download" in node.set(preset="assisted").reason
    node.begin(FRAMES[0], BOXES[0])
    (tmp_path / FILES[0].name).write_bytes(b"half")
    refusal = node.set(preset="assisted", max_targets=2)
    assert not refusal.successful and "is cut off" in refusal.reason
    assert [node.get(name) for name in ("preset", "network", "max_targets")] == ["robust", False, 1]
    core = Tracker(FRAMES[0], BOXES[0], time=0.0)
    for index, frame in enumerate(FRAMES[1:10], 1):
        (found,), expected = node.step(frame), core.update(frame, 0.04 * index)
        assert found.id == "1" and box_of(found) == pytest.approx(expected.box)


def test_a_model_that_raises_is_reported_and_the_track_lives(rig, tmp_path):
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    node = Driven(rig, reid_model=write_model(tmp_path, nodes=FAILS_ON_WHITE))
    white = [frame // 8 + 224 for frame in FRAMES[:2]]
    node.begin(white[0], BOXES[0])

    def problem():
        for frame in white * 3:
            assert node.step(frame)
        return node.diagnostics().get("reid_model")

    assert "Gather" in wait(problem)
    node.process.expect("Tracking goes on without an enrolment from reid_model")


@needs_model
def test_a_live_change_there_and_back_keeps_the_target(rig):
    node, core = Driven(rig), Tracker(FRAMES[0], BOXES[0])
    node.begin(FRAMES[0], BOXES[0])
    for preset, frames in (("assisted", FRAMES[1:20]), ("robust", FRAMES[20:])):
        assert node.set(preset=preset).successful
        core.reconfigure(TrackerConfig.from_preset(preset))
        for frame in frames:
            (found,) = node.step(frame)
            # The node's network answers from its own thread, and so on another frame.
            assert found.id == "1" and box_of(found).overlap(core.update(frame).box) > 0.9
    assert box_of(found).overlap(BOXES[-1]) > 0.7


@needs_model
def test_targets_share_one_model_and_a_late_one_catches_up(rig, tmp_path):
    for file in FILES:
        shutil.copy(model_folder() / file.name, tmp_path)
    node = Driven(rig, preset="assisted", model_dir=str(tmp_path), max_targets=2)
    # No target can now load a model of its own.
    for file in FILES:
        (tmp_path / file.name).unlink()
    targets = rig.publisher(Detection2D, "kcf_tracker/target")
    node.step(FRAMES[0])
    targets.publish(detection_message(Header(), BOXES[0], "prompt"))
    node.await_state("tracking")
    core = Tracker(FRAMES[0], BOXES[0], TrackerConfig.from_preset("assisted"))
    for frame in FRAMES[1:20]:
        node.step(frame)
        core.update(frame)
    targets.publish(detection_message(header_at(0), BOXES[0], "late"))
    node.process.expect("The primary target is 'late'")
    for frame in FRAMES[20:]:
        prompt, late = node.step(frame)
        expected = core.update(frame).box
        assert min(box_of(each).overlap(expected) for each in (prompt, late)) > 0.9
