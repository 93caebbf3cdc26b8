"""The camera and the gimbal, byte for byte, on a clock that the test moves."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("pymavlink")

from pymavlink.dialects.v20 import common as mav

from kcf_ros import Box
from kcf_ros.mavlink.bridge import Bridge
from kcf_ros.mavlink.settings import MavlinkSettings
from kcf_ros.mavlink.sight import Answer
from testbed.autopilot import (
    ACCEPTED,
    AUTOPILOT,
    CAMERA,
    CONFIGURE,
    DENIED,
    FAILED,
    HEARTBEAT,
    IN_PROGRESS,
    INTERVAL,
    POINT,
    RATES,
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
    parsed,
)

BOX = Box(200, 100, 200, 300)
TAKE, RELEASE, ZERO = (1, 100, -1, -1), (-3, -3, -1, -1), (0, 0)


class Bench:
    """The link, the tracker and the follower. Frames are 800 x 400, stamped with their tick."""

    def __init__(self, **settings):
        self.orders, self.log, self.ticks = [], [], 5000
        self.boxes, self.rates, self.has_frames = {}, None, True
        self._incoming = self._outgoing = b""
        settings = MavlinkSettings("udpout:127.0.0.1:1", **settings)
        self.bridge = Bridge(settings, self, self, self.log.append)

    def run(self, seconds=0.02, *incoming):
        """All that is sent meanwhile."""
        self._incoming, self._outgoing = b"".join(incoming), b""
        for _ in range(round(seconds * 50)):
            self.ticks += 1
            now = self.ticks / 50
            if self.has_frames:
                self.bridge.sight.add(Answer(now, self.ticks, self.boxes))
            if self.rates:
                self.bridge.gimbal.steer(*self.rates, now)
            self.bridge.tick(now)
        return parsed(self._outgoing)

    def results(self, *incoming, seconds=0.02):
        return [ack.result for ack in of_kind("COMMAND_ACK", self.run(seconds, *incoming))]

    def gimbal(self, *incoming, seconds=0.02):
        """Rates of pitch and yaw, and requests for control, in order."""
        return [
            (each.angular_velocity_y, each.angular_velocity_z)
            if each.get_type() == RATES
            else (each.param1, each.param2, each.param3, each.param4)
            for each in self.run(seconds, *incoming)
            if each.get_type() in (RATES, "COMMAND_LONG")
        ]

    def see(self, id="1", box=BOX):
        self.bridge.sight.state, self.bridge.sight.primary, self.boxes = "tracking", id, {id: box}

    def lose(self, state):
        self.bridge.sight.state, self.boxes = state, {}

    def receive(self, now):
        data, self._incoming = self._incoming, b""
        return parsed(data)

    def write(self, data):
        self._outgoing += data

    def image_size(self):
        return 800, 400

    def click(self, *order):
        self.orders.append(("click", *order))

    def choose(self, *order):
        self.orders.append(("choose", *order))

    def drop(self, id):
        self.orders.append(("drop", id))

    def stop(self):
        self.orders.append(("stop",))
        return lambda: self.bridge.sight.state == "idle"


def test_it_is_a_camera_under_its_own_ids_and_otherwise_silent():
    bench = Bench(system_id=7, component_id=103)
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
    bench, arm = Bench(), 400
    others = [command(STOP, to=to) for to in ((2, 100), (1, 101), (1, 1))]
    for_everyone = command(arm, 1, to=(1, 0)), command(STOP, 101, to=(0, 0))
    assert bench.results(*others, *for_everyone) == [] == bench.orders
    assert bench.results(command(arm, 1), command(REQUEST, 261)) == [UNSUPPORTED] * 2
    as_int = mav.MAVLink_command_int_message(1, 0, 0, STOP, 0, 0, 100, 0, 0, 0, 0, 0, 0)
    assert bench.results(packed(as_int, STATION)) == [IN_PROGRESS, ACCEPTED]


@pytest.mark.parametrize("drawn", [(0.25, 0.25, 0.5, 1), (0.5, 1, 0.25, 0.25)])
def test_a_box_goes_to_the_frame_on_screen_and_is_accepted_once_it_is_tracked(drawn):
    bench = Bench(video_delay=0.6)
    bench.see()
    bench.run(2)
    assert bench.results(command(RECTANGLE, *drawn)) == [IN_PROGRESS]
    ((_, box, stamp, id),) = bench.orders
    assert (box, stamp) == (BOX, bench.ticks - 30)
    again, other = command(RECTANGLE, *drawn), command(POINT, 0.5, 0.5)
    assert bench.results(again, other) == [IN_PROGRESS, REJECTED] and len(bench.orders) == 1
    bench.see(id)
    assert bench.results(seconds=5) == [ACCEPTED]


@pytest.mark.parametrize("state_first", [True, False])
def test_the_answer_that_ends_the_input_is_not_taken_for_a_frame(state_first):
    bench = Bench(video_delay=0.6)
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
    assert bench.orders == [("click", 0, 0, last_frame)]


def test_a_box_that_the_tracker_does_not_take_fails_and_is_withdrawn():
    bench = Bench()
    bench.see()
    *waiting, last = bench.results(command(RECTANGLE, 0, 0, 0.5, 0.5), seconds=5)
    assert set(waiting) == {IN_PROGRESS} and len(waiting) > 5 and last == FAILED
    assert bench.orders[1:] == [("drop", bench.orders[0][-1])]


def test_a_click_is_accepted_when_the_target_changes_or_is_the_one_clicked():
    bench = Bench()
    bench.see()
    assert bench.results(command(POINT, 0.375, 0.5)) == [IN_PROGRESS, ACCEPTED]
    assert bench.results(command(POINT, 1, 1), seconds=5)[-1] == FAILED
    assert bench.results(command(POINT, 0, 0)) == [IN_PROGRESS]
    bench.see("2")
    assert bench.results() == [ACCEPTED]
    assert [order[1:] for order in bench.orders] == [(300, 200, 0), (799.5, 399.5, 0), (0, 0, 0)]


def test_stop_does_not_wait_for_a_choice():
    bench = Bench()
    bench.see()
    sent = bench.results(command(RECTANGLE, 0, 0, 1, 1), command(STOP))
    assert sent == [IN_PROGRESS, FAILED, IN_PROGRESS]
    assert [order[0] for order in bench.orders] == ["choose", "drop", "stop"]
    bench.lose("idle")
    assert bench.results() == [ACCEPTED]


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
    bench = Bench()
    sent = bench.run(0.02, *[command(*bad)] * 50)
    assert [ack.result for ack in of_kind("COMMAND_ACK", sent)] == [DENIED] * 50
    (notice,) = of_kind("STATUSTEXT", sent)
    assert reason in notice.text and bench.log == [notice.text] and not bench.orders


def test_a_choice_without_video_is_rejected():
    bench = Bench()
    bench.has_frames = False
    assert bench.results(command(POINT, 0.5, 0.5)) == [REJECTED] and not bench.orders


@pytest.mark.parametrize(
    ("microseconds", "count"), [(500_000, 20), (33_333, 300), (0, 50), (1, 500), (-1, 0)]
)
def test_the_status_comes_at_the_rate_that_was_asked_for(microseconds, count):
    bench = Bench()
    bench.run(1, command(INTERVAL, 275, 100_000))
    assert len(of_kind(STATUS, bench.run(10, command(INTERVAL, 275, microseconds)))) == count


@pytest.mark.parametrize("state", ["searching", "lost", "idle", "no_input", "killed", "behind"])
def test_the_status_has_a_box_only_while_the_target_is_seen(state):
    bench = Bench()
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
    bench = Bench()
    for id, parameters in commands:
        sent = bench.run(3.1, command(id, *parameters))
        final = [ack for ack in of_kind("COMMAND_ACK", sent) if ack.result != IN_PROGRESS]
        assert [ack.command for ack in final] == [id]
        assert not of_kind("COMMAND_LONG", sent)
    for kind, *order in bench.orders:
        if kind in ("click", "choose"):
            x, y, width, height = order[0] if kind == "choose" else (*order[:2], 0, 0)
            assert 0 <= x <= x + width < 800.001 and 0 <= y <= y + height < 400.001


def steering():
    """The follower pans left and tilts down, so MAVLink's pitch and yaw are both negative."""
    bench = Bench()
    bench.rates = 0.25, 0.5
    bench.see()
    assert bench.gimbal() == [TAKE, (-0.5, -0.25)]
    return bench


def answer(result, to=CAMERA):
    return packed(mav.MAVLink_command_ack_message(CONFIGURE, result, 0, 0, *to), AUTOPILOT)


def held_by(holder, device=1):
    status = mav.MAVLink_gimbal_manager_status_message(0, 0, device, *holder, 0, 0)
    return packed(status, AUTOPILOT)


def test_rates_have_the_form_that_both_autopilots_take():
    bench = steering()
    bench.rates = math.nan, 0.0
    (rates,) = of_kind(RATES, bench.run())
    assert (rates.target_system, rates.target_component) == AUTOPILOT
    assert all(map(math.isnan, rates.q))
    assert (rates.angular_velocity_x, rates.angular_velocity_y) == (0, -0.5)


@pytest.mark.parametrize("end", ["idle", "lost", "no_input", "no tracker", "no follower"])
def test_it_ends_with_a_zero_gives_the_gimbal_back_and_falls_silent(end):
    bench = steering()
    bench.lose("searching")
    assert bench.gimbal(answer(ACCEPTED)) == [(-0.5, -0.25)]
    if end == "no tracker":
        bench.has_frames = False
    elif end == "no follower":
        bench.rates = None
    else:
        bench.lose(end)
    assert bench.gimbal(seconds=2)[-2:] == [ZERO, RELEASE]
    assert bench.gimbal(answer(ACCEPTED), packed(HEARTBEAT, AUTOPILOT), seconds=5) == []


def test_what_fell_into_an_outage_is_sent_again_but_not_for_ever():
    bench, beat = steering(), packed(HEARTBEAT, AUTOPILOT)
    assert TAKE in bench.gimbal(answer(ACCEPTED, to=STATION), beat)
    assert TAKE not in bench.gimbal(answer(ACCEPTED), beat)
    bench.lose("lost")
    assert bench.gimbal(packed(HEARTBEAT, STATION), seconds=60) == [ZERO, RELEASE]
    assert [bench.gimbal(beat) for _ in range(7)] == [[ZERO, RELEASE]] * 5 + [[]] * 2


def test_a_restarted_autopilot_is_asked_again():
    bench = steering()
    assert TAKE not in bench.gimbal(answer(ACCEPTED), held_by(CAMERA), held_by((0, 0), device=2))
    assert TAKE in bench.gimbal(held_by((0, 0)))


@pytest.mark.parametrize("news", [answer(DENIED), held_by(CAMERA) + held_by(STATION)])
def test_a_gimbal_that_is_refused_or_taken_is_left_alone_until_the_next_choice(news):
    bench = steering()
    assert bench.gimbal(held_by(STATION)) == [(-0.5, -0.25)]  # From before the request.
    assert bench.gimbal(news, packed(HEARTBEAT, AUTOPILOT), seconds=3) == [ZERO]
    assert "gimbal" in bench.log[0]
    bench.see("the detector's next")
    assert bench.gimbal() == []
    assert bench.gimbal(command(POINT, 0.375, 0.5)) == [TAKE, (-0.5, -0.25)]
