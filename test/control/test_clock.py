"""The age of a measurement, when the clocks of the camera, the robot and the follower differ."""

import pytest

from kcf_ros.control.clock import RobotClock


def fed(robot_time, own_time):
    clock = RobotClock()
    for index in range(101):
        clock.hear(index / 50, robot_time(index / 50), own_time(index / 50))
    return clock


def since(start, speed=1):
    return lambda now: start + speed * now


@pytest.mark.parametrize(
    "robot_time, own_time, stamp, age",
    [
        (since(500), since(500), 501.85, 0.15),
        (since(500), since(88), 501.85, 0.15),  # our clock is wrong
        (since(500), since(88), 89.85, 0.15),  # the camera is on ours
        (since(5, 0.5), since(5, 0.5), 5.9, 0.2),  # a simulation at half speed
        (since(499.6), since(500), 501.85, 0.15),  # the feedback is late
        (since(500), since(500), 500.5, 1.5),
        (since(500), since(500), 7, None),
        (since(500), since(500), 503, None),
        (since(0, 0), since(0, 0), 0, None),
        (since(0, 0), since(88), 89.9, 0.1),
    ],
)
def test_a_picture_is_dated_by_the_clock_that_its_stamp_fits(robot_time, own_time, stamp, age):
    assert fed(robot_time, own_time).age(2, stamp, own_time(2)) == (age and pytest.approx(age))


@pytest.mark.parametrize("skew", [0, 3600, -3600])
def test_feedback_in_bursts_is_dated_by_its_stamps(skew):
    clock = RobotClock()
    for arrival in (0.4, 0.8, 1.2):
        ages = [
            clock.hear(arrival, 4000 + arrival - age, 4000 + skew + arrival) for age in (0.3, 0)
        ]
    assert ages == pytest.approx([0.3, 0], abs=1e-6) and clock.skew(1.2) == pytest.approx(skew)


@pytest.mark.parametrize("late", [0.25, 0.5, 0.9])
def test_late_feedback_beside_a_prompt_camera_is_no_other_clock(late):
    clock = fed(since(500 - late), since(500))
    clock.age(2, 501.9, 502)
    assert clock.hear(2.02, 502.02 - late, 502.02) == pytest.approx(late) and clock.skew(2.02) == 0


def test_the_skew_is_known_while_the_robots_stamps_advance():
    assert fed(since(500), since(88)).skew(2.1) == pytest.approx(-412)
    assert fed(lambda now: 500 + now % 1.5, since(88)).skew(2) == pytest.approx(-410.5)
    assert (
        fed(since(500), since(88)).skew(3) is None and fed(since(500, 0), since(0)).skew(2) is None
    )
