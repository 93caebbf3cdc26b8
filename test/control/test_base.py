"""The base's law, in a loop with a simulated base."""

import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kcf_ros.control.follower import Follower, FollowSettings
from kcf_ros.control.pace import Pace
from testbed.base import Chase, walk


@settings(max_examples=12)
@given(st.floats(0, 0.3), st.floats(0, 0.05), st.sampled_from([2, 1e6]), st.floats(1, 3))
@example(0.3, 0, 1e6, 1.5)
def test_a_walker_is_kept_at_the_distance(delay, noise, radius, distance):
    drive = Chase(delay, noise).run(walk(0.5, distance, radius=radius), 9, distance=distance)
    assert abs(drive.range - distance)[drive.time > 2.5].max() < 0.25
    assert drive.speed.min() >= 0 and drive.speed.max() <= FollowSettings.max_speed
    assert abs(np.diff(drive.speed)).max() <= 0.02 * FollowSettings.max_acceleration + 1e-9


@pytest.mark.parametrize("delay", [0, 0.3])
def test_it_comes_up_to_a_standing_target_and_stops_behind_one_that_halts(delay):
    assert Chase(delay).run(walk(0, 4), 8).range.min() == pytest.approx(1.5, abs=0.05)
    halted = Chase(delay).run(walk(0.5, until=6), 9)
    assert halted.range.min() > 1.15 and halted.speed[-1] == 0


def test_it_backs_up_only_if_allowed():
    assert not Chase(0.1).run(walk(0, 1), 3).speed.any()
    drive = Chase(0.1).run(walk(0, 1), 6, max_backup_speed=0.2)
    assert drive.speed.min() == -0.2 and drive.range[-1] == pytest.approx(1.5, abs=0.05)


def test_without_a_fresh_range_it_only_turns():
    drive = Chase(ranged=lambda time: 1 < time < 3).run(lambda _: (6, 2), 5)
    moving = drive.time[drive.speed > 0]
    assert moving.min() > 1 and 3 < moving.max() < 3.25 and abs(drive.bearing[99]) < 0.05


@pytest.mark.parametrize("at", [0, 5])
def test_a_frozen_picture_does_not_drive_it_on(at):
    drive = Chase(0.1, frozen_at=at).run(walk(0.5, 2.5), 12)
    assert drive.travelled[-1] - drive.travelled[100 * at] < 1.3 and drive.speed[-1] == 0


def test_a_base_that_was_blocked_goes_on_when_the_target_does():
    def target(time):
        return 3 + 0.5 * max(time - 5, 0), 0

    drive = Chase(0.1, free=lambda time: time > 4).run(target, 14)
    assert not drive.speed[300:500].any() and drive.range[-1] == pytest.approx(1.5, abs=0.25)


@pytest.mark.parametrize("degrees, expected", [(0, 0.8), (-24, 0.38), (40, 0)])
@pytest.mark.parametrize("backwards", [False, True])
def test_it_slows_while_the_target_is_off_centre(degrees, expected, backwards):
    follower = Follower(FollowSettings(max_acceleration=50, reverse_travel=backwards))
    pace = Pace()
    follower.see(0, math.radians(degrees), 0)
    pace.see(0, 5)
    assert pace.drive(0, follower)[0] == pytest.approx(expected * (1 - 2 * backwards), abs=0.01)


ranges = st.floats(-1, 1e6) | st.sampled_from([math.nan, math.inf])


@given(st.lists(st.tuples(st.floats(0, 0.3), st.none() | ranges), min_size=20))
def test_whatever_comes_the_speed_is_bounded_and_needs_a_range(events):
    follower, pace, now, ranged = Follower(FollowSettings()), Pace(), 0.0, -math.inf
    for stamp, (pause, metres) in enumerate(events):
        now += pause
        follower.see(now, 0, 0, stamp)
        if metres is not None:
            pace.see(now, metres, stamp)
            ranged = now if 0 < metres < math.inf else ranged
        assert 0 <= pace.drive(now, follower)[0] <= 0.8 * (now - ranged < 0.25)
