"""Who gets a place, who is primary, and what a detector may change."""

import pytest

from kcf_ros import Box
from kcf_ros.ros.history import History
from kcf_ros.ros.pace import Pace
from kcf_ros.ros.requests import Request, Requests
from testbed.replay import Replay
from testbed.stage import Stage, paste, texture, walk

STAGE = Stage(480, 360)
PLACES = {"a": Box(40, 40, 48, 40), "b": Box(300, 60, 48, 40), "c": Box(180, 250, 48, 40)}


def frame_with(names):
    frame = STAGE.frame()
    for name in names:
        paste(frame, texture(ord(name)), PLACES[name])
    return frame


def hold(replay, names, count=5):
    frame = frame_with(names)
    return [replay.show(frame) for _ in range(count)][-1]


def choose(replay, names, shown="abc"):
    for name in names:
        replay.choose(hold(replay, shown), PLACES[name], name)


def test_when_full_a_choice_replaces_an_unseen_target_else_the_oldest():
    replay = Replay(max_targets=2)
    choose(replay, "abc")
    assert list(replay.seen) == ["b", "c"]
    choose(replay, "a", shown="ab")
    assert list(replay.targets.current) == ["b", "a"]


def test_a_known_id_replaces_that_target():
    replay = Replay(max_targets=3)
    choose(replay, "ab")
    replay.choose(hold(replay, "abc"), PLACES["c"], "a")
    assert replay.seen == {"a": PLACES["c"], "b": pytest.approx(PLACES["b"], abs=1)}


def test_the_primary_stays_while_it_is_searched_for_or_lost():
    replay = Replay(max_targets=3, lost_timeout=1)
    choose(replay, "ab")
    hold(replay, "a")
    assert (replay.targets.primary_id, replay.targets.primary.state) == ("b", "searching")
    hold(replay, "a", 40)
    hold(replay, "ab")
    assert (replay.targets.primary_id, replay.targets.primary.state) == ("b", "lost")
    assert replay.targets.drop("b")
    assert replay.log[-1] == "The primary target is 'a'"


def test_other_targets_stay_on_time_while_one_catches_up():
    replay = Replay(max_targets=2)
    choose(replay, "a")
    early = hold(replay, "ab")
    hold(replay, "ab", 30)
    replay.targets.start(early, PLACES["b"], "b", "", by_person=True)
    newest = hold(replay, "ab", 1)
    assert list(replay.seen) == ["a"] and replay.targets.primary.track.number == newest.number
    replay.catch_up()
    assert list(replay.seen) == ["a", "b"]


def test_a_late_detector_gives_one_id_at_camera_rate():
    replay, boxes, shots = Replay(max_targets=5), walk(90, dx=4), []
    for index, box in enumerate(boxes):
        shots.append(replay.show(STAGE.frame(box)))
        if index % 15 == 9:
            replay.detect(shots[index - 9], [boxes[index - 9].moved(1, -1)])
        if index >= 9:
            assert list(replay.seen) == ["1"] and replay.seen["1"].overlap(box) > 0.8


def test_a_detection_corrects_drift_and_brings_back_a_lost_target():
    replay = Replay(lost_timeout=1)
    replay.detect(hold(replay, "a"), [PLACES["a"].moved(14, 0)])
    replay.detect(hold(replay, "a"), [PLACES["a"]])
    assert replay.seen == {"1": PLACES["a"]}
    hold(replay, "", 40)
    assert replay.targets.primary.lost
    replay.detect(hold(replay, "a"), [PLACES["a"]])
    assert replay.seen == {"1": PLACES["a"]}


@pytest.mark.parametrize("shown", ["ab", "b"])
def test_the_detector_never_displaces_a_persons_target(shown):
    replay = Replay()
    choose(replay, "a")
    replay.detect(hold(replay, shown), [PLACES["b"]])
    assert list(replay.targets.current) == ["a"]
    assert "a" not in replay.seen or replay.seen["a"].overlap(PLACES["a"]) > 0.9


def test_the_detectors_first_stays_primary_while_it_is_hidden():
    replay = Replay(max_targets=2)
    replay.detect(hold(replay, "ab"), [PLACES["a"], PLACES["b"]])
    replay.detect(hold(replay, "b"), [PLACES["b"]])
    assert (replay.targets.primary_id, replay.targets.primary.state) == ("1", "searching")


def test_detections_are_filtered_by_class_and_score():
    replay = Replay(max_targets=3, detector_classes="Person, dog")
    shot = hold(replay, "abc")
    replay.detect(shot, [PLACES["a"]], "car")
    replay.detect(shot, [PLACES["b"]], "dog", 0.3)
    replay.detect(shot, [Box(900, 0, 9, 9), PLACES["c"]], "person")
    assert list(replay.seen.values()) == [PLACES["c"]]


def test_the_buffer_is_bounded_by_time_and_by_size():
    for limits, held in (({"buffer_seconds": 0.51}, 16), ({"buffer_megabytes": 2}, 3)):
        replay = Replay(**limits)
        assert hold(replay, "", 50).number - replay.history.oldest_number + 1 == held


def test_a_box_waits_five_seconds_for_a_fresh_frame():
    history, refused, started = History(), [], []
    requests = Requests(history, lambda what, reason: refused.append((what, reason)))
    history.add(1, 0.0, 0, STAGE.frame)
    requests.submit(Request("early", 0, 10.0, started.append), fresh=False)
    requests.submit(Request("late", 0, 14.0, started.append), fresh=False)
    fresh = history.add(2, 16.0, 0, STAGE.frame)
    requests.retry(16.0)
    assert started == [fresh] and refused == [("early", "no frame came within 5 s")]


@pytest.mark.parametrize("limit, passed", [(0, 300), (30, 300), (10, 100), (20, 200)])
def test_pace_on_a_jittery_camera(limit, passed):
    pace = Pace()
    times = [index / 30 + 0.003 * (index % 2) for index in range(300)]
    assert sum(pace.allows(now, limit) for now in times) == pytest.approx(passed, abs=2)
