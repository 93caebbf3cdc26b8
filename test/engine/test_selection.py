"""What each choice means, and its outcome."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box
from kcf_ros.engine.inputs import Choose, Click, Drop, Select, Stop
from testbed.cast import PLACES, STAGE, hold
from testbed.replay import Replay

# In a 400 x 300 frame: at the centre, a taller one that reaches the middle, and the tallest aside.
FAR, NEAR, ASIDE = Box(185, 120, 30, 60), Box(240, 70, 60, 150), Box(10, 20, 90, 260)
CROWD = STAGE.frame(FAR, NEAR, ASIDE)


def outcomes(replay):
    return [outcome for report in replay.reports for outcome in report.outcomes]


COMMANDS = st.sampled_from(
    [
        Choose(PLACES["a"]),
        Choose(PLACES["c"], id="c"),
        Choose(Box(0, 0, 0, 0), id="c"),
        Choose(Box(900, 0, 9, 9)),
        Click(*PLACES["a"].centre),
        Click(-1, 5),
        Select(),
        Drop("c"),
        Stop(),
    ]
)


@given(st.lists(st.tuples(COMMANDS, st.sampled_from([None, -9, 0, 1, 999]), st.booleans())))
def test_every_choice_has_one_outcome(script):
    replay, sent = Replay(max_targets=2), []
    stamp = hold(replay, "ac", 1)
    for number, (command, frames_ahead, then_a_frame) in enumerate(script):
        if not isinstance(command, (Drop, Stop)):
            at = 0 if frames_ahead is None else stamp + round(frames_ahead * 1e9 / 30)
            command = command._replace(stamp=at, header=number)
            sent.append(number)
        replay.send(command, catch_up=False)
        stamp = hold(replay, "ac", 1) if then_a_frame else stamp
    replay.catch_up()
    replay.wait(6)
    assert sorted(outcome.choice.header for outcome in outcomes(replay)) == sent
    for _, id, box, _, refusal in outcomes(replay):
        assert bool(id) == bool(box) != bool(refusal)


@pytest.mark.parametrize(("then", "reason"), [(Stop(), "a stop"), (Choose(FAR), "a later choice")])
def test_a_click_that_is_overtaken_is_refused(then, reason):
    replay = Replay()
    replay.send(Click(*PLACES["a"].centre, hold(replay, "a")), catch_up=False)
    replay.send(then)
    assert isinstance(outcomes(replay)[0].choice, Click) and reason in outcomes(replay)[0].refusal


@pytest.mark.parametrize("max_targets", [1, 3])
@pytest.mark.parametrize("stopped", [False, True])
def test_select_takes_the_nearest_detection_near_the_middle(max_targets, stopped):
    replay = Replay(max_targets=max_targets)
    if stopped:
        replay.send(Stop())
    stamp = replay.show(CROWD)
    replay.detect(stamp, [ASIDE, FAR, NEAR])
    replay.show(CROWD)
    before = replay.seen
    replay.send(Select())
    replay.show(CROWD)
    (outcome,) = outcomes(replay)
    assert (outcome.box, outcome.stamp) == (NEAR, stamp)
    assert replay.primary == (outcome.id, "tracking")
    assert replay.seen[outcome.id].overlap(NEAR) > 0.9
    assert (outcome.id in before) == (max_targets == 3 and not stopped)


@pytest.mark.parametrize(("boxes", "frames_since"), [([], 1), ([ASIDE], 1), ([FAR], 40)])
def test_with_a_detector_select_never_guesses(boxes, frames_since):
    replay = Replay()
    replay.send(Stop())
    replay.detect(replay.show(CROWD), boxes)
    for _ in range(frames_since):
        replay.show(CROWD)
    replay.send(Select())
    assert "nothing near the middle" in outcomes(replay)[0].refusal
    assert replay.primary == (None, "idle")


def test_select_does_not_wait_for_a_silent_camera():
    replay = Replay()
    replay.show(CROWD)
    replay.wait(2)
    replay.send(Select())
    replay.show(CROWD)
    assert "no images" in outcomes(replay)[0].refusal and replay.primary == (None, "idle")


@pytest.mark.parametrize("click_size", [0, 40])
@pytest.mark.parametrize("detector", [False, True])
@pytest.mark.parametrize("choice", [Choose(FAR), Click(200, 150), Select()])
def test_a_box_is_whole_unless_it_was_guessed_from_a_point(choice, detector, click_size):
    replay = Replay(click_size=click_size)
    stamp = replay.show(CROWD)
    if detector:
        replay.detect(stamp, [ASIDE, FAR])
        assert [each.box_is_whole for each in replay.engine.targets.everyone] == [True]
    replay.send(choice)
    assert outcomes(replay)[0].box.contains(200, 150)
    assert replay.engine.targets.primary.box_is_whole == (detector or isinstance(choice, Choose))
