"""A head that frames a speaker, and what it does when they have gone."""

import math

import numpy as np
import pytest

from kcf_ros.control.follower import Follower, FollowSettings
from testbed.head import PRESENTER, STEP, Loop, pacing, ramp, step

feedbacks = pytest.mark.parametrize(
    "feedback", [{}, {"feedback": True, "hidden_delay": 0}], ids=["commands", "joint states"]
)


def run(target, seconds, feedback, **settings):
    loop = Loop(0.15, noise=0.0003, lag=0.05, **feedback)
    return loop.run(target, seconds, Follower(FollowSettings(**settings)))


@feedbacks
@pytest.mark.parametrize("period", [1.5, 4])
def test_a_speaker_who_sways_by_two_degrees_leaves_it_still(feedback, period):
    def sway(time):
        return math.radians(2) * math.sin(math.tau * time / period)

    assert not run(sway, 8, feedback, **PRESENTER).command.any()
    assert run(sway, 8, feedback).commanded() > 10
    walked = run(lambda time: 0.15 * min(time, 3) + sway(time), 18, feedback, **PRESENTER)
    assert not walked.commanded(after=10) and walked.worst_error(after=10) < 3


@feedbacks
def test_it_keeps_someone_who_paces_within_a_field_of_20_degrees(feedback):
    trace = run(pacing(), 16, feedback, **PRESENTER)
    half_a_body = math.degrees(0.25 / 8)
    assert trace.worst_error(after=0) < 10 - half_a_body


def test_starts_are_smooth():
    trace = run(step(0.3), 5, {}, turn_acceleration=0.5)
    assert np.diff(abs(trace.command)).max() <= 0.5 * 0.021 and trace.overshoot() < 0.1
    assert trace.worst_error(after=4) < 1


def test_the_target_is_held_at_the_point_of_aim():
    follower = Follower(FollowSettings(gain=1, aim_left=0.1, aim_up=0.05))
    follower.see(0, 0.1, -0.05)
    assert follower.command(0) == (0, 0)
    # A target at the centre is too far right, and too low.
    follower.see(0.001, 0, 0)
    assert follower.command(0.001) == pytest.approx((-0.1, 0.05))


@pytest.mark.parametrize(
    "on_loss, searching, turned", [("stop", True, 0), ("turn", False, 0), ("turn", True, 0.6)]
)
def test_it_turns_on_after_a_loss_only_if_asked_and_the_tracker_searches(
    on_loss, searching, turned
):
    follower = Follower(FollowSettings(on_loss=on_loss))
    follower.searching = searching
    trace = Loop(seen=lambda time: time < 3).run(ramp(0.3), 8, follower)
    assert trace.command[trace.time > 3.25].sum() * STEP == pytest.approx(turned, abs=0.05)
    assert not trace.commanded(after=5.5)


@pytest.mark.parametrize("reverse", [False, True])
def test_it_goes_home_after_a_while_without_the_target(reverse):
    follower = Follower(FollowSettings(home_after=2, pan_home=-0.2, reverse_pan=reverse))
    joint, sign, path = 0.0, -1 if reverse else 1, []
    for index in range(450):
        follower.measure(index / 50, "pan", joint)
        if index < 150:
            follower.see(index / 50, sign * (0.5 - joint), 0, index)
        joint += follower.command(index / 50)[0] / 50
        path.append(joint)
    assert path[149] == pytest.approx(0.5, abs=0.01) and path[245] == pytest.approx(0.5, abs=0.01)
    assert path[-1] == pytest.approx(-0.2, abs=0.01) and not follower.is_active(9)
