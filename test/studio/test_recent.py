"""The studio on a live source: what it stores, and its time."""

import tempfile

import pytest

from kcf_ros.offline.sources import Source, TimedFrame, open_source
from kcf_ros.parameter_file import resolve
from kcf_ros.studio import local, recent
from testbed.stage import Stage, walk


def test_a_live_source_takes_bounded_room_and_loses_no_row(tmp_path, monkeypatch):
    class Camera(Source):
        name = "camera"

        def read(self, start=0):
            for number, frame in enumerate(Stage().frames(walk(40))):
                yield TimedFrame(number, number / 30, frame)

    monkeypatch.setattr(local, "open_source", lambda *_: Camera())
    monkeypatch.setattr(recent, "MAX_BYTES", 100_000)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    session = local.LocalSession(*resolve({}))
    session.open("0")
    session.choose(session.view, walk(1)[0])
    for _ in range(39):
        session.step()
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 100_000
    kept = sorted(int(path.stem) for path in tmp_path.glob("*/*"))
    assert 1 < len(kept) < 40 and kept == list(range(40 - len(kept), 40))

    session.export_video(tmp_path / "live.mp4")
    assert open_source(str(tmp_path / "live.mp4")).count == len(kept) and session.unsaved
    notes = [session.notes.get()[0] for _ in range(session.notes.qsize())]
    assert f"the last {len(kept)} of 40 frames" in notes[-1]
    assert sum("only the latest frames" in note for note in notes) == 1
    session.export_csv(tmp_path / "live.csv")
    assert (tmp_path / "live.csv").read_text().count("\n") == 41


@pytest.mark.parametrize("paused, state", [(True, "tracking"), (False, "lost")])
def test_a_pause_does_not_time_the_target_out_as_a_silent_camera_does(monkeypatch, paused, state):
    class Camera(Source):
        name = "camera"

        def read(self, start=0):
            for number, frame in enumerate(Stage().frames(walk(2))):
                yield TimedFrame(number, number * 60, frame)

    monkeypatch.setattr(local, "open_source", lambda *_: Camera())
    session = local.LocalSession(*resolve({}))
    session.open("0")
    if paused:
        session.play(False)
        session.work()
    session.choose(session.view, walk(1)[0])
    session.work()
    assert (session.view.index, session.view.state) == (1, state)
