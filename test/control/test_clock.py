"""The age of a picture, when the clocks of the camera, the robot and the follower differ."""

import pytest

from kcf_ros.control.clock import RobotClock


def fed(robot_time):
    clock = RobotClock()
    for index in range(101):
        clock.hear(index / 50, robot_time(index / 50))
    return clock


@pytest.mark.parametrize(
    "robot_time, stamp, own, age",
    [
        (lambda now: 500 + now, 501.85, 502, 0.15),
        (lambda now: 500 + now, 501.85, 90, 0.15),  # our clock is wrong
        (lambda now: 500 + now, 89.85, 90, 0.15),  # the camera is on ours
        (lambda now: 5 + now / 2, 5.9, 1e9, 0.2),  # a simulation at half speed
        (lambda now: 500 + now, 500.5, 502, 1.5),
        (lambda now: 500 + now, 7, 502, None),
        (lambda now: 500 + now, 503, 502, None),
        (lambda now: 0, 0, 0, None),
        (lambda now: 0, 89.9, 90, 0.1),
    ],
)
def test_a_picture_is_dated_by_the_clock_that_its_stamp_fits(robot_time, stamp, own, age):
    assert fed(robot_time).age(2, stamp, own) == (age and pytest.approx(age))


def test_the_robots_time_is_known_while_its_stamps_advance():
    assert fed(lambda now: 500 + now).time(2.1) == pytest.approx(502.1)
    assert fed(lambda now: 500 + now % 1.5).time(2) == pytest.approx(500.5)
    assert fed(lambda now: 500 + now).time(3) is None and fed(lambda now: 500).time(2) is None
