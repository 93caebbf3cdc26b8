"""Position goals for a joint."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.control.joint import Joint
from kcf_ros.ros.urdf import joint_limits

steps = st.lists(st.tuples(st.floats(0, 0.7), st.floats(-3, 3), st.floats(0, 1)), min_size=30)


@given(st.floats(-2, 2), steps)
def test_goals_stay_near_the_joint_and_never_lead_out_of_its_limits(start, steps):
    joint, now, position = Joint(), 0.0, start
    for pause, rate, obedience in steps:
        now += pause
        joint.measure(now, position)
        lowest, highest = joint.advance(now, -1, 1)
        end = joint.turn(min(max(rate, lowest), highest))
        assert min(start, -1) - 1e-9 <= end <= max(start, 1) + 1e-9
        assert abs(joint.goal - position) < 0.251 and abs(end - joint.goal) < 0.301
        position += obedience * (joint.goal - position)


def test_limits_are_read_from_the_robots_own_joints():
    urdf = """<?xml version="1.0"?><robot>
      <joint name="a" type="revolute"><limit lower="-1" upper="2.5e-1"/></joint>
      <joint name="b" type="continuous"><limit effort="1"/></joint>
      <ros2_control><joint name="a"/></ros2_control></robot>"""
    assert joint_limits(urdf) == {"a": (-1, 0.25)}
    for broken in ("", "<robot>", urdf.replace("-1", "${low}")):
        with pytest.raises(ValueError):
            joint_limits(broken)


@pytest.mark.parametrize("delay", [0, 0.3])
def test_a_late_or_wrapped_position_does_not_hold_the_goal_back(delay):
    joint, goals = Joint(), [3.0] * 16
    for index in range(200):
        joint.measure(index / 50, math.remainder(goals[-1 - round(delay * 50)], math.tau), delay)
        joint.advance(index / 50, -100, 100)
        joint.turn(1.5)
        goals.append(joint.goal)
    assert goals[-1] == pytest.approx(3 + 1.5 * 199 / 50, abs=0.05)
