"""What a detector may change, and what real ones send."""

import random

import pytest

from kcf_ros import Box
from kcf_ros.engine.inputs import Choose, Click, Detection, Detections, Drop, Resume, Stop
from kcf_ros.parameter_file import read_parameters, resolve
from testbed.cast import PLACES, STAGE, choose, detect, frame_with, hold, who_is_seen
from testbed.replay import Replay
from testbed.stage import Stage, paste, texture, walk


def test_a_late_detector_gives_one_id_at_camera_rate():
    replay, boxes, stamps = Replay(max_targets=5), walk(70, dx=4), []
    for index, box in enumerate(boxes):
        stamps.append(replay.show(STAGE.frame(box)))
        if index % 15 == 9:
            replay.detect(stamps[index - 9], [boxes[index - 9].moved(1, -1)])
        if index > 9:
            assert list(replay.seen) == ["1"] and replay.seen["1"].overlap(box) > 0.8


def test_a_detection_corrects_drift():
    replay = Replay()
    replay.detect(hold(replay, "a"), [PLACES["a"].moved(14, 0)])
    for _ in range(3):
        detect(replay, "a", "a")
    assert replay.seen["1"].overlap(PLACES["a"]) > 0.75


@pytest.mark.parametrize("by_operator", [True, False])
def test_a_seen_target_stays_when_only_its_neighbour_is_detected(by_operator):
    replay = Replay()
    if by_operator:
        replay.choose(hold(replay, "ab"), PLACES["a"])
    for names in ["a", "a", "b", "ab"] * 2:
        detect(replay, names, "ab")
        assert who_is_seen(replay) == {"1": "a"}


@pytest.mark.parametrize("max_targets", [1, 3])
def test_a_hidden_choice_keeps_its_place_and_only_its_own_look_brings_it_back(max_targets):
    replay = Replay(max_targets=max_targets)
    choose(replay, "a", "a")
    detect(replay, "a", "a")
    for _ in range(8):
        detect(replay, "bc", "bc")
        assert replay.primary == ("a", "searching") and "a" not in replay.seen
    detect(replay, "a", "abc")
    assert replay.primary == ("a", "tracking") and who_is_seen(replay)["a"] == "a"


def hidden_choice(**parameters):
    """With no re-detection of its own, so that only the detector can bring it back."""
    replay = Replay(search=False, **parameters)
    choose(replay, "a", "a")
    hold(replay, "a", 20)
    hold(replay, "", 40)
    assert replay.primary == ("a", "searching")
    return replay


@pytest.mark.parametrize("apart", [32, 40, 48])
def test_a_hidden_choice_does_not_vouch_for_a_stranger_beside_it(apart):
    replay, stranger = hidden_choice(), PLACES["a"].moved(apart, 4)
    frame = paste(paste(STAGE.frame(), texture(9), stranger), texture(ord("a")), PLACES["a"])
    replay.detect(replay.show(frame), [stranger])
    for _ in range(4):
        replay.detect(replay.show(frame), [stranger, PLACES["a"].moved(2, -2)])
        replay.show(frame)
        assert who_is_seen(replay) in ({}, {"a": "a"})
    assert who_is_seen(replay) == {"a": "a"}


def test_a_low_min_score_lets_no_stranger_take_a_hidden_choices_place():
    replay = hidden_choice(min_score=0.5)
    for seed in range(40):
        replay.detect(replay.show(paste(STAGE.frame(), texture(seed), PLACES["a"])), [PLACES["a"]])
        assert replay.primary == ("a", "searching")


def test_a_detection_brings_a_hidden_choice_back_across_the_frame():
    replay, frame = hidden_choice(), paste(STAGE.frame(), texture(ord("a")), PLACES["c"])
    stamp = [replay.show(frame) for _ in range(10)][-1]
    assert not replay.seen
    replay.detect(stamp, [PLACES["c"]])
    for _ in range(2):
        replay.show(frame)
    assert replay.seen["a"].overlap(PLACES["c"]) > 0.9


@pytest.mark.parametrize("loose", [PLACES["a"].moved(-10, 0), PLACES["a"].scaled(1.3, 1.25)])
def test_the_operators_framing_is_kept(loose):
    replay = Replay()
    choose(replay, "a", "a")
    tracker = replay.engine.targets.primary.track.tracker
    for _ in range(12):
        replay.detect(hold(replay, "a"), [loose])
        assert replay.seen["a"].overlap(PLACES["a"]) > 0.9
    assert replay.engine.targets.primary.track.tracker is tracker


def test_a_track_that_has_slid_onto_a_known_bystander_is_taken_back():
    replay = Replay()
    choose(replay, "a", "ab")
    for _ in range(5):
        detect(replay, "ab", "ab")
    tracker = replay.engine.targets.primary.track.tracker
    for _ in range(20):
        tracker.move([frame_with("ab")], PLACES["b"], teach=True)
    # A caller's move is certain, and a slide is not.
    state = tracker.track.state
    tracker.track._past.amend(state._replace(hypotheses=(state.best._replace(continuity=0.0),)))
    for _ in range(4):
        detect(replay, "ab", "ab")
    assert who_is_seen(replay) == {"a": "a"}


def test_an_unlike_neighbour_does_not_take_a_hidden_targets_id():
    replay = Replay(max_targets=3)
    for _ in range(4):
        detect(replay, "a", "a")
    for _ in range(3):
        detect(replay, "b", "b")
        assert "1" not in replay.seen
    for _ in range(3):
        detect(replay, "ab", "ab")
    assert who_is_seen(replay) == {"1": "a", "2": "b"} and "Target '1' is back" in replay.log


@pytest.mark.parametrize("seed", range(20, 24))
def test_after_a_cut_a_stranger_in_the_same_place_is_not_the_target(seed):
    replay, other = Replay(), Stage(400, 300, seed).frame(PLACES["a"])
    for _ in range(4):
        detect(replay, "a", "a")
    for _ in range(10):
        replay.detect([replay.show(other) for _ in range(6)][-1], [PLACES["a"]])
        assert not replay.seen


def test_dropping_the_choice_turns_to_nobody_and_it_stays_dropped_until_resumed():
    replay = Replay(auto_select=True, max_targets=3)
    choose(replay, "a", "ac")
    detect(replay, "ac", "ac")
    replay.send(Drop("a"))
    for _ in range(150):
        detect(replay, "ac", "ac")
        assert replay.primary == (None, "idle") and who_is_seen(replay) == {"1": "c"}
    replay.send(Resume())
    detect(replay, "ac", "ac")
    assert replay.primary == ("1", "tracking") and who_is_seen(replay) == {"1": "c", "2": "a"}


@pytest.mark.parametrize("late", [lambda at: Choose(PLACES["a"], at), lambda at: Click(80, 70, at)])
def test_a_box_from_before_a_stop_does_not_undo_it(late):
    replay = Replay()
    drawn_on = hold(replay, "a")
    replay.send(Stop())
    hold(replay, "a")
    replay.send(late(drawn_on))
    hold(replay, "a")
    assert replay.primary == (None, "idle") and "from before the last stop" in replay.log


@pytest.mark.parametrize("max_targets", [1, 2])
def test_a_click_chooses_a_detected_or_tracked_object_with_its_box(max_targets):
    replay, tall = Replay(max_targets=max_targets), PLACES["c"].scaled(1, 1.6)
    replay.detect(hold(replay, "ac"), [PLACES["a"], tall])
    hold(replay, "ac", 2)
    replay.send(Click(tall.x + 5, tall.y + 5))
    hold(replay, "ac", 1)
    assert replay.primary == ("2", "tracking") and len(replay.seen) == max_targets
    assert replay.seen["2"] == pytest.approx(tall, abs=1)
    assert [each.chosen_by for each in replay.engine.status().targets][-1] == "the operator"


def test_an_id_without_a_box_chooses_that_target():
    replay = Replay(auto_select=True, max_targets=2)
    detect(replay, "ac", "ac")
    replay.send(Choose(Box(0, 0, 0, 0), id="2"))
    replay.send(Choose(Box(0, 0, 0, 0), id="9"))
    assert replay.primary == ("2", "tracking") and "no target '9' is followed" in replay.log


def test_one_box_serves_one_of_two_twins():
    replay, twins = Replay(max_targets=2), [PLACES["a"], PLACES["a"].moved(70, 0)]
    both, one = STAGE.frame(*twins), STAGE.frame(twins[1])
    for frame, boxes in [(both, twins)] * 4 + [(one, twins[1:])] * 10:
        replay.detect([replay.show(frame) for _ in range(6)][-1], boxes)
    assert list(replay.seen) == ["2"]
    assert [each.id for each in replay.engine.status().detector_boxes] == ["2"]


@pytest.mark.parametrize("slow", [Click(300, 220), "detections"])
def test_frames_are_answered_while_slow_work_goes_on(slow):
    replay = Replay(max_targets=3)
    choose(replay, "a", "ac")
    found = [Detection(PLACES["c"], "toy", 0.9)]
    replay.send(Detections(found, hold(replay, "ac")) if slow == "detections" else slow, False)
    replay.engine.catch_up()
    hold(replay, "ac", 1)
    assert replay.engine.is_behind and list(replay.seen) == ["a"]
    replay.catch_up()
    hold(replay, "ac", 1)
    assert who_is_seen(replay) == {"a": "a", "1": "c"}


@pytest.mark.parametrize("forged", ["x\n[ERROR] fire", "\x1b[2J", "a\u2028b\rc"])
def test_an_id_or_class_cannot_forge_a_line_of_the_log(forged):
    replay = Replay(detector_classes="person")
    replay.choose(hold(replay, "a"), PLACES["a"], forged)
    replay.detect(hold(replay, "a"), [PLACES["a"]], forged)
    lines = [line.text for report in replay.reports for line in report.log]
    assert sum(ascii(forged)[1:-1] in line for line in lines) == 3
    assert all(map(str.isprintable, lines))


def test_the_detectors_first_stays_primary_while_hidden_and_is_not_its_neighbour():
    replay = Replay(auto_select=True)
    detect(replay, "ab", "ab")
    for _ in range(3):
        detect(replay, "b", "b")
        assert replay.primary == ("1", "searching")


def test_boxes_that_come_before_their_frame_start_no_second_target():
    replay, box = Replay(max_targets=3), Box(20, 100, 48, 40)
    for move in [0, 6, 12, 18] + [26] * 10:
        box, stamp = box.moved(move, 0), round((replay.now + replay.period) * 1e9)
        replay.detect(stamp, [box])
        replay.show(STAGE.frame(box), stamp)
    assert list(replay.seen) == ["1"] and replay.seen["1"].overlap(box) > 0.8


def test_targets_expire_when_the_detector_falls_silent():
    replay = Replay(auto_select=True, lost_timeout=1)
    detect(replay, "a", "a")
    hold(replay, "a", 25)
    assert replay.primary == ("1", "tracking")
    hold(replay, "a", 10)
    assert replay.primary == ("1", "lost") and not replay.seen


def test_detections_are_filtered_by_class_and_score_and_the_log_says_so():
    replay = Replay(max_targets=3, detector_classes="Person, dog")
    stamp = hold(replay, "abc")
    replay.detect(stamp, [PLACES["a"]], "0")
    assert "the class '0' is not in detector_classes" in replay.log
    replay.detect(stamp, [PLACES["b"]], "dog", 0.3)
    assert "0.30 is under detector_min_score" in replay.engine.log.problems["detector"]
    replay.detect(stamp, [Box(900, 0, 9, 9), PLACES["c"]], "person")
    hold(replay, "abc")
    assert who_is_seen(replay) == {"1": "c"} and "detector" not in replay.engine.log.problems


@pytest.mark.parametrize("typed", ["0", "[0]", "[2, 0]", "['0', dog]", "2,0", "'0'"])
def test_classes_as_users_type_them(tmp_path, typed):
    (tmp_path / "p.yaml").write_text(f"/**:\n ros__parameters:\n  detector_classes: {typed}")
    replay = Replay(max_targets=2, **read_parameters(tmp_path / "p.yaml"))
    detect(replay, "a", "ac", class_id="0")
    detect(replay, "c", "ac", class_id="1")
    assert who_is_seen(replay) == {"1": "a"}
    with pytest.raises(ValueError, match="detector_classes must be names or whole numbers"):
        resolve({"detector_classes": [0.5]})


@pytest.mark.parametrize(
    "fit, box",
    [
        # `a` is at (60, 50, 48, 40) of 400 x 300, and the network's picture is 600 x 600.
        ("stretch", Box(90, 100, 72, 80)),
        ("letterbox", Box(90, 150, 72, 60)),
        ("top_left", Box(90, 75, 72, 60)),
        ("crop", Box(20, 100, 96, 80)),
    ],
)
def test_boxes_in_the_networks_own_pixels(fit, box):
    replay = Replay(auto_select=True, detector_width=600, detector_height=600, detector_fit=fit)
    replay.detect(hold(replay, "a"), [box])
    assert replay.engine.targets.primary.track.estimate.box == pytest.approx(PLACES["a"])


@pytest.mark.parametrize("clock", ["none", "own", "far ahead", "far behind"])
def test_a_detector_that_does_not_copy_stamps_is_named_and_not_trusted(clock):
    replay, chance = Replay(auto_select=True), random.Random(0)
    for _ in range(300):
        stamp = replay.show(frame_with("a"))
        own = stamp + chance.randrange(-60_000_000, 60_000_000)
        stamps = {"none": 0, "own": own, "far ahead": stamp + 10**15, "far behind": 5}
        replay.detect(stamps[clock], [PLACES["a"]])
    assert replay.primary == (None, "idle")
    assert "image's" in replay.engine.log.problems["detector"]
    assert 1 <= replay.log.count("The detector's message is refused") <= 3
