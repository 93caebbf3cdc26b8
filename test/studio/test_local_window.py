"""The real window, on a video."""

import itertools
import time

import cv2
import numpy as np
import pytest

from kcf_ros import Box, Tracker
from kcf_ros.cli import main
from kcf_ros.offline.sources import Source, TimedFrame, open_source
from kcf_ros.parameter_file import read_parameters
from testbed.stage import Stage, is_outlined, walk

BOXES = walk(30, dy=1)


@pytest.fixture
def window(hand, tmp_path):
    from kcf_ros.studio.local_window import LocalWindow

    for number, frame in enumerate(Stage().frames(BOXES)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    hand.window = LocalWindow(hand.root, {}, str(tmp_path))
    hand.until(lambda: hand.window.picture.view)
    return hand.window


@pytest.mark.parametrize("size", ["760x660", "1500x900"])
def test_open_drag_run_and_export_equal_kcf_track(hand, window, tmp_path, size):
    hand.root.geometry(size)
    hand.linger(0.3)
    hand.drag(BOXES[0])
    hand.until(lambda: hand.note.startswith("Target"))
    hand.pick("preset", "kcf")
    hand.pick("update_rate", "0,05")
    hand.click("Start")
    hand.until(lambda: "end of the video" in hand.note)
    assert window.readout.state_label.cget("text") == "tracking"

    window.ask_where = lambda suffix: tmp_path / f"studio{suffix}"
    for button, name in (("YAML", "studio.yaml"), ("CSV", "studio.csv"), ("Video", "studio.mp4")):
        hand.click(button)
        hand.until((tmp_path / name).exists)
    assert read_parameters(tmp_path / "studio.yaml") == {"preset": "kcf", "update_rate": 0.05}
    files = ["--params", str(tmp_path / "studio.yaml"), "--csv", str(tmp_path / "track.csv")]
    assert main(["track", str(tmp_path), "--roi", "60,70,48,40", *files]) == 0
    assert (tmp_path / "studio.csv").read_text() == (tmp_path / "track.csv").read_text()
    pictures = list(open_source(str(tmp_path / "studio.mp4")).frames())
    assert len(pictures) == 30 and is_outlined(pictures[29], BOXES[29])


def test_seek_step_and_stop(hand, window):
    window.slider.set(20)
    hand.until(lambda: window.picture.view.index == 20)
    hand.drag(BOXES[20])
    hand.click("Step")
    hand.until(lambda: window.picture.view.index == 21)
    assert float(window.readout.numbers["x"].cget("text")) == pytest.approx(BOXES[21].x, abs=1)
    hand.click("Stop")
    hand.until(lambda: window.picture.view.state == "idle")
    assert window.picture.view.marks == ()


def test_errors_are_shown_in_words_and_change_nothing(hand, window, tmp_path):
    hand.drag(BOXES[0])
    hand.until(lambda: hand.note.startswith("Target"))
    hand.pick("kernel", "chi2")
    assert "negative" in hand.note and window.settings.fields["kernel"].get() != "chi2"
    window.session.order(window.session.open, str(tmp_path / "missing.mp4"))
    hand.until(lambda: "no such file" in hand.note)
    hand.drag(BOXES[0]._replace(height=2))
    hand.until(lambda: "at least" in hand.note)
    hand.click("Step")
    hand.until(lambda: window.picture.view.index == 1)
    assert window.picture.view.marks[0].box.overlap(BOXES[1]) > 0.9


def test_a_setting_applies_to_the_running_track(hand, window):
    hand.drag(BOXES[0])
    hand.click("Step")
    hand.until(lambda: window.picture.view.index == 1)
    assert window.picture.view.state == "tracking"
    hand.pick("min_score", "1")
    hand.click("Start")
    hand.until(lambda: window.picture.view.index == 29)
    assert window.readout.state_label.cget("text") == "searching"


def test_a_preset_without_its_model_is_refused_and_the_track_lives(hand, window, monkeypatch):
    monkeypatch.setenv("KCF_MODEL_DIR", window.session.source.name)
    hand.drag(BOXES[0])
    hand.click("Step")
    hand.until(lambda: window.picture.view.index == 1)
    hand.pick("preset", "assisted")
    assert "kcf model download" in hand.note and window.settings.fields["preset"].get() == "robust"
    hand.click("Start")
    hand.until(lambda: window.picture.view.index == 29)
    assert window.picture.view.marks[0].box.overlap(BOXES[29]) > 0.8


def test_nothing_tracked_is_lost_without_asking(hand, window, tmp_path):
    def exported():
        (tmp_path / "t.csv").unlink(missing_ok=True)
        hand.click("CSV")
        hand.until((tmp_path / "t.csv").exists)
        return (tmp_path / "t.csv").read_text()

    questions = []
    window.ask_where, window.confirm = lambda _: tmp_path / "t.csv", questions.append
    hand.drag(BOXES[0])
    hand.click("Start")
    hand.until(lambda: "end of the video" in hand.note)
    hand.click("Scene")
    window.ask_to_close()
    whole = exported()
    assert len(questions) == 2 and whole.count("\n") == 31

    window.slider.set(0)
    hand.until(lambda: window.picture.view.index == 0)
    hand.pick("min_score", "0.3")
    hand.click("Step")
    hand.until(lambda: window.picture.view.index == 1)
    hand.drag(BOXES[1])
    assert exported() == whole and "28 later results" in questions[2]
    window.confirm = lambda _: True
    hand.drag(BOXES[1])
    assert exported().count("\n") == 3


def test_a_look_back_does_not_change_the_track(hand, window):
    hand.drag(BOXES[0])
    for _ in range(9):
        hand.click("Step")
    hand.until(lambda: window.picture.view.index == 9)
    window.slider.set(3)
    hand.until(lambda: window.picture.view.index == 3)
    hand.click("Start")
    hand.until(lambda: window.picture.view.index == 29)
    first, *frames = Stage().frames(BOXES)
    tracker = Tracker(first, BOXES[0], time=0)
    # As the engine has them: sums of the steps between stamps.
    times = np.cumsum(np.diff([round(number / 30 * 1e9) for number in range(30)]) / 1e9)
    assert window.picture.view.marks[0].box == [*map(tracker.update, frames, times)][-1].box


def test_the_wheel_the_slider_and_a_click(hand, window):
    x, y = window.slider.coords(14.5)
    for event in ("<Button-1>", "<ButtonRelease-1>"):
        window.slider.event_generate(event, x=x + 5, y=y)
    hand.until(lambda: window.picture.view.index == 15)
    assert window.progress.cget("text").split() == ["paused", "16", "/", "30"]

    fitted = window.picture.area
    for _ in range(4):
        hand.mouse("<Button-4>", *BOXES[15].centre)
    assert window.picture.area.width == pytest.approx(fitted.width * 1.25**4)
    hand.drag(BOXES[15])
    hand.until(lambda: hand.note == "Target: x 90.0, y 85.0, width 48.0, height 40.0")

    hand.click("Stop")
    hand.until(lambda: not window.picture.view.marks)
    hand.drag(Box(*BOXES[15].centre, 0, 0))
    hand.until(lambda: window.picture.view.marks)
    assert window.picture.view.marks[0].box.overlap(BOXES[15]) > 0.3


def test_a_camera_plays_on_after_any_drag(hand, window, monkeypatch):
    class Camera(Source):
        name = "camera"

        def read(self, start=0):
            frame = Stage().frame(BOXES[0])
            for number in itertools.count():
                time.sleep(0.03)
                yield TimedFrame(number, number / 30, frame)

    monkeypatch.setattr("kcf_ros.studio.local.open_source", lambda *_: Camera())
    window.open("0")
    hand.until(lambda: window.picture.view.index > 1)
    for seconds in (0.1, 0, 0):
        hand.drag(BOXES[0], seconds)
    dragged_on = window.picture.view.index
    hand.until(lambda: window.picture.view.index > dragged_on + 5)
    assert window.picture.view.state == "tracking"


def test_a_target_is_saved_and_found_again_and_a_bad_file_changes_nothing(hand, window, tmp_path):
    path = tmp_path / "toy.kcf"
    window.ask_where, window.ask_for_target = lambda _: path, lambda: path
    hand.click("Save target")
    hand.until(lambda: "no target to save" in hand.note)
    hand.drag(BOXES[0])
    hand.click("Open target")
    hand.until(lambda: "No such file" in hand.note)
    hand.click("Save target")
    hand.until(lambda: hand.note.startswith("Saved the target"))
    hand.click("Open target")
    hand.until(lambda: window.picture.view.state == "searching")
    hand.pick("update_rate", "0.05")
    hand.click("Start")
    hand.until(lambda: "end of the video" in hand.note and window.picture.view.index == 29)
    view = window.picture.view
    assert view.state == "tracking" and view.marks[0].box.overlap(BOXES[29]) > 0.5
