"""Nothing that a detector says takes a sure track away, starts a robot, or ends the node."""

import itertools
import math
from types import SimpleNamespace as Message

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kcf_ros import Box
from kcf_ros.engine.detections import usable_detections
from kcf_ros.engine.inputs import Detection, Detections, Drop, Resume, Stop
from kcf_ros.engine.messages import detections_command
from kcf_ros.engine.settings import NodeSettings
from testbed.cast import PLACES, STAGE, choose, detect, frame_with, hold, who_is_seen
from testbed.embedders import Badges, badged
from testbed.replay import Replay
from testbed.stage import Stage, noisy, paste, texture, walk

HOME, FAR = Box(60, 90, 48, 64), Box(360, 120, 48, 64)


def play(replay, frames, boxes, seconds):
    """The detector reports these boxes at 5 Hz. Yields what is seen on each frame."""
    for index, frame in zip(range(round(30 * seconds)), itertools.cycle(frames), strict=False):
        stamp = replay.show(frame)
        yield replay.seen
        if index % 6 == 0:
            replay.detect(stamp, boxes)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("was_detected", [False, True])
@pytest.mark.parametrize("like", [np.flipud, np.fliplr, np.copy])
def test_a_sure_track_is_not_taken_away_by_a_box_elsewhere(seed, was_detected, like):
    stage, replay = Stage(480, 360, seed), Replay()
    alone = [noisy(stage.frame(HOME), 2, each) for each in range(5)]
    replay.choose(replay.show(alone[0]), HOME, "chosen")
    assert all(play(replay, alone, [HOME] * was_detected, 2))
    both = [paste(frame.copy(), like(stage.target), FAR) for frame in alone]
    assert all(seen["chosen"].overlap(HOME) > 0.8 for seen in play(replay, both, [FAR], 8))


@pytest.mark.parametrize("before", ["nothing", "a loss", "a drop", "a stop and a resume"])
def test_a_target_is_primary_only_by_a_choice(before):
    replay = Replay(max_targets=3, lost_timeout=1)
    if before == "a loss":
        detect(replay, "a", "a")
        hold(replay, "", 40)
    elif before != "nothing":
        choose(replay, "a", "a")
        for command in [Drop("a")] if before == "a drop" else [Stop(), Resume()]:
            replay.send(command)
    for _ in range(3):
        replay.detect(hold(replay, "c"), [PLACES["c"]], "cup", 0.55)
        hold(replay, "c", 1)
        assert list(who_is_seen(replay).values()) == ["c"] and replay.primary == (None, "idle")


@pytest.mark.parametrize("fault", ["another class", "twice", "out of order", "missed", "late"])
@pytest.mark.parametrize("speed", [0, 3])
def test_a_dropped_object_does_not_start_again(fault, speed):
    replay, boxes, stamps = Replay(max_targets=3, auto_select=True), walk(90, dx=speed), []
    for index, box in enumerate(boxes):
        stamps.append(replay.show(STAGE.frame(box)))
        if index == 20:
            assert list(replay.seen) == ["1"]
            replay.send(Drop("1"))
        if index % 5 == 0 and not (fault == "missed" and 20 < index < 70):
            agos = {"twice": (0, 0), "out of order": (0, 7), "late": (12,)}.get(fault, (0,))
            for at in (max(index - ago, 0) for ago in agos):
                label = "truck" if fault == "another class" and index > 20 else "car"
                replay.detect(stamps[at], [boxes[at]], label)
        assert index <= 20 or (not replay.seen and replay.primary == (None, "idle"))


def test_a_target_whose_first_class_was_wrong_lives_and_takes_the_right_one():
    replay = Replay(max_targets=3, lost_timeout=1)
    detect(replay, "a", "a", "dog")
    for _ in range(20):
        detect(replay, "a", "a", "cat")
        assert who_is_seen(replay) == {"1": "a"}
    assert [each.class_id for each in replay.reports[-1].seen] == ["cat"]


@pytest.mark.parametrize("place", [HOME, FAR])
@pytest.mark.parametrize("badge, embedder", [(0, None), (1, None), (1, Badges), (0, Badges)])
def test_only_a_model_that_knows_the_target_ends_lost(place, badge, embedder):
    stage, replay = Stage(480, 360), Replay(lost_timeout=1)
    parts = replay.engine.targets.parts_for(replay.engine.targets.config)
    replay.engine.targets.parts_for = lambda _: parts._replace(embedder=embedder and embedder())
    first = paste(stage.frame(), badged(stage.target, 0), HOME)
    replay.choose(replay.show(first), HOME, "chosen")
    assert all(play(replay, [first], [HOME], 2))
    assert not list(play(replay, [stage.frame()], [], 3))[-1] and replay.primary[1] == "lost"
    back = paste(stage.frame(), badged(stage.target, badge), place)
    seen = list(play(replay, [back], [place], 2))
    if embedder and not badge:
        assert seen[-1]["chosen"].overlap(place) > 0.7 and replay.primary[1] == "tracking"
    else:
        assert not any(seen) and replay.primary[1] == "lost"


sides = st.sampled_from([3.999, 4, 4.0000001, 20, 700]) | st.floats(0, 50)


@example(100, 62.1, 20, 4)
@given(st.floats(-10, 410), st.floats(-10, 310), sides, sides)
def test_a_detection_of_any_size_starts_a_target_or_is_passed_over(x, y, width, height):
    replay = Replay()
    replay.detect(hold(replay, "a", 1), [Box.around(x, y, width, height)])
    hold(replay, "a", 1)
    fits = min(width, height) >= 4 and max(width, height) < 100 and 50 < x < 350 and 50 < y < 250
    assert replay.engine.targets.placed or not fits


@pytest.mark.parametrize("scores", list(itertools.permutations([0.55, math.nan, 0.99])))
def test_a_score_that_is_no_number_upsets_no_order(scores):
    found = [
        Detection(box, "toy", score) for box, score in zip(PLACES.values(), scores, strict=True)
    ]
    usable, _ = usable_detections(found, (400, 300), NodeSettings())
    assert [each.score for each in usable] == [0.99, 0.55]
    results = [Message(hypothesis=Message(class_id=str(score), score=score)) for score in scores]
    assert converted(0, results).found[0][1:] == ("0.99", 0.99)


def converted(theta, results=None):
    centre = Message(position=Message(x=200, y=150), theta=theta)
    if results is None:
        box = Message(center=centre, size=Message(x=100, y=20))
        found = Message(bbox=box, class_name="toy", class_id=0, score=0.9)
    else:
        found = Message(bbox=Message(center=centre, size_x=100, size_y=20), results=results)
    return detections_command(Message(detections=[found]))


@pytest.mark.parametrize("results", [None, []])
@pytest.mark.parametrize(
    "degrees, size", [(0, (100, 20)), (90, (20, 100)), (-90, (20, 100)), (45, (72.1, 72.1))]
)
def test_a_turned_detection_is_read_as_the_upright_box_round_it(results, degrees, size):
    (found,) = converted(math.radians(degrees), results).found
    assert found.box == pytest.approx(Box.around(200, 150, *size), abs=0.1)


def test_a_detection_at_no_angle_is_refused_by_name():
    replay = Replay()
    replay.send(Detections(converted(math.inf).found, hold(replay, "a")))
    assert "is not finite" in replay.log and not replay.engine.targets.everyone


@pytest.mark.parametrize("preset", ["kcf", "mosse"])
def test_a_preset_without_trust_is_brought_back_by_a_detection(preset):
    replay, frame = Replay(preset=preset), paste(STAGE.frame(), texture(ord("a")), PLACES["c"])
    choose(replay, "a", "a")
    replay.show(np.zeros_like(frame))
    replay.detect(replay.show(frame), [PLACES["c"]])
    replay.show(frame)
    assert replay.seen["a"].overlap(PLACES["c"]) > 0.8


@pytest.mark.parametrize("speed", [2, 4, 8])
def test_a_perfect_detector_leaves_the_box_on_a_moving_target(speed):
    stage, replay, boxes = Stage(800, 300), Replay(), walk(80, dx=speed, dy=0)
    replay.choose(replay.show(stage.frame(boxes[0])), boxes[0], "chosen")
    for box in boxes[1:]:
        replay.detect(replay.show(stage.frame(box)), [box])
        assert replay.seen["chosen"].overlap(box) > 0.85


def test_two_classes_on_one_object_are_no_crossing():
    replay = Replay()
    choose(replay, "a", "a")
    both = [Detection(PLACES["a"], "car", 0.9), Detection(PLACES["a"].moved(1, 1), "truck", 0.8)]
    for _ in range(4):
        replay.send(Detections(both, hold(replay, "a")))
        assert replay.engine.targets.primary.track.tracker.track.state.is_sure


@pytest.mark.parametrize("dropped", [False, True])
def test_a_detection_from_before_a_track_began_starts_no_second_one(dropped):
    replay, boxes = Replay(max_targets=3), walk(30, dx=6)
    stamps = [replay.show(STAGE.frame(box)) for box in boxes]
    replay.choose(stamps[-1], boxes[-1], "chosen")
    if dropped:
        replay.send(Drop("chosen"))
    replay.detect(stamps[20], [boxes[20]])
    replay.show(STAGE.frame(boxes[-1]))
    assert list(replay.seen) == ["chosen"] * (not dropped)


def test_a_dropped_object_stays_dropped_in_frames_of_another_shape():
    replay = Replay(auto_select=True)
    detect(replay, "a", "a")
    replay.send(Drop("1"))
    for _ in range(10):
        replay.detect(replay.show(frame_with("a")[:240]), [PLACES["a"]])
    assert not replay.engine.targets.everyone


def test_detections_of_skipped_frames_keep_their_target_alive():
    replay = Replay(max_rate_hz=10, lost_timeout=1)
    for _ in range(120):
        stamp = replay.show(frame_with("a"))
        if not replay.engine.history.newest.answered:
            replay.detect(stamp, [PLACES["a"]])
    assert list(replay.seen) == ["1"]


def test_a_target_that_its_detector_has_left_stays_lost_whatever_a_model_says():
    stage, replay = Stage(480, 360), Replay(lost_timeout=1, auto_select=True)
    parts = replay.engine.targets.parts_for(replay.engine.targets.config)
    replay.engine.targets.parts_for = lambda _: parts._replace(embedder=Badges())
    frame = paste(stage.frame(), badged(stage.target, 0), HOME)
    assert list(play(replay, [frame], [HOME], 2))[-1]
    for _ in range(90):
        replay.show(frame)
    assert replay.primary == ("1", "lost") and replay.log.count("is lost") == 1
