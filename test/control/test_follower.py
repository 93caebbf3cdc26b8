"""The control law, in a loop with a simulated head."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kcf_ros.control.follower import Follower, FollowSettings
from testbed.head import Loop, pacing, ramp, step

delays = pytest.mark.parametrize("delay", [0, 0.2, 0.4])
signs = st.sampled_from([-1, 1])
loops = st.builds(
    Loop,
    delay=st.floats(0, 0.4),
    jitter=st.floats(0, 0.02),
    frame_rate=st.sampled_from([6, 15, 30, 60]),
    noise=st.floats(0, 0.001),
    lag=st.floats(0, 0.1),
)


@settings(max_examples=30)
@given(loops, st.floats(0.1, 1), signs, st.floats(0, 1))
@example(Loop(0.4), 0.26, 1, 0)
@example(Loop(0.3666, 0.0034, 6, 0.00076, 0.098), 0.5, -1, 0.33)
@example(Loop(0, frame_rate=15), 1, 1, 0.5)
@example(Loop(0.4, 0.02, 15, 0.0003, 0.1), 0.1, 1, 1)
def test_a_step_settles_with_little_overshoot(loop, size, sign, at):
    trace = loop.run(step(sign * size, at), 5)
    assert trace.overshoot() < 0.2
    assert trace.worst_error(after=4) < 1


@settings(max_examples=30)
@given(loops, signs)
@example(Loop(0.4), 1)
@example(Loop(0.18, 0.01, 15, 0.001, 0.1), 1)
def test_a_moving_target_is_held_within_two_degrees(loop, sign):
    trace = loop.run(ramp(sign * 0.5), 7)
    assert trace.worst_error(after=3 if loop.frame_rate >= 30 else 4) < 2


@delays
def test_the_hold_lasts(delay):
    assert Loop(delay, noise=0.001, lag=0.1).run(ramp(0.5), 40).worst_error(after=3) < 2


@delays
@pytest.mark.parametrize("lag", [0.2, 0.4])
def test_a_sluggish_motor_is_not_taken_for_a_stuck_one(delay, lag):
    assert Loop(delay, lag=lag).run(ramp(0.5), 10).worst_error(after=6) < 2


@pytest.mark.parametrize("delay", [0.6, 0.9])
def test_a_longer_delay_is_learned(delay):
    trace = Loop(delay).run(step(0.3))
    assert trace.overshoot() < 0.2 and trace.worst_error(after=4) < 1


def test_a_delay_that_grows_is_learned_anew():
    loop = Loop(0)

    def target(time):
        loop.delay = 0.4 * (time > 4)
        return 0.3 if time < 5 else 0.6

    trace = loop.run(target, 9)
    assert trace.head.max() < 0.6 + 0.2 * 0.3 and trace.worst_error(after=8) < 1


@pytest.mark.parametrize(
    "stamp", [lambda t: t + 1e9, lambda t: -t - 1, lambda t: 3 * t, lambda t: t % 1, lambda t: 0]
)
def test_the_cameras_clock_changes_nothing(stamp):
    ours, theirs = Loop(0.3, noise=1e-4), Loop(0.3, noise=1e-4, stamp=stamp)
    assert np.array_equal(ours.run(ramp(0.5), 3).command, theirs.run(ramp(0.5), 3).command)


@delays
def test_one_unseen_frame_hardly_changes_the_command(delay):
    trace = Loop(delay, seen=lambda time: not 4 < time < 4.04).run(ramp(0.5), 5)
    assert trace.command[trace.time > 3.5] == pytest.approx(0.5, abs=0.05)


@delays
def test_motion_without_sight_ends_at_the_timeout(delay):
    trace = Loop(delay, seen=lambda time: time < 3).run(ramp(0.5), 5)
    assert trace.time[trace.command != 0].max() - delay == pytest.approx(3.23, abs=0.04)


@pytest.mark.parametrize("stamp, wobble", [(7, 0.001), (0, 0)])
def test_a_repeated_frame_is_no_sight(stamp, wobble):
    follower, moving = Follower(FollowSettings()), []
    for index in range(100):
        follower.see(index / 30, 0.2 + wobble * (index % 3), 0.1, stamp)
        moving.append(any(follower.command(index / 30)))
    assert moving == [True] * 8 + [False] * 92


def test_a_live_camera_with_one_stamp_is_followed():
    assert Loop(0.1, stamp=lambda time: 7).run(step(0.3)).worst_error(after=4) < 2


@delays
def test_a_stuck_head_winds_nothing_up_and_is_tried_again_when_the_target_moves(delay):
    loop = Loop(delay, obey=lambda time, rate: rate * (time > 4))
    trace = loop.run(lambda time: 0.2 if time < 5 else 0.4, 9)
    assert trace.command[trace.time < 5].max() < 1.05 * FollowSettings.gain * 0.2
    assert trace.overshoot() < 0.2 and trace.worst_error(after=7.5) < 1


@delays
def test_nor_does_a_target_that_sways_before_a_stuck_head(delay):
    trace = Loop(delay, obey=lambda *_: 0).run(lambda time: 0.15 + 0.03 * math.sin(2 * time), 15)
    assert trace.command.max() < FollowSettings.gain * 0.18


@delays
def test_a_head_that_jams_stops_and_regains_its_speed_when_freed(delay):
    loop = Loop(delay, obey=lambda time, rate: rate * (not 3 < time < 10))
    trace = loop.run(lambda time: 0.5 * (min(time, 3.2) + max(time - 10, 0)), 17)
    assert not trace.command[(trace.time > 6) & (trace.time < 10)].any()
    assert trace.worst_error(after=14) < 2


@delays
@pytest.mark.parametrize(
    "obey",
    [lambda _, rate: 0.4 * rate, lambda _, rate: 1.2 * rate, lambda _, r: min(max(r, -0.1), 0.1)],
    ids=["slow", "fast", "saturated"],
)
def test_a_head_that_obeys_badly_still_settles(delay, obey):
    trace = Loop(delay, obey=obey).run(step(0.4), 9)
    assert trace.overshoot() < 0.2 and trace.worst_error(after=8) < 1


@pytest.mark.parametrize("strength", [0.5, 2])
@pytest.mark.parametrize("target", [step(0.035), step(0.26), ramp(0.2)], ids=["2°", "15°", "ramp"])
def test_a_head_of_another_speed_settles(strength, target):
    loop = Loop(0.15, noise=0.0005, lag=0.05, obey=lambda _, rate: strength * rate)
    assert loop.run(target, 12).worst_error(after=7) < 2


@pytest.mark.parametrize("delay", [0, 0.15, 0.3])
@pytest.mark.parametrize("frames", [{"frame_rate": 4}, {"burst": 0.3}], ids=["4 Hz", "bursts"])
def test_scarce_bearings_do_better_than_a_proportional_law_can(delay, frames):
    trace = Loop(delay, noise=0.0005, lag=0.05, **frames).run(ramp(0.3), 10)
    assert trace.worst_error(after=3) < math.degrees(0.3 / FollowSettings.gain)


def test_bounds_hold_for_a_reversed_axis():
    follower = Follower(FollowSettings(reverse_pan=True, reverse_tilt=True))
    follower.see(0, 0.2, -0.2)
    assert follower.command(0, [(-0.3, 0.1), (-0.1, 0.5)]) == (-0.3, 0.5)


def test_the_first_command_is_the_gain_times_the_error():
    follower = Follower(FollowSettings(gain=2))
    follower.see(5, 0.1, -0.2)
    assert follower.command(5) == pytest.approx((0.2, -0.4))


def test_no_gain_is_no_motion():
    assert not Loop().run(ramp(0.5), 2, Follower(FollowSettings(gain=0))).command.any()


angles = st.floats(-math.pi, math.pi) | st.sampled_from([math.nan, math.inf])
events = st.tuples(st.floats(0, 0.3), st.sampled_from("ssstx"), angles, angles, st.integers(0, 3))


@given(st.lists(events, min_size=20), st.floats(0, 100), st.floats(0, 100), st.floats(0.02, 10))
def test_whatever_comes_the_rates_are_bounded_and_need_sight(events, gain, max_rate, timeout):
    follower = Follower(FollowSettings(gain, max_rate, timeout))
    now, seen = 0.0, -math.inf
    for pause, kind, pan, tilt, stamp in events:
        now += pause
        if kind == "s":
            follower.see(now, pan, tilt, stamp)
            seen = now if math.isfinite(pan + tilt) else seen
        elif kind == "x":
            follower.stop()
            seen = -math.inf
        limit = max_rate if now - seen < timeout else 0
        assert all(abs(rate) <= limit for rate in follower.command(now))


@delays
@pytest.mark.parametrize("hidden", [0, 0.2, -0.4], ids=["true", "at reception", "clock behind"])
def test_with_joint_states_it_settles_whatever_the_stamps_claim(delay, hidden):
    loop = Loop(delay, noise=0.0005, lag=0.05, feedback=True, hidden_delay=min(hidden, delay))
    stepped = loop.run(step(0.26), 5)
    assert stepped.overshoot() < 0.2 and stepped.worst_error(after=4) < 1
    assert loop.run(ramp(0.5), 7).worst_error(after=4) < 2


def test_stamps_undo_an_uneven_delay():
    def error(target, hidden):
        loop = Loop(0.1, 0.12, noise=0.0005, lag=0.05, hidden_delay=hidden)
        return loop.run(target, 8).worst_error(4)

    assert error(ramp(0.5), 0) < 1 and error(pacing(), 0) < error(pacing(), None)


@pytest.mark.parametrize(
    "feedback",
    [
        {"feedback_delay": 0.3},
        {"reads": lambda angle: math.remainder(angle + 2, math.tau)},
        {"reads": lambda angle: 4 * angle},
        {"reads": lambda angle: angle / 3},
    ],
    ids=["late", "wrapped", "geared up", "geared down"],
)
def test_joint_states_are_never_worse_than_none(feedback):
    plain = Loop(0.15, noise=0.0005, lag=0.05, hidden_delay=0)
    fed, follower = (
        dataclasses.replace(plain, feedback=True, **feedback),
        Follower(FollowSettings()),
    )
    error = fed.run(ramp(0.5), 8, follower).worst_error(after=3)
    assert error <= plain.run(ramp(0.5), 8).worst_error(after=3) + 0.01 < 1.5
    assert not follower.problems


@pytest.mark.parametrize("delay", [0, 0.15, 0.3])
def test_a_camera_that_has_zoomed_six_times_settles(delay):
    """Each radian that the head turns then moves the picture by six."""
    follower = Follower(FollowSettings())
    loop = Loop(delay, noise=0.0005, lag=0.05, obey=lambda _, rate: 6 * rate)
    assert loop.run(step(0.1), 10, follower).worst_error(after=5) < 0.5 and not follower.problems


def test_a_raised_timeout_revives_no_old_bearing():
    follower = Follower(FollowSettings())
    follower.see(0, 0.2, 0.1)
    assert all(follower.command(0.1)) and follower.command(1) == (0, 0)
    follower.configure(FollowSettings(timeout=10))
    assert follower.command(1.1) == (0, 0)
