"""kcf_tracker as a separate process, with saved targets and a re-identification model."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from std_msgs.msg import String

from kcf_ros.ros.messages import accepted_values, box_of
from testbed.cast import PLACES, frame_with
from testbed.driven import TRACKER, Driven
from testbed.models import BANDS, write_model
from testbed.rig import Rig, wait
from testbed.stage import Stage, texture, walk


def asker(rig, topic, outcomes_topic):
    """Sends a name, and returns its outcome's values or its refusal."""
    outcomes = rig.listen(DiagnosticArray, f"kcf_tracker/{outcomes_topic}")
    publisher = rig.publisher(String, f"kcf_tracker/{topic}")

    def ask(name, meanwhile=lambda: None):
        known = len(outcomes)
        publisher.publish(String(data=name))

        def own():
            meanwhile()
            return [each for each in outcomes[known:] if each.header.frame_id == name]

        (outcome,) = wait(own)
        is_accepted = outcome.status[0].level == DiagnosticStatus.OK
        return accepted_values(outcome) if is_accepted else outcome.status[0].message

    return ask


def find(node, id):
    """It is searched for while it is away, and then found."""
    assert not any(node.step(frame_with("")) for _ in range(5))
    node.await_state("searching")
    (found,) = wait(lambda: node.step(frame_with("c")))
    assert found.id == id and box_of(found).overlap(PLACES["c"]) > 0.5


def test_a_saved_target_is_known_after_a_restart(rig, tmp_path):
    folder = tmp_path / "targets"
    node = Driven(rig, target_dir=str(folder))
    save, load = asker(rig, "save", "saved"), asker(rig, "load", "choice")
    assert "no primary target" in save("owner")
    node.begin(frame_with("c"), PLACES["c"])
    assert "is no name" in save("../owner") and not os.listdir(tmp_path)
    assert save("owner") == {"path": str(folder / "owner.kcf")}

    (folder / "cut.kcf").write_bytes((folder / "owner.kcf").read_bytes()[:999])
    for name, cause in ("cut", "cut off"), ("nobody", "No such file"), ("/owner", "is no name"):
        assert cause in load(name)
    assert "No such file" in node.set(target="nobody.kcf", max_targets=2).reason
    assert node.get("max_targets") == 1
    assert [each.id for each in node.step(frame_with("c"))] == ["1"]

    assert load("owner", lambda: node.step(frame_with("")))["id"] == "owner"
    find(node, "owner")
    node.process.terminate()
    assert node.process.wait(30) == 0

    with Rig() as restarted:
        find(Driven(restarted, target=str(folder / "owner.kcf")), "owner")


def test_a_photo_is_taken_once_when_it_is_set(rig, tmp_path):
    cv2.imwrite(str(tmp_path / "toy.jpg"), cv2.resize(texture(ord("c")), (600, 500)))
    node = Driven(rig)
    node.begin(frame_with("a"), PLACES["a"])
    assert "needs trust" in node.set(target=str(tmp_path / "toy.jpg"), preset="kcf").reason
    assert node.set(target=str(tmp_path / "toy.jpg")).successful
    find(node, "toy")
    node.choose(PLACES["c"])
    assert node.set(min_score=0.6).successful
    assert [each.id for each in node.step(frame_with("c"))] == ["2"]


@pytest.mark.parametrize("name", ["target", "reid_model"])
def test_with_a_bad_file_the_node_exits_with_the_cause(rig, name):
    process = rig.start(TRACKER, **{name: __file__})
    assert process.wait(30) == 1
    (line,) = process.own_lines
    assert line.startswith("error: ") and f"{__file__}: it is no " in line


def start_slow(rig, folder, turns):
    """Its model counts to so many for a red box, and so is quick for the trial at the start."""
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    counting = f"""
        first = Constant <value = int64 {{1}}> ()  one = Constant <value = float {{1}}> ()
        red = Gather <axis = 1> (y, first)  reddest = ReduceMax <keepdims = 0> (red)
        is_red = Greater (reddest, one)  turns = Constant <value = int64 {{{turns}}}> ()
        z = Loop (turns, is_red, y) <body = turn (int64 i, bool go, float[N, 12] a)
            => (bool on, float[N, 12] b) {{ on = Identity (go)  b = Neg (a) }}>"""
    model = write_model(folder, outputs="float[N, 12] z", nodes=BANDS + counting)
    stage, boxes = Stage(), walk(30)
    stage.target = stage.target // 4 + np.array((0, 0, 190), np.uint8)
    node = Driven(rig, reid_model=model)
    node.begin(stage.frame(boxes[0]), boxes[0])
    return node, [(stage.frame(box), box) for box in boxes[1:]]


def busy_threads(pid):
    """Those beside the first that have worked for a second."""
    others = [path for path in Path(f"/proc/{pid}/task").iterdir() if path.name != str(pid)]
    stats = [(path / "stat").read_text().rpartition(")")[2].split() for path in others]
    return sum(int(fields[11]) > os.sysconf("SC_CLK_TCK") for fields in stats)


def test_frames_are_answered_while_a_model_never_returns(rig, tmp_path):
    node, steps = start_slow(rig, tmp_path, 10**15)
    try:
        wait(lambda: busy_threads(node.process.pid))
        for frame, box in steps:
            (found,) = node.step(frame)
            assert box_of(found).overlap(box) > 0.7
    finally:
        node.process.kill()


def test_the_node_ends_cleanly_while_a_model_runs(rig, tmp_path):
    node, steps = start_slow(rig, tmp_path, 200_000)
    assert all(node.step(frame) for frame, _ in steps[:5])
    node.process.terminate()
    assert node.process.wait(30) == 0 and "Traceback" not in node.process.log
