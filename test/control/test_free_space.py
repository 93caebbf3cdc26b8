"""A base among people and walls: it hits nothing, and drives nowhere blind."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from testbed.base import BODY, Chase, IdealEye, Scanner, corner, walk

RECIPE = {"max_speed": 1.6, "on_loss": "pursue"}
# The base has come up to them before they walk off.
AWAY = walk(1.2, 2.5, start=3)


class Blinded(IdealEye):
    """From the eighth second on. Just before that, its range is `misread` metres too long."""

    misread = 0.0

    def look(self, time, base, target):
        return super().look(time, base, target + self.misread * (time > 7.5)) if time < 8 else None


@settings(max_examples=8)
@given(st.floats(0.5, 1.5), st.floats(-0.3, 0.3), st.floats(0.5, 2), st.sampled_from([70, 359]))
def test_it_stops_before_someone_who_steps_in_and_says_so(speed, aside, distance, field):
    owner = walk(speed, distance + 1, start=3)
    spot = owner(7).real - 0.3 + 1j * aside
    other = walk(1.5, spot - 1.5j, spot, start=6)
    chase = Chase(scanner=Scanner(field, others=[other]))
    drive = chase.run(owner, 14, distance=distance, **RECIPE).during(7)
    nearest = abs(drive.place - spot).min() - BODY
    assert min(0.7, distance) - 0.03 < nearest < 0.9 and drive.says("blocked")[-1]


def test_it_goes_on_when_they_step_aside():
    other = walk(1.0, 5, 5 + 3j, start=9)
    drive = Chase(scanner=Scanner(others=[other])).run(walk(1.0, 2.5, 9, start=3), 18, **RECIPE)
    assert drive.says("blocked").any() and not drive.says("blocked")[-1] and drive.range[-1] < 1.7


def test_a_pursuit_says_that_it_is_blocked_and_goes_on_when_the_way_is_free():
    other = walk(1.5, 7.6 - 1.5j, 7.6, start=6.5)
    leaving = walk(1.5, 7.6, 7.6 + 3j, start=12)
    scanner = Scanner(others=[lambda time: other(time) if time < 12 else leaving(time)])
    drive = Chase(Blinded(), scanner=scanner).run(AWAY, 17, **RECIPE)
    waiting = drive.during(10.5, 12)
    assert waiting.says("blocked").all() and waiting.place.real.max() < 7.6 - BODY - 0.67
    assert drive.place[-1].real > 7.7 and not drive.says("blocked")[-1]


@pytest.mark.parametrize("door, passes", [(0.8, True), (0.6, True), (0.4, False)])
def test_it_passes_a_doorway_that_it_fits_through(door, passes):
    walls = [(complex(5, side * door / 2), complex(5, side * 5)) for side in (1, -1)]
    chase = Chase(IdealEye(walls=walls), scanner=Scanner(359, walls))
    drive = chase.run(walk(1.0, 2.5, 9, start=3), 18, **RECIPE)
    assert (drive.range[-1] < 1.7) == passes and drive.says("blocked").any() != passes
    assert not passes or drive.speed[(drive.place.real > 3) & (drive.place.real < 6)].min() > 0.3


@pytest.mark.parametrize("misread, jump", [(0, 0), (4, 0), (0, 0.12), (0, 5)])
def test_a_pursuit_stops_short_of_someone_who_is_still_there(misread, jump):
    eye = Blinded()
    eye.misread = misread
    reports = lambda time, place, heading: (place - jump * (time > 8.2), heading)  # noqa: E731
    chase = Chase(eye, scanner=Scanner(), reports=reports)
    drive = chase.run(walk(1.2, 2.5, start=3, until=8), 14, **RECIPE)
    assert 0.7 + BODY - 0.03 < drive.range.min() < 1.3 and drive.speed[-1] == 0


def nothing_known(time, base, target):
    scan = Scanner()(time, base, target)
    return scan._replace(ranges=scan.ranges if time < 8 else scan.ranges * math.nan)


@pytest.mark.parametrize(
    "scanner, seconds", [(None, 0), (Scanner(works=lambda time: time < 8), 0.4), (nothing_known, 0)]
)
def test_it_drives_nowhere_that_it_has_not_just_seen(scanner, seconds):
    drive = Chase(Blinded(), scanner=scanner).run(AWAY, 14, **RECIPE)
    blind = drive.during(8 + 0.15 + 0.27 + seconds)
    assert drive.during(7, 8).speed.min() > 1 and not blind.speed.any() and blind.rate.any()


def test_a_sensor_that_falls_silent_stops_it_until_it_is_told_to_go_on():
    def meanwhile(time, follower):
        if 9 <= time < 9.02:
            follower.retry()

    scanner = Scanner(works=lambda time: time < 6)
    drive = Chase(scanner=scanner, meanwhile=meanwhile).run(AWAY, 11, **RECIPE)
    stopped = drive.during(7, 9)
    assert not stopped.speed.any() and stopped.says("depth has fallen silent").all()
    assert drive.speed[-1] > 1


def test_it_does_not_back_into_a_wall_that_a_lidar_sees():
    scanner = Scanner(359, [(-1.2 - 5j, -1.2 + 5j)])
    drive = Chase(scanner=scanner).run(walk(0.3, 1.5, 0), 6, max_backup_speed=0.4)
    assert drive.place.real.min() == pytest.approx(-0.5, abs=0.05)


@pytest.mark.parametrize("width, clearance", [(1.2, 0.3), (2.5, 0.45)])
def test_it_keeps_off_a_corners_inner_wall_after_that_has_left_the_view(width, clearance):
    walls = corner(7, width)
    chase = Chase(IdealEye(walls=walls), scanner=Scanner(walls=walls))
    drive = chase.run(walk(1.0, 2.5, 7, 7 + 5j, start=3), 24, **RECIPE)
    assert np.abs(drive.place - complex(7 - width / 2, width / 2)).min() > clearance
    assert drive.seen[-1] and drive.range[-1] < 1.7
