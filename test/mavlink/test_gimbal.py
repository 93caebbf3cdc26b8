"""The gimbal, against autopilots that follow PX4's and ArduPilot's rules."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("pymavlink")

from pymavlink.dialects.v20 import common as mav

from testbed import gimbals
from testbed.autopilot import AUTOPILOT, CAMERA, DENIED, GOAL, HEARTBEAT, STATION, of_kind, packed
from testbed.bridged import Bridged
from testbed.gimbals import CONFIGURE, ArduPilot, Px4, attitude_status, euler
from testbed.overflight import drive_past

TAKE, RELEASE = (1, 100, -1, -1), (-3, -3, -1, -1)
DEVICE = (1, 154)
RETRACTED = "The gimbal is retracted: deploy it to follow"
BOTH = pytest.mark.parametrize("kind", [Px4, ArduPilot])


def following(autopilot, pan_left=0.0, tilt_down=0.0, seconds=1):
    bench = Bridged(autopilot)
    bench.rates = pan_left, tilt_down
    bench.see()
    bench.run(seconds)
    return bench


def requests(sent):
    commands = (each for each in of_kind("COMMAND_LONG", sent) if each.command == CONFIGURE)
    return [(each.param1, each.param2, each.param3, each.param4) for each in commands]


def report(degrees, flags=gimbals.IN_VEHICLE_FRAME, sender=AUTOPILOT, device=1):
    return packed(attitude_status(np.radians(degrees), flags, device), sender)


def held_by(holder, device=1):
    status = mav.MAVLink_gimbal_manager_status_message(0, 0, device, *holder, 0, 0)
    return packed(status, AUTOPILOT)


@BOTH
def test_it_turns_at_the_followers_rates_from_where_the_gimbal_was(kind):
    bench = following(kind(-0.4, 0.9))
    assert bench.autopilot.angles == pytest.approx((0, -0.4, 0.9), abs=1e-4)
    bench.rates = 0.25, 0.125  # to the left and down
    bench.run(1.98)
    bench.rates = math.nan, 0.0
    bench.run(0.02)
    bench.rates = 0.0, 0.0
    bench.run(0.1)
    # The yaw is the pan over the cosine of the pitch, summed along the way.
    yaw = 0.9 - 0.5 * np.mean(1 / np.cos(np.linspace(0.4, 0.65)))
    assert bench.autopilot.angles == pytest.approx((0, -0.65, yaw), abs=0.01)


@pytest.mark.parametrize("pitch", [15, 0, -45, -70])
def test_a_pan_moves_the_optical_axis_as_far_at_any_pitch(pitch):
    bench = following(Px4(math.radians(pitch)))
    bench.rates = -0.1, 0.0
    bench.run(1.02)
    assert bench.autopilot.angles[2] * math.cos(math.radians(pitch)) == pytest.approx(0.1, 0.01)


@pytest.mark.parametrize("pan_left", [0.3, 20, 1e30])
def test_at_the_nadir_yaw_turns_the_right_way_and_half_a_turn_a_second_at_most(pan_left):
    bench = following(Px4(math.radians(-89)))
    bench.rates = pan_left, 0.0
    bench.run(0.1)
    assert bench.autopilot.rates[2] == pytest.approx(-math.pi, 0.01)


@pytest.mark.parametrize(
    ("kind", "speed", "aside", "worst"),
    [
        (Px4, 10, 20, 6),
        (Px4, 10, 6, 10),
        (ArduPilot, 10, -6, 10),
        (ArduPilot, 5, 1, 10),
        (Px4, 10, 0, 21),
        (Px4, 20, 20, 12),
    ],
)
def test_a_car_that_passes_below_stays_in_view(kind, speed, aside, worst):
    result = drive_past(kind, speed, aside, reach=3 * speed)
    assert not result.faults and not result.left_view
    assert result.worst < worst and result.last < 4


def test_the_stand_in_for_px4_runs_away_on_rates():
    px4 = Px4(lean=math.radians(2))
    px4.hear(mav.MAVLink_gimbal_manager_set_attitude_message(1, 1, 12, 0, [math.nan] * 4, 0, 0, 0))
    for _ in range(25):
        px4.step()
    assert math.degrees(px4.angles[1]) == pytest.approx(-50)


@pytest.mark.parametrize("lean", [2, -20, 40])
def test_px4s_stabilised_servos_hold_the_horizon_while_we_steer_and_after(lean):
    px4 = Px4(-0.3)
    bench = following(px4)
    for state in ("tracking", "idle"):
        bench.lose(state)
        px4.lean += math.radians(lean) / 2
        bench.run(3)
        assert px4.angles[1] + px4.lean == pytest.approx(-0.3, abs=1e-4)


def test_px4s_servos_on_a_leaning_vehicle_step_once_by_the_lean():
    px4 = Px4(-0.3, lean=0.1)
    following(px4, seconds=5)
    assert px4.angles[1] == pytest.approx(-0.4, abs=1e-4)


@BOTH
def test_the_gimbal_stops_by_itself_when_the_node_dies(kind):
    bench = following(kind(lag=0.1), 0.5, 0.2)
    bench.uplink, then = False, bench.autopilot.angles
    bench.run(5)
    assert abs(bench.autopilot.angles - then).max() < math.radians(4) < abs(then[2])


def test_a_goal_waits_at_the_gimbals_limits_and_leaves_them_at_once():
    bench = following(ArduPilot(), -1.0, -1.0, seconds=10)
    assert bench.autopilot.angles[1:] == pytest.approx(ArduPilot.HIGHEST[1:], abs=1e-4)
    bench.rates = 1.0, 1.0
    bench.run(0.2)
    bench.rates = 0.0, 0.0
    bench.run(0.1)
    assert bench.autopilot.angles[1:] == pytest.approx(ArduPilot.HIGHEST[1:] - 0.2, abs=0.01)


def test_with_no_stated_limits_it_never_tips_over_or_swings_round():
    bench = following(Px4(), 1.0, 1.0, seconds=10)
    assert np.degrees(bench.autopilot.angles) == pytest.approx((0, -89, -179), abs=0.01)


def test_a_goal_does_not_run_away_from_a_jammed_gimbal():
    bench = following(ArduPilot(lag=math.inf), 1.0, seconds=5)
    assert math.degrees(euler(of_kind(GOAL, bench.run(0.08))[0].q)[2]) == pytest.approx(-30)


@given(st.floats(-20, 20), st.floats(-75, 75), st.floats(-175, 175))
def test_the_first_goal_is_the_reported_direction_with_a_level_horizon(roll, pitch, yaw):
    (goal,) = of_kind(GOAL, following(None).run(0.02, report((roll, pitch, yaw))))
    assert np.degrees(euler(goal.q)) == pytest.approx((0, pitch, yaw), abs=0.01)


@pytest.mark.parametrize("pitch", [-85, -90, -110])
def test_a_gimbal_that_looks_straight_down_keeps_its_yaw(pitch):
    (goal,) = of_kind(GOAL, following(None).run(0.02, report((0, pitch, 40))))
    assert np.degrees(euler(goal.q)) == pytest.approx((0, max(pitch, -89), 40), abs=0.01)


@pytest.mark.parametrize(
    ("sender", "flags", "from_north"),
    [
        (AUTOPILOT, gimbals.YAW_LOCK | gimbals.IN_VEHICLE_FRAME, False),
        (AUTOPILOT, gimbals.YAW_LOCK | gimbals.NEUTRAL, False),
        (DEVICE, 0, False),
        (DEVICE, gimbals.YAW_LOCK, True),
        (DEVICE, gimbals.IN_EARTH_FRAME, True),
    ],
)
def test_the_goals_yaw_is_in_the_frame_of_the_report(sender, flags, from_north):
    bench = following(None, -1.0)
    goal = of_kind(GOAL, bench.run(0.42, report((0, 0, 170), flags, sender)))[-1]
    assert goal.flags == 12 + 16 * from_north
    expected = 170 + math.degrees(0.4) - 360 if from_north else 179
    assert math.degrees(euler(goal.q)[2]) == pytest.approx(expected, abs=0.01)


def test_only_the_autopilots_report_on_its_first_gimbal_counts():
    others = report((0, 0, 50), device=2) + report((0, 0, 60), sender=DEVICE)
    others += report((0, 0, 70), sender=(2, 1))
    (goal,) = of_kind(GOAL, following(None).run(0.02, others, report((0, 0, 10)), others))
    assert math.degrees(euler(goal.q)[2]) == pytest.approx(10)


@pytest.mark.parametrize(
    ("reports", "reason"),
    [
        (b"", "does not report"),
        (report((math.nan, 0, 0)), "does not report"),
        (report((0, 0, 90), gimbals.YAW_LOCK), "Unlock"),
    ],
)
def test_a_gimbal_whose_angles_are_unknown_is_not_taken(reports, reason):
    bench = following(None, 1.0, seconds=0.02)
    sent = [each for _ in range(10) for each in bench.run(0.5, reports)]
    assert not of_kind(GOAL, sent) and not requests(sent)
    assert [reason in line for line in bench.log] == [True]


def test_a_retracted_mount_is_left_alone_until_it_is_deployed():
    mount = ArduPilot()
    mount.retracted = True
    bench = following(mount, 0.2, seconds=0.02)
    sent = bench.run(0.2)
    assert bench.log == [RETRACTED] and of_kind("STATUSTEXT", sent)
    sent += bench.run(5)
    assert mount.retracted and not of_kind(GOAL, sent) and not requests(sent)
    mount.retracted = False
    assert of_kind(GOAL, bench.run(0.2)) and mount.holder == CAMERA and bench.log == [RETRACTED]


@pytest.mark.parametrize("ticks", range(4))
def test_a_mount_that_is_retracted_between_two_reports_stays_so(ticks):
    mount = ArduPilot()
    bench = following(mount, 0.2, seconds=3 + ticks * gimbals.STEP)
    mount.retracted = True
    sent = bench.run(5)
    assert mount.retracted and not of_kind(GOAL, sent) and requests(sent) == [RELEASE]
    assert bench.log == [RETRACTED]
    mount.retracted, bench.rates = False, (0.0, 0.0)
    assert of_kind(GOAL, bench.run(1)) and mount.angles == pytest.approx((0, 0, 0), abs=1e-4)


def test_when_the_reports_end_it_lets_go_and_then_starts_from_the_new_ones():
    bench = following(ArduPilot(), 0.1)
    bench.downlink = False
    assert requests(bench.run(3)) == [RELEASE] and "does not report" in bench.log[0]
    bench.autopilot, bench.downlink, bench.rates = ArduPilot(-0.5, 1.0), True, (0.0, 0.0)
    bench.run(1)
    assert bench.autopilot.holder == CAMERA
    assert bench.autopilot.angles == pytest.approx((0, -0.5, 1.0), abs=1e-4)


@BOTH
@pytest.mark.parametrize("end", ["idle", "lost", "no_input", "no tracker", "no follower"])
def test_it_gives_the_gimbal_back_and_falls_silent(kind, end):
    bench = following(kind(), 0.2)
    bench.lose("searching")
    assert of_kind(GOAL, bench.run(0.08)) and bench.autopilot.holder == CAMERA
    if end == "no tracker":
        bench.has_frames = False
    elif end == "no follower":
        bench.rates = None
    else:
        bench.lose(end)
    assert requests(bench.run(2)) == [RELEASE] and bench.autopilot.holder == (0, 0)
    assert {each.get_type() for each in bench.run(5)} == {"HEARTBEAT"}
    assert not bench.autopilot.rates.any() and not bench.log


def test_what_fell_into_an_outage_is_sent_again_but_not_for_ever():
    bench, beat = following(None), packed(HEARTBEAT, AUTOPILOT)
    assert requests(bench.run(0.02, report((0, 0, 0)))) == [TAKE]
    # The status is from before the request, and the answer is to someone else's.
    theirs = packed(mav.MAVLink_command_ack_message(CONFIGURE, 0, 0, 0, *STATION), AUTOPILOT)
    assert requests(bench.run(0.02, held_by(STATION), theirs, beat)) == [TAKE]
    assert requests(bench.run(0.02, held_by(CAMERA), beat)) == []
    bench.lose("lost")
    assert requests(bench.run(60, packed(HEARTBEAT, STATION))) == [RELEASE]
    assert [requests(bench.run(0.02, beat)) for _ in range(7)] == [[RELEASE]] * 5 + [[]] * 2


@BOTH
def test_a_restarted_autopilot_is_asked_again(kind):
    bench = following(kind())
    assert not requests(bench.run(0.02, held_by((0, 0), device=2), held_by(STATION, device=2)))
    bench.autopilot = kind()
    bench.run(1)
    assert bench.autopilot.holder == CAMERA and not bench.log


@BOTH
@pytest.mark.parametrize("mishap", ["none", "the node restarted", "the news is lost"])
def test_a_gimbal_that_is_taken_is_left_alone_until_the_next_choice(kind, mishap):
    autopilot = kind()
    autopilot.holder = CAMERA if mishap == "the node restarted" else STATION
    bench = following(autopilot, 0.1)
    autopilot.give_to(STATION)
    bench.downlink = mishap != "the news is lost"
    bench.run()
    bench.downlink = True
    bench.run(0.22)
    assert bench.log == ["The gimbal was taken from the tracker"]
    bench.see("the detector's next")
    bench.answer(refusal="a choice that is refused", ticket="anyone's")
    bench.answer("3", ticket="anyone's")
    assert {each.get_type() for each in bench.run(3)} == {"HEARTBEAT"}
    bench.see("3")  # It has caught up.
    assert of_kind(GOAL, bench.run(0.5)) and autopilot.holder == CAMERA


def test_a_takeover_counts_even_if_no_status_ever_named_us():
    bench = following(None)
    taken = packed(mav.MAVLink_command_ack_message(CONFIGURE, 0, 0, 0, *CAMERA), AUTOPILOT)
    bench.run(0.02, report((0, 0, 0)))
    assert len(of_kind(GOAL, bench.run(0.6, taken, held_by(STATION)))) == 30
    assert not of_kind(GOAL, bench.run(0.1, held_by(STATION)))


def test_a_gimbal_that_is_refused_is_left_alone():
    bench = following(None)
    bench.run(0.02, report((0, 0, 0)))
    no = packed(mav.MAVLink_command_ack_message(CONFIGURE, DENIED, 0, 0, *CAMERA), AUTOPILOT)
    sent = bench.run(3, no, packed(HEARTBEAT, AUTOPILOT), report((0, 0, 0)))
    assert {each.get_type() for each in sent} == {"HEARTBEAT", "STATUSTEXT"}
    assert "refused" in bench.log[0]
