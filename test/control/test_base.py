"""The base's law, in a loop with a simulated base and an ideal tracker."""

import dataclasses
import math

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kcf_ros.control.base import BaseFollower
from kcf_ros.control.settings import FollowSettings
from testbed.base import Chase, IdealEye, Scanner, corner, held, walk

ROBOTS = {
    "odometry": {},
    "stamps alone": {"odometry": False},
    "neither": {"odometry": False, "hidden_delay": None},
}
robots = pytest.mark.parametrize("robot", ROBOTS.values(), ids=ROBOTS)
odometries = pytest.mark.parametrize("odometry", [True, False])
FAST = {"max_speed": 1.6}


def change(at, **values):
    def meanwhile(time, follower):
        if time >= at and not vars(follower.settings).items() >= values.items():
            follower.configure(dataclasses.replace(follower.settings, **values))

    return meanwhile


@settings(max_examples=10)
@given(
    st.floats(0.3, 1.5),
    st.floats(1, 3),
    st.floats(0, 0.4),
    st.floats(0, 0.03),
    st.sampled_from([0, 0.3, None]),
    st.booleans(),
)
@example(1.4, 1.5, 0.15, 0.01, 0, True)
@example(1.4, 1.5, 0.15, 0.01, None, False)
@example(1.5, 1.5, 0.4, 0.01, 0.3, True)
def test_it_stops_short_of_a_walker_who_halts(speed, distance, delay, noise, hidden, odometry):
    speed = speed if odometry else speed / 3.5
    chase = Chase(IdealEye(noise), delay, odometry, hidden_delay=hidden and min(hidden, delay))
    path = walk(speed, distance + 1, start=3, until=10, sway=0.03)
    drive = chase.run(path, 15, distance=distance, **FAST)
    assert drive.range.min() > distance - 0.3
    assert drive.range[-1] < distance + 0.2 and drive.speed[-1] < 0.1
    assert drive.during(8, 10).speed.mean() == pytest.approx(speed, abs=0.25)
    assert drive.speed.min() >= 0 and np.diff(drive.speed).max() <= 0.02 + 1e-9
    # A range with no noise at all can look frozen for a moment.
    assert not drive.says("stopped:").any() and drive.says("stopped").mean() < 0.03


@pytest.mark.parametrize("speed", [0.5, 1.4])
def test_it_trails_by_what_it_needs_to_stop_and_little_more(speed):
    steady = Chase().run(walk(speed, 2.5, start=3), 13, **FAST).during(11)
    needed = speed * (0.15 + 0.1) + speed**2 / 2
    assert needed < steady.range.mean() - 1.5 < needed + 0.5 * speed
    assert steady.speed.std() < 0.03


@robots
def test_it_comes_up_to_a_standing_target_and_stays(robot):
    drive = Chase(**robot).run(walk(0, 4 + 1j), 11)
    assert drive.range.min() == pytest.approx(1.5, abs=0.07)
    assert not drive.during(9).speed.any() and abs(drive.bearing[-1]) < 0.03


def test_it_has_stopped_when_someone_who_turns_back_reaches_the_distance():
    drive = Chase().run(walk(1.0, 1.5, 8, 0), 10, **FAST)
    coming = drive.during(6.5)
    assert not coming.speed[coming.range < 1.2].any() and coming.range.min() < 1.2


def test_it_backs_up_only_if_allowed():
    assert not Chase().run(walk(0, 1), 3).speed.any()
    drive = Chase().run(walk(0, 1), 6, max_backup_speed=0.2)
    assert drive.speed.min() == -0.2 and drive.range[-1] == pytest.approx(1.5, abs=0.05)


def test_without_a_fresh_range_it_only_turns():
    drive = Chase(IdealEye(ranged=lambda time: 1 < time < 3), 0).run(walk(0, 6 + 2j), 5)
    moving = drive.time[drive.speed > 0]
    assert moving.min() > 1 and 3 < moving.max() < 3.25 and abs(drive.bearing[49]) < 0.05
    assert drive.says("No range")[-1]


@odometries
@pytest.mark.parametrize("at", [0, 5])
def test_a_frozen_picture_does_not_drive_it_on(at, odometry):
    chase = Chase(IdealEye(frozen_at=at), odometry=odometry)
    drive = chase.run(walk(0.5, 2.5), at + 7).during(at)
    assert abs(drive.place[-1] - drive.place[0]) < 1.3 and drive.speed[-1] == 0
    assert drive.says("repeats one picture")[-1]


HOLDS = {
    "walks on": (walk(1.0, 1.5, until=12), 4),
    "waits": (walk(1.0, 1.5, until=5), 4),
    "is approached": (walk(0, 7), 3),
    "stands from the start": (walk(0, 4), 0),
}


@pytest.mark.parametrize("person", HOLDS)
def test_a_held_base_says_so_asks_for_little_and_goes_on_gently(person):
    path, start = HOLDS[person]
    drive = Chase(obey=held(start, start + 6)).run(path, start + 21, **FAST)
    end = drive.during(start + 2, start + 6)
    assert end.says("held").all() and end.speed.max() <= 0.35
    assert np.diff(drive.speed).max() <= 0.02 + 1e-9 and not drive.says("held")[-1]
    assert drive.range.min() > 1.4 and drive.range[-1] < 1.7


def test_without_odometry_a_held_base_has_nothing_to_lunge_with():
    path = walk(0.4, 2.5, start=3, until=14)
    drive = Chase(odometry=False, obey=held(6, 10)).run(path, 24, **FAST)
    assert drive.speed.max() <= 0.5 and drive.range.min() > 1.4 and drive.range[-1] < 1.7


def test_a_base_that_was_held_while_it_turned_goes_on():
    drive = Chase(obey=held(0, 6)).run(walk(0, 1.5 + 0.4j), 10)
    assert abs(drive.during(4, 6).rate).max() <= 0.35 and drive.during(4, 6).says("held").any()
    assert abs(drive.bearing[-1]) < 0.03


def test_a_base_that_ignores_small_commands_follows():
    def obey(time, *command):
        return tuple(each * (abs(each) > 0.3) for each in command)

    drive = Chase(obey=obey).run(walk(0.8, 2.5, 6 + 3j, start=2), 14, **FAST)
    assert drive.seen.all() and not drive.says("The base is")[-1]
    assert 1.4 < drive.range[-1] < 1.8 and abs(drive.bearing[-1]) < 0.11


def test_a_base_that_is_slowed_winds_nothing_up():
    slowed = Chase(obey=lambda time, speed, rate: (0.3 * speed, rate))
    assert slowed.run(walk(1.0, 2), 6, **FAST).speed.max() < 0.9


@robots
@pytest.mark.parametrize("aside, speed", [(0.6, 1.4), (-0.5, 1.0)])
def test_someone_who_walks_past_is_no_fault_and_is_found_by_turning(robot, aside, speed):
    path = walk(speed, complex(4, aside), complex(-3, aside), start=1, sway=0.03)
    drive = Chase(**robot).run(path, 14, on_loss="turn", **FAST)
    assert not drive.seen.all() and not drive.says("stopped").any()
    assert drive.seen[-1] and drive.range[-1] < 1.8
    blind = np.convolve(drive.seen, np.ones(22))[: len(drive.seen)] == 0
    assert blind.any() and not drive.speed[blind].any()


@robots
@pytest.mark.parametrize("delay", [0.8, 1.5])
def test_late_pictures_are_not_the_wrong_way(robot, delay):
    drive = Chase(delay=delay, **robot).run(walk(1.0, 2 + 0.4j, until=6), 11, **FAST)
    assert not drive.says("wrong way").any() and drive.range.min() > 1.2
    assert drive.says("late").any() == (delay > 1)


@odometries
def test_a_base_that_turns_the_wrong_way_stops_until_the_next_choice(odometry):
    def meanwhile(time, follower):
        if 4 <= time < 4.02:
            follower.stop()

    wrong = {"odometry": odometry, "obey": lambda time, speed, rate: (speed, -rate)}
    drive = Chase(meanwhile=meanwhile, **wrong).run(walk(0, 1.5 + 0.2j), 4.1)
    assert drive.during(2, 4).says("Set reverse_pan to true").all()
    assert not drive.during(2, 4).rate.any() and not drive.says("wrong way")[-1]
    mended = Chase(**wrong).run(walk(0, 3 + 0.5j), 7, reverse_pan=True)
    assert abs(mended.bearing[-1]) < 0.03 and mended.range[-1] < 1.7


def test_a_base_that_drives_against_its_odometry_stops():
    drive = Chase(obey=lambda time, speed, rate: (-speed, rate)).run(walk(0, 3), 4)
    assert abs(drive.place[-1]) < 0.4 and drive.says("drives the wrong way")[-1]


RUNAWAYS = {
    "camera backwards": ({"mounting": math.pi}, -1),
    "that without odometry": ({"mounting": math.pi, "odometry": False}, -1),
    "motors reversed": ({"odometry": False, "obey": lambda time, *both: np.negative(both)}, 1),
}


@pytest.mark.parametrize("robot", RUNAWAYS)
@pytest.mark.parametrize("speed, start", [(0, 3), (0.5, 1.5), (1.2, 1.5)])
def test_a_base_that_runs_from_its_target_stops_within_a_metre(robot, speed, start):
    options, side = RUNAWAYS[robot]
    path = walk(speed, side * start, side * 100)
    drive = Chase(scanner=Scanner(), **options).run(path, 12, on_loss="pursue", **FAST)
    assert abs(drive.place).max() < 1 and drive.says("wrong way")[-1]


def test_its_first_start_after_a_walker_is_tested_by_one_stop():
    drive = Chase().run(walk(1.2, 1.5, until=9, sway=0.03), 9, **FAST)
    assert (np.diff(drive.speed) < -0.3).sum() == 1 and not drive.says("stopped").any()


def round_the_corner(speed, robot, walls=True, scans=True, **parameters):
    walls = corner(7) * walls
    chase = Chase(IdealEye(walls=walls), scanner=Scanner(walls=walls) if scans else None, **robot)
    path = walk(speed, 3.5, 7, 7 + 7j, start=3, sway=0.03)
    return chase.run(path, 10.5 / speed + 12, distance=2.5, **FAST, **parameters)


@pytest.mark.parametrize("scans", [False, True])
@pytest.mark.parametrize("speed", [0.5, 1.2])
def test_by_default_it_keeps_to_the_path_at_a_corner_and_stops_without_sight(speed, scans):
    drive = round_the_corner(speed, {}, scans=scans)
    blind = drive.during(drive.time[drive.seen].max() + 0.15 + 0.27)
    assert drive.off_path() < 0.4 and drive.place[-1].real > 3
    assert len(blind.time) and not blind.speed.any() and not blind.rate.any()


@pytest.mark.parametrize(
    "robot, speed",
    [("odometry", 0.6), ("odometry", 1.2), ("stamps alone", 0.45), ("neither", 0.45)],
)
def test_it_pursues_round_a_corner_on_the_path_and_finds_the_walker(robot, speed):
    drive = round_the_corner(speed, ROBOTS[robot], on_loss="pursue")
    assert not drive.seen.all() and drive.off_path() < 0.4
    assert drive.seen[-1] and drive.range.min() > 2.2 and drive.range[-1] < 2.8


@pytest.mark.parametrize("on_loss", ["stop", "pursue"])
@pytest.mark.parametrize("scans", [False, True])
def test_on_an_open_floor_it_keeps_the_walker_in_view_round_a_corner(on_loss, scans):
    drive = round_the_corner(1.0, {}, walls=False, scans=scans, on_loss=on_loss)
    assert drive.seen.all() and drive.range[-1] < 2.7
    assert drive.says("It waits").any() != scans


def test_it_keeps_someone_in_view_who_walks_off_to_one_side():
    path = walk(1.2, 1.5, 1.5 + 5j, start=1)
    drive = Chase(scanner=Scanner()).run(path, 12, on_loss="pursue", **FAST)
    assert drive.seen.all() and drive.range[-1] < 1.7


@pytest.mark.parametrize("side", [1, -1])
def test_it_sweeps_for_someone_who_turned_off_unseen(side):
    class Blinded(IdealEye):
        def look(self, time, base, target):
            return None if 1 < time < 4 else super().look(time, base, target)

    path = walk(1.2, 1.5, 0.5 + 3j * side, start=1)
    drive = Chase(Blinded(), scanner=Scanner()).run(path, 16, on_loss="turn")
    assert not drive.during(1.1, 4).seen.any() and drive.seen[-1] and drive.range[-1] < 1.7


def test_it_does_not_pursue_when_the_tracker_falls_silent():
    def silence(time, follower):
        follower.searching = False

    drive = round_the_corner(1.2, {"meanwhile": silence}, on_loss="pursue")
    blind = drive.during(drive.time[drive.seen].max() + 0.15 + 0.27)
    assert len(blind.time) and not blind.speed.any() and not blind.rate.any()


def test_a_raised_timeout_revives_no_old_sight():
    follower = BaseFollower(FollowSettings())
    follower.see(0, 0.1, 0)
    follower.locate(0, 4, 0.4)
    assert all(follower.command(0.1)) and follower.command(1) == (0, 0)
    follower.configure(FollowSettings(timeout=10))
    assert follower.command(1.1) == (0, 0)


def test_reverse_travel_takes_effect_only_after_a_gentle_stop():
    drive = Chase(meanwhile=change(6, reverse_travel=True)).run(walk(1.0, 2.5, start=2), 7.5)
    assert drive.speed.max() > 0.75 and drive.speed[-1] < 0
    assert abs(np.diff(drive.speed)).max() <= 0.02 + 1e-9


def test_a_camera_that_faces_backwards_is_followed_with_odometry():
    follower, place = BaseFollower(FollowSettings(reverse_travel=True)), 0.0
    for index in range(400):
        follower.measure(index / 50, place, 0, 0)
        follower.see(index / 50, 0, 0, index + 1, 0)
        follower.locate(index / 50, 4 + place, 0, index + 1, 0)
        place += follower.command(index / 50)[0] / 50
    assert place == pytest.approx(-2.5, abs=0.05) and not follower.problems(8)


@pytest.mark.parametrize(
    "reset",
    [
        lambda place, heading: (50 + 1j * place, heading + math.pi / 2),
        lambda place, heading: (place - 0.5, heading),
        lambda place, heading: (complex(math.nan), heading),
    ],
    ids=["reset", "small jump", "silence"],
)
def test_odometry_that_is_reset_or_ends_does_not_move_the_target(reset):
    chase = Chase(reports=lambda time, *pose: reset(*pose) if time >= 7 else pose)
    drive = chase.run(walk(1.0, 2.5, start=3, until=8), 14, **FAST)
    assert drive.off_path() < 0.1 and drive.range.min() > 1.4 and drive.range[-1] < 1.7


@pytest.mark.parametrize("delay, burst", [(0.25, 0), (0.5, 0), (0, 0.4), (0.2, 0.3)])
def test_late_odometry_does_as_well_as_prompt(delay, burst):
    def run(**odometry):
        path = walk(1.0, 2.5 + 0.5j, 6 + 2j, 9 - 1j, 12, start=3, sway=0.03)
        return Chase(scanner=Scanner(), **odometry).run(path, 18, **FAST)

    prompt, late = run(), run(odometry_delay=delay, odometry_burst=burst)
    assert late.seen.all() and not late.says("The base is").any()
    assert abs(late.bearing - prompt.bearing).max() < math.radians(5)
    assert abs(late.place - prompt.place).max() < 0.3 and late.range.min() > 1.4


numbers = st.floats(-1, 1e6) | st.sampled_from([math.nan, math.inf, 0.0, 3.0])
events = st.tuples(st.floats(0, 0.3), st.none() | numbers, st.none() | numbers, numbers)


@given(st.lists(events, min_size=20))
def test_whatever_comes_the_commands_are_bounded_and_the_speed_needs_a_range(events):
    follower, now, ranged = BaseFollower(FollowSettings()), 0.0, -math.inf
    for stamp, (pause, metres, odometry, yaw) in enumerate(events):
        now += pause
        follower.see(now, 0, 0, stamp)
        if odometry is not None:
            follower.measure(now, odometry, 0, yaw)
        if metres is not None:
            follower.locate(now, metres, 0, stamp)
            ranged = now if 0 < abs(metres) < math.inf else ranged
        speed, rate = follower.command(now)
        assert 0 <= speed <= 0.8 * (now < ranged + 0.25) and abs(rate) <= 1
