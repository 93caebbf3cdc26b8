"""Networks that fail, and a worker that cannot keep up."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.network import Guesses
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.core.tracking.jobs import Job
from kcf_ros.core.tracking.worker import MOST_FRAMES, Worker
from kcf_ros.engine.engine import Engine
from kcf_ros.tracker import prepare
from testbed.embedders import Badges, badged
from testbed.models import FAILS_ON_WHITE, write_model
from testbed.replay import Replay
from testbed.stage import Stage, paste

STAGE, BOX, ELSEWHERE = Stage(), Box(60, 70, 48, 64), Box(220, 140, 48, 64)
FRAME = paste(STAGE.frame(), badged(STAGE.target, 0), BOX)
WHITE = paste(STAGE.frame(), STAGE.target // 8 + 224, BOX)


class Faulty(Badges):
    """Both networks in one. It notes each call, and raises in those that are `broken`."""

    def __init__(self, *broken):
        super().__init__()
        self.broken, self.calls = broken, []

    def template(self, frame, pose):
        self._call("template")
        return np.zeros(1)

    def guess(self, template, frame, around):
        self._call("guess")
        return Guesses(np.array([around.centre]), np.array([around[1:3]]), np.array([12.0]))

    def embed(self, frame, poses):
        self._call("embed")
        return super().embed(frame, poses)

    def _call(self, name):
        self.calls.append(name)
        if name in self.broken:
            raise RuntimeError("out of\nmemory")


def tracker_with(**networks):
    parts = prepare(TrackerConfig())._replace(**networks)
    return CoreTracker(FRAME, BOX, TrackerConfig(), lambda _: parts)


def watch(tracker, count, frame=FRAME):
    return [tracker.update(frame) for _ in range(count)]


@pytest.mark.parametrize(
    ("part", "call", "missing"),
    [
        ("network", "template", "a template from network"),
        ("embedder", "embed", "an enrolment from reid_model"),
    ],
)
def test_a_failed_start_changes_nothing_and_is_tried_every_two_seconds(caplog, part, call, missing):
    network = Faulty(call)
    tracker = tracker_with(**{part: network})
    assert watch(tracker, 150) == watch(tracker_with(), 150)
    assert network.calls == [call] * 3
    assert caplog.messages == [f"Tracking goes on without {missing}: RuntimeError: out of memory"]


def test_a_template_that_is_taken_late_is_used_and_kept():
    network = Faulty("template")
    tracker, network.broken = tracker_with(network=network), ()
    watch(tracker, 150)
    assert network.calls.count("template") == 2 and tracker.track.state.best.evidence.verified


def test_a_template_that_cannot_be_renewed_serves_until_it_can():
    network = Faulty()
    tracker = tracker_with(network=network)
    watch(tracker, 10)
    network.broken, network.calls, dim = ("template",), [], FRAME // 3
    watch(tracker, 50, dim)
    assert network.calls.count("template") == 1 and network.calls[-1] == "guess"
    network.broken = ()
    watch(tracker, 100, dim)
    assert network.calls.count("template") == 2


def test_a_late_enrolment_is_of_the_target_though_that_is_hidden_by_then():
    embedder = Faulty("embed")
    tracker, embedder.broken = tracker_with(embedder=embedder), ()
    watch(tracker, 30)
    watch(tracker, 45, STAGE.frame())
    for badge, is_taken in (2, False), (0, True):
        frame = paste(STAGE.frame(), badged(STAGE.target, badge), ELSEWHERE)
        assert watch(tracker, 45, frame)[-1].visible == is_taken


@pytest.mark.parametrize(("part", "call"), [("network", "guess"), ("embedder", "embed")])
def test_a_network_that_breaks_in_a_track_is_still_asked(caplog, part, call):
    network = Faulty()
    tracker = tracker_with(**{part: network})
    watch(tracker, 15)
    network.broken, network.calls = (call,), []
    assert all(each.visible for each in watch(tracker, 60))
    assert 4 < len(network.calls) < 40
    (message,) = caplog.messages
    assert "without an answer" in message


def test_the_runtimes_error_reaches_python_and_the_engines_log(tmp_path, caplog):
    pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    model = write_model(tmp_path, nodes=FAILS_ON_WHITE)
    assert Tracker(WHITE, BOX, TrackerConfig(reid_model=model)).update(WHITE).visible
    replay = Replay(rate=5, reid_model=model)
    for _ in range(20):
        replay.choose(replay.show(WHITE.copy()), BOX)
        replay.show(WHITE.copy())
    assert replay.engine.state == "tracking"
    assert "Gather" in replay.engine.status().problems["reid_model"]
    assert replay.log.count("Gather") == 1
    assert ["Gather" in message for message in caplog.messages] == [True, True]
    replay.choose(replay.show(FRAME), BOX)
    for _ in range(35):
        replay.show(FRAME)
    assert "reid_model" not in replay.engine.status().problems


@pytest.fixture
def no_collector():
    """Frames must be freed at once, and not when the collector next happens to run."""
    gc.disable()
    yield
    gc.enable()


@pytest.mark.parametrize("max_targets", [1, 20])
def test_a_flood_of_choices_holds_few_frames_and_the_last_is_served_first(
    monkeypatch, no_collector, max_targets
):
    network, submitted, frames = Faulty(), [], []
    parts = prepare(TrackerConfig())._replace(network=network, embedder=network)
    monkeypatch.setattr("kcf_ros.engine.networks.prepare", lambda _: parts)
    monkeypatch.setattr("kcf_ros.offline.driver.Engine", lambda now: Engine(now, submitted.append))
    replay = Replay(max_targets=max_targets, buffer_seconds=0)
    for index in range(40):
        frame = FRAME.copy()
        frame[0, 0] = index
        frames.append(weakref.ref(frame))
        replay.choose(replay.show(frame), BOX)
    held = sum(each() is not None for each in frames)
    assert held <= min(max_targets, 2 * MOST_FRAMES) + 2 and len(submitted) == 1
    assert ("too slow" in replay.log) == (max_targets > MOST_FRAMES)
    for _ in range(2):
        submitted.pop()()
    replay.show(FRAME)
    assert replay.engine.targets.primary.track.tracker.track.model.gallery.embeddings.reliability
    assert network.calls.count("template") == 1


def test_jobs_on_one_frame_all_run_in_turn_after_the_starts():
    order, began, gate, ended = [], Event(), Event(), Event()
    names = [*range(3 * MOST_FRAMES), "old", "new"]
    jobs = [Job(lambda: began.set() or gate.wait(), FRAME, False)]
    jobs += [Job(lambda n=name: order.append(n), FRAME, isinstance(name, str)) for name in names]
    jobs += [Job(lambda: 1 / 0, FRAME, False), Job(ended.set, FRAME, False)]
    with ThreadPoolExecutor(1) as thread:
        worker = Worker(thread.submit)
        for job in jobs:
            worker.schedule(job)
            began.wait(30)
        gate.set()
        assert ended.wait(30)
    assert order == ["new", "old", *names[:-2]]
    assert jobs[-2].failure == "ZeroDivisionError: division by zero"
