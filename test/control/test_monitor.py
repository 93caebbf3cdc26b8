"""No runaway: heads and cameras that fail, under the default settings."""

import math

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kcf_ros.control.follower import Follower, FollowSettings
from testbed.head import Loop, pacing, ramp, step

few = settings(max_examples=12)
delays, errors = st.floats(0, 0.4), st.floats(0.02, 0.6) | st.floats(-0.6, -0.02)


def run(loop, target, seconds):
    follower = Follower(FollowSettings())
    return loop.run(target, seconds, follower), follower


def backwards(_, rate):
    return -rate


@few
@given(delays, errors, st.booleans())
@example(0, 0.094, False)
def test_a_frozen_picture_or_a_stuck_head_gets_45_degrees_at_most(delay, error, frozen):
    loop = Loop(delay, frozen_at=0) if frozen else Loop(delay, noise=0.001, obey=lambda *_: 0)
    trace, follower = run(loop, step(error), 12.5)
    assert trace.commanded() < 45 and trace.commanded(after=10) == 0
    assert "no effect" in follower.problems["pan"]


@few
@given(delays, st.floats(0.15, 0.7), st.floats(4, 6))
def test_so_does_a_picture_that_freezes_while_the_target_is_held(delay, speed, at):
    trace, follower = run(Loop(delay, lag=0.05, frozen_at=at), ramp(speed), 18)
    assert trace.commanded(after=at + delay) < 45 and "no effect" in follower.problems["pan"]


def test_a_target_that_paces_before_a_stuck_head_does_not_restart_it_for_ever():
    trace, follower = run(Loop(0.2, obey=lambda *_: 0), lambda time: 0.2 * math.sin(time), 40)
    assert trace.commanded() < 45 and follower.problems
    follower.stop()
    follower.see(41, 0.1, 0)
    assert follower.command(41)[0] > 0 and not follower.problems


@few
@given(delays, errors, st.floats(0, 0.1))
def test_a_head_that_turns_the_wrong_way_stops_and_names_the_setting(delay, error, lag):
    trace, follower = run(Loop(delay, noise=0.0005, lag=lag, obey=backwards), step(error), 8)
    assert math.degrees(abs(trace.head).max()) < 25
    follower.lose()
    assert "Set reverse_pan to true" in follower.problems["pan"]
    follower.stop()
    assert not follower.problems


@pytest.mark.parametrize("delay", [0, 0.15, 0.3])
def test_it_is_named_although_the_target_leaves_the_picture(delay):
    loop = Loop(delay, noise=0.0005, lag=0.05, obey=backwards, seen=lambda time: time < 0.6 + delay)
    assert "reverse_pan" in run(loop, lambda time: 0.1 + 0.2 * time, 5)[1].problems["pan"]


def test_that_setting_mends_it():
    _, follower = run(Loop(0.1, obey=backwards), step(0.1), 5)
    follower.configure(FollowSettings(reverse_pan=True))
    assert not follower.problems
    mended = Follower(follower.settings)
    assert Loop(0.1, obey=backwards).run(step(0.1), 4, mended).worst_error(after=3) < 1


@pytest.mark.parametrize("delay", [1.2, 1.6, 2, 3])
@pytest.mark.parametrize("error", [0.05, 0.3])
def test_a_delay_that_cannot_be_learned_stops_it(delay, error):
    trace, follower = run(Loop(delay, noise=0.0005, lag=0.05), step(error), 25)
    assert trace.commanded(after=20) == 0 and "more than 1 s late" in follower.problems["pan"]


@few
@given(delays, st.floats(0, 0.04), st.floats(1.5, 7), st.floats(-0.4, 0.4), st.floats(0, 0.003))
def test_a_sound_head_is_never_given_up(delay, sway, pace, speed, noise):
    def target(time):
        return 2 * speed * math.sin(time / 2) + sway * math.sin(pace * time) * min(3 / pace, 1)

    trace, follower = run(Loop(delay, 0.01, 15, noise, lag=0.08), target, 20)
    assert not follower.problems and trace.worst_error(after=5) < 20


def test_noise_about_a_still_target_adds_up_to_no_fault():
    trace, follower = run(Loop(0.1, frame_rate=10, noise=0.004), step(0), 90)
    assert trace.commanded() > 25 and not follower.problems


@pytest.mark.parametrize("delay", [0, 0.15, 0.3])
@pytest.mark.parametrize("speed, feedback", [(0.1, False), (0.3, False), (0.3, True)])
def test_a_jam_while_following_stops_it_within_45_degrees(delay, speed, feedback):
    jam = {"obey": lambda time, rate: rate * (time < 5), "feedback": feedback}
    trace, follower = run(Loop(delay, noise=0.0005, lag=0.05, **jam), ramp(speed), 12.5)
    assert trace.commanded(after=5) < (35 if feedback else 45)
    assert "no effect" in follower.problems["pan"]


@pytest.mark.parametrize("delay", [0.15, 0.8, 1.6, 2.5])
@pytest.mark.parametrize("start", [5, 2.5])
def test_someone_who_walks_past_is_not_the_wrong_way_however_late(delay, start):
    def passing(time):
        return math.atan2(0.8, start - 1.4 * time) - math.atan2(0.8, start)

    _, follower = run(Loop(delay, noise=0.001, lag=0.05), passing, 13)
    assert "wrong way" not in str(follower.problems)
    assert bool(follower.problems) == (delay > 1)


@pytest.mark.parametrize("reading", [0, -1])
def test_joint_states_that_never_agreed_with_the_commands_are_ignored(reading):
    loop = Loop(0.1, lag=0.05, feedback=True, reads=lambda angle: reading * angle)
    trace, follower = run(loop, step(0.3), 6)
    assert trace.worst_error(after=4) < 1 and not follower.problems


@pytest.mark.parametrize("delay", [0.1, 0.3])
def test_a_target_that_starts_gently_causes_no_stop(delay):
    """Nothing sudden shows how the head responds."""
    trace, _ = run(Loop(delay, noise=0.001, lag=0.08), lambda time: 0.008 * time**2, 12)
    assert trace.worst_error(after=0) < 2


@pytest.mark.parametrize("delay", [0, 0.05, 0.1])
def test_a_target_that_turns_back_in_an_instant_does_not_make_it_sluggish(delay):
    """Its sharp turns could be taken for the answer of a head that is too strong."""
    trace, _ = run(Loop(delay, noise=0.0005, lag=0.05), pacing(away=3), 20)
    assert trace.worst_error(after=3) < 11
