"""A saved target as the operator's choice."""

from concurrent.futures import Future

import pytest

from kcf_ros import Box
from kcf_ros.engine.inputs import Choose, Click, Drop, Load, Stop
from testbed.cast import PLACES, choose, hold, who_is_seen
from testbed.replay import Replay


@pytest.fixture(scope="module")
def saved():
    replay = Replay()
    choose(replay, "c")
    return replay.engine.to_save()


def outcomes(replay):
    every = (outcome for report in replay.reports for outcome in report.outcomes)
    return [each.refusal or each.id for each in every if isinstance(each.choice, Load)]


def test_it_waits_for_a_late_camera_and_searches_until_it_is_seen(saved):
    replay = Replay(lost_timeout=0.5)
    replay.send(Load.of(saved, "owner"))
    replay.wait(3600)
    assert not outcomes(replay)
    hold(replay, "", 30)
    assert outcomes(replay) == ["owner"] and replay.primary == ("owner", "searching")
    assert not any(report.seen for report in replay.reports)
    assert all(each.box is None for report in replay.reports for each in report.outcomes)
    hold(replay, "c", 90)
    assert who_is_seen(replay) == {"owner": "c"} and replay.primary == ("owner", "tracking")


def test_it_does_not_wait_long_for_a_camera_that_has_stopped(saved):
    replay = Replay()
    hold(replay, "c")
    replay.wait(2)
    replay.send(Load.of(saved))
    replay.wait(6)
    assert outcomes(replay) == ["no frame came within 5 s"]


@pytest.mark.parametrize("reason", ["a.kcf: it is damaged", "its file was not read within 5 s"])
def test_the_track_runs_on_while_a_file_is_read_and_if_that_fails(reason):
    replay, reading = Replay(rate=10), Future()
    choose(replay, "a")
    replay.send(Load(reading))
    hold(replay, "abc")
    assert who_is_seen(replay) == {"a": "a"} and not outcomes(replay)
    if "damaged" in reason:
        reading.set_exception(ValueError(reason))
    hold(replay, "abc", 50)
    assert who_is_seen(replay) == {"a": "a"} and outcomes(replay) == [reason]


def test_a_bad_file_is_refused_before_the_first_frame():
    replay, reading = Replay(), Future()
    replay.send(Load(reading))
    reading.set_exception(ValueError("no such file"))
    replay.wait(0.1)
    assert outcomes(replay) == ["no such file"]


@pytest.mark.parametrize(
    "later, primary, outcome",
    [
        (Stop(), None, "a stop came"),
        (Drop("owner"), "a", "dropped"),
        (Choose(PLACES["b"], id="b"), "b", "later choice"),
        (Choose(Box(0, 0, 0, 0), id="a"), "a", "later choice"),
        (Click(*PLACES["a"].centre), "a", "later choice"),
        (Choose(Box(900, 0, 9, 9)), "owner", "owner"),
    ],
)
def test_a_slow_file_does_not_undo_a_later_command(saved, later, primary, outcome):
    replay, reading = Replay(), Future()
    choose(replay, "a")
    replay.send(Load(reading, "owner"))
    replay.send(later)
    reading.set_result(saved)
    hold(replay, "ab")
    (only,) = outcomes(replay)
    assert outcome in only and replay.primary[0] == primary


@pytest.mark.parametrize("order", [1, -1])
def test_the_last_choice_before_the_first_frame_wins(saved, order):
    replay, choices = Replay(), [Load.of(saved, "owner"), Choose(PLACES["a"], id="a")][::order]
    for choice in choices:
        replay.send(choice)
    hold(replay, "a")
    assert replay.primary[0] == choices[-1].id


def test_a_preset_that_cannot_search_refuses_it_and_keeps_its_track(saved):
    replay = Replay(preset="kcf")
    choose(replay, "a")
    replay.send(Load.of(saved))
    assert "needs trust" in outcomes(replay)[0] and replay.primary == ("a", "tracking")


def test_its_class_and_that_its_box_is_a_guess_outlast_saving(saved):
    replay = Replay(click_size=30)
    with pytest.raises(ValueError, match="no primary target"):
        replay.engine.to_save()
    hold(replay, "c")
    replay.send(Click(*PLACES["c"].centre))
    clicked = replay.engine.to_save()
    assert saved.box_is_whole and not clicked.box_is_whole
    replay.send(Load.of(clicked._replace(class_id="toy")))
    assert replay.engine.to_save()[1:] == (False, "toy")
