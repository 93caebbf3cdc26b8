"""The real window, on a video."""

import cv2
import pytest

from kcf_ros.cli import main
from kcf_ros.offline.sources import open_source
from kcf_ros.parameter_file import read_parameters
from testbed.stage import Stage, walk

BOXES = walk(30, dy=1)


@pytest.fixture
def window(hand, tmp_path):
    from kcf_ros.studio.local_window import LocalWindow

    for number, frame in enumerate(Stage().frames(BOXES)):
        cv2.imwrite(str(tmp_path / f"{number}.png"), frame)
    hand.window = LocalWindow(hand.root, {}, str(tmp_path))
    hand.until(lambda: hand.window.picture.view)
    return hand.window


@pytest.mark.parametrize("size", ["760x620", "1500x900"])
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
    assert len(list(open_source(str(tmp_path / "studio.mp4")).frames())) == 30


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
    hand.pick("kernel", "chi2")
    assert "negative" in hand.note and window.settings.fields["kernel"].get() != "chi2"
    window.session.order(window.session.open, str(tmp_path / "missing.mp4"))
    hand.until(lambda: "no such file" in hand.note)
    hand.drag(BOXES[0]._replace(height=2))
    hand.until(lambda: "at least" in hand.note)
    assert window.picture.view.state == "idle"
