"""The camera, byte for byte, on a clock that the test moves."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("pymavlink")

from pymavlink.dialects.v20 import common as mav

from kcf_ros import Box
from kcf_ros.mavlink.sight import Answer
from testbed.autopilot import (
    ACCEPTED,
    AUTOPILOT,
    DENIED,
    FAILED,
    IN_PROGRESS,
    INTERVAL,
    POINT,
    RECTANGLE,
    REJECTED,
    REQUEST,
    STATION,
    STATUS,
    STOP,
    UNSUPPORTED,
    command,
    corners,
    of_kind,
    packed,
)
from testbed.bridged import BOX, Bridged


def test_it_is_a_camera_under_its_own_ids_and_otherwise_silent():
    bench = Bridged(system_id=7, component_id=103)
    bench.rates = 0.0, 0.0
    sent = bench.run(9.9)
    assert [(each.get_type(), each.type, each.autopilot) for each in sent] == [
        ("HEARTBEAT", 30, 8)
    ] * 10
    assert {bytes(each.get_msgbuf()[i] for i in (0, 5, 6)) for each in sent} == {b"\xfd\x07\x67"}
    for request in ((REQUEST, 259), (521, 1)):
        sent = bench.run(0.02, command(*request, to=(7, 103)))
        (ack,), (about,) = of_kind("COMMAND_ACK", sent), of_kind("CAMERA_INFORMATION", sent)
        assert (ack.result, ack.target_system, ack.target_component) == (ACCEPTED, *STATION)
        assert (about.flags, about.resolution_h, about.resolution_v) == (512 + 1024, 800, 400)
        assert math.isnan(about.focal_length)


def test_commands_for_others_are_ignored():
    bench, arm = Bridged(), 400
    others = [command(STOP, to=to) for to in ((2, 100), (1, 101), (2, 1))]
    others += command(arm, 1, to=AUTOPILOT), command(REQUEST, 259, to=AUTOPILOT)
    for_everyone = command(arm, 1, to=(1, 0)), command(STOP, 101, to=(0, 0))
    assert bench.results(*others, *for_everyone) == [] == bench.orders
    assert bench.results(command(arm, 1), command(REQUEST, 261)) == [UNSUPPORTED] * 2


@pytest.mark.parametrize(
    ("camera", "result"),
    [(0, IN_PROGRESS), (100, IN_PROGRESS), (2**31 - 1, IN_PROGRESS), (101, UNSUPPORTED)],
)
def test_a_command_int_names_the_camera_in_x(camera, result):
    message = mav.MAVLink_command_int_message(1, 100, 0, RECTANGLE, 0, 0, 0, 0, 1, 1, camera, 0, 0)
    assert Bridged().results(packed(message, STATION)) == [result]


@pytest.mark.parametrize(("vendor", "heeded"), [(b"kcf_ros", True), (b"Another", False)])
def test_a_click_for_the_autopilot_is_heeded_unless_another_camera_tracks(vendor, heeded):
    bench = Bridged()
    (about,) = of_kind("CAMERA_INFORMATION", bench.run(0.02, command(REQUEST, 259)))
    about.vendor_name = vendor.ljust(32, b"\0")
    bench.run(0.02, packed(about, AUTOPILOT), command(POINT, 0.5, 0.5, to=AUTOPILOT))
    assert [order[:3] for order in bench.orders] == [("click", 400, 200)] * heeded


def test_a_ground_stations_end_of_recording_is_a_stop_and_a_missions_is_not():
    bench = Bridged()
    end = mav.MAVLink_command_long_message(1, 100, 2501, 0, 0, *[math.nan] * 3, 0, 0, math.nan)
    assert bench.results(packed(end, AUTOPILOT)) == [UNSUPPORTED] and not bench.orders
    assert bench.results(packed(end, STATION)) == [IN_PROGRESS] and bench.orders[0][0] == "stop"
    (ack,) = of_kind("COMMAND_ACK", bench.answer())
    assert (ack.command, ack.result) == (2501, ACCEPTED)


@pytest.mark.parametrize("drawn", [(0.25, 0.25, 0.5, 1), (0.5, 1, 0.25, 0.25)])
def test_a_box_goes_to_the_frame_on_screen_and_is_accepted_once_the_tracker_says_so(drawn):
    bench = Bridged(video_delay=0.6)
    bench.see()
    bench.run(2)
    assert bench.results(command(RECTANGLE, *drawn)) == [IN_PROGRESS]
    ((_, box, stamp, _),) = bench.orders
    assert (box, stamp) == (BOX, bench.ticks - 30)
    again, other = command(RECTANGLE, *drawn), command(POINT, 0.5, 0.5)
    assert bench.results(again, other) == [IN_PROGRESS, REJECTED] and len(bench.orders) == 1
    bench.see("2")
    assert not bench.answer("2", ticket="another sender's") and not bench.results()
    assert [ack.result for ack in bench.answer("3")] == [ACCEPTED] and not bench.results(seconds=5)


@pytest.mark.parametrize("state_first", [True, False])
def test_the_answer_that_ends_the_input_is_not_taken_for_a_frame(state_first):
    bench = Bridged(video_delay=0.6)
    bench.see()
    bench.run(2)
    sight, no_frame = bench.bridge.sight, -1
    news = [
        lambda: sight.set_state("no_input"),
        lambda: sight.add(Answer(bench.ticks / 50 + 0.02, no_frame, {})),
    ]
    for tell in news if state_first else news[::-1]:
        tell()
    last_frame, bench.has_frames = bench.ticks, False
    bench.run(0.6)
    sight.set_state("tracking")
    bench.has_frames = True
    bench.run(0.02, command(POINT, 0, 0))
    assert [order[:4] for order in bench.orders] == [("click", 0, 0, last_frame)]


@pytest.mark.parametrize("length", [10, 41, 91, 130])
def test_a_refusal_comes_at_once_with_its_whole_reason(length):
    bench, reason = Bridged(), ("0123456789" * 13)[:length]
    bench.see()
    assert bench.results(command(POINT, 1, 1)) == [IN_PROGRESS]
    assert bench.orders[0][:4] == ("click", 799.5, 399.5, 0)
    ack, *chunks = bench.answer(refusal=reason)
    assert ack.result == FAILED and "".join(each.text for each in chunks) == f"Refused: {reason}"
    assert [each.chunk_seq for each in chunks] == list(range(len(chunks)))
    (id,) = {each.id for each in chunks}
    assert bool(id) == (len(chunks) > 1) and len(chunks[-1].text) < 50


@pytest.mark.parametrize("choice", [(POINT, 0.5, 0.5), (RECTANGLE, 0, 0, 0.5, 0.5)])
def test_a_choice_that_is_taken_after_it_has_failed_is_dropped(choice):
    bench = Bridged()
    *waiting, last = bench.results(command(*choice), seconds=5)
    assert set(waiting) == {IN_PROGRESS} and len(waiting) > 5 and last == FAILED
    assert not bench.answer("7") and bench.orders[1:] == [("drop", "7")]


def test_stop_does_not_wait_for_a_choice_nor_is_undone_by_it():
    bench = Bridged()
    sent = bench.results(command(RECTANGLE, 0, 0, 1, 1), command(STOP))
    assert sent == [IN_PROGRESS, FAILED, IN_PROGRESS]
    assert [(ack.command, ack.result) for ack in bench.answer()] == [(STOP, ACCEPTED)]
    bench.answer("1", ticket=bench.orders[0][-1])
    assert [order[0] for order in bench.orders] == ["choose", "stop", "drop"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ((POINT, math.nan, 0.5), "outside"),
        ((POINT, 0.5, 1.01), "outside"),
        ((RECTANGLE, -0.1, 0, 0.5, 0.5), "outside"),
        ((RECTANGLE, 0, 0, 0.5, math.inf), "outside"),
        ((RECTANGLE, 0.5, 0.5, 0.503, 0.9), "too small"),
    ],
)
def test_a_bad_choice_is_denied_with_one_reason_however_often_it_comes(bad, reason):
    bench = Bridged()
    sent = bench.run(0.02, *[command(*bad)] * 50)
    assert [ack.result for ack in of_kind("COMMAND_ACK", sent)] == [DENIED] * 50
    (notice,) = of_kind("STATUSTEXT", sent)
    assert reason in notice.text and bench.log == [notice.text] and not bench.orders


def test_a_choice_without_video_is_rejected():
    bench = Bridged()
    bench.has_frames = False
    assert bench.results(command(POINT, 0.5, 0.5)) == [REJECTED] and not bench.orders


@pytest.mark.parametrize(
    ("microseconds", "count"), [(500_000, 20), (33_333, 300), (0, 50), (1, 500), (-1, 0)]
)
def test_the_status_comes_at_the_rate_that_was_asked_for(microseconds, count):
    bench = Bridged()
    bench.run(1, command(INTERVAL, 275, 100_000))
    assert len(of_kind(STATUS, bench.run(10, command(INTERVAL, 275, microseconds)))) == count


@pytest.mark.parametrize("state", ["searching", "lost", "idle", "no_input", "killed", "behind"])
def test_the_status_has_a_box_only_while_the_target_is_seen(state):
    bench = Bridged()
    bench.see(box=Box(600, -40, 400, 240))
    (status,) = of_kind(STATUS, bench.run(0.02, command(REQUEST, 275)))
    assert (status.tracking_status, status.tracking_mode, status.target_data) == (1, 2, 4)
    assert corners(status) == (0.75, 0, 1, 0.5)
    if state == "killed":
        bench.has_frames = False
        bench.run(1.1)
    elif state == "behind":  # Another target is seen, and the state has yet to come.
        bench.boxes = {"2": BOX}
    else:
        bench.bridge.sight.state = state
    (status,) = of_kind(STATUS, bench.run(0.02, command(REQUEST, 275)))
    assert status.tracking_status == status.target_data == 0
    assert all(map(math.isnan, corners(status)))


ANY_NUMBER = st.floats(width=32) | st.floats(0, 1, width=32) | st.sampled_from([0, 259, 275])
ANY_ID = st.sampled_from([POINT, RECTANGLE, INTERVAL, REQUEST]) | st.integers(0, 2**16 - 1)


@given(st.lists(st.tuples(ANY_ID, st.lists(ANY_NUMBER, min_size=2, max_size=7)), max_size=8))
def test_any_command_gets_one_final_answer_and_the_tracker_only_places_in_its_frame(commands):
    bench = Bridged()
    for id, parameters in commands:
        sent = bench.run(3.1, command(id, *parameters))
        final = [ack for ack in of_kind("COMMAND_ACK", sent) if ack.result != IN_PROGRESS]
        assert [ack.command for ack in final] == [id]
        assert not of_kind("COMMAND_LONG", sent)
    for kind, *order in bench.orders:
        if kind != "stop":
            x, y, width, height = order[0] if kind == "choose" else (*order[:2], 0, 0)
            assert 0 <= x <= x + width < 800.001 and 0 <= y <= y + height < 400.001
