"""Which frame a box gets, and what is done with each image."""

import cv2
import numpy as np
import pytest

from kcf_ros import Box
from kcf_ros.engine.inputs import Choose, Click, Image
from kcf_ros.engine.timing import RateLimit
from testbed.cast import PLACES, STAGE, choose, frame_with, hold
from testbed.replay import Replay
from testbed.stage import paste, texture


@pytest.mark.parametrize("width, height", [(1920, 1080), (3840, 2160)])
def test_a_click_two_seconds_late_gets_its_own_frame_within_the_megabytes(width, height):
    replay, side = Replay(click_size=height / 10), height // 10
    background = cv2.resize(STAGE.background, (width, height))
    picture, stamps, boxes = cv2.resize(texture(), (side, side)), [], []
    for index in range(75):
        frame, x = background.copy(), side + index * side // 12
        frame[4 * side : 5 * side, x : x + side] = picture
        stamps.append(replay.show(frame))
        boxes.append(Box(x, 4 * side, side, side))
        assert sum(held.bytes for held in replay.engine.history.frames) <= 128e6
    replay.send(Click(*boxes[-61].centre, stamps[-61]))
    replay.show(frame)
    assert replay.seen["1"].overlap(boxes[-1]) > 0.8


def test_a_click_finds_the_object_unless_its_size_is_set():
    frame, thing = np.full((240, 320, 3), 90, np.uint8), Box(100, 80, 24, 50)
    frame[80:130, 100:124] = (30, 40, 220)
    for parameters, expected in (({}, thing), ({"click_size": 64}, Box(80, 73, 64, 64))):
        replay = Replay(**parameters)
        replay.send(Click(*thing.centre, replay.show(frame)))
        replay.send(Click(float("nan"), 5))
        assert replay.engine.targets.primary.track.estimate.box.overlap(expected) > 0.7
        assert "Click refused" in replay.log


def test_a_stamp_that_no_held_frame_has_is_refused_and_the_track_lives():
    replay = Replay(buffer_seconds=0.5)
    old = hold(replay, "abc")
    choose(replay, "a")
    recent = hold(replay, "abc", 20)
    for stamp, reason in (
        (old, "no longer held"),
        (recent - 20_000_000, "no frame that came has its stamp"),
        (recent + 10**12, "no frame came within 5 s"),
    ):
        replay.send(Click(*PLACES["c"].centre, stamp))
        hold(replay, "abc", 1 if stamp < recent else 160)
        assert reason in replay.log.splitlines()[-1] and list(replay.seen) == ["a"]


def test_without_input_a_box_waits_five_seconds_for_a_fresh_frame():
    replay = Replay(max_targets=2)
    hold(replay, "ab")
    for name, seconds in (("a", 2), ("b", 4)):
        replay.wait(seconds)
        replay.send(Choose(PLACES[name], id=name))
    replay.wait(2)
    hold(replay, "ab", 1)
    assert list(replay.seen) == ["b"] and "refused: no frame came within 5 s" in replay.log


def test_one_frame_under_one_stamp_is_no_input_but_new_pictures_are_input():
    replay = Replay()
    choose(replay, "a")
    for index in range(40):
        replay.show(paste(frame_with("a").copy(), texture(index), PLACES["c"]), stamp=7)
    assert replay.primary == ("a", "tracking")
    for _ in range(40):
        replay.show(frame_with("a").copy(), stamp=7)
    assert replay.primary == ("a", "no_input") and "repeats one frame" in replay.log
    hold(replay, "a", 1)
    assert replay.primary == ("a", "tracking")


def test_a_compressed_image_is_decoded_once_at_most_and_not_if_it_is_skipped():
    replay, decoded = Replay(max_rate_hz=10, buffer_megabytes=4), []
    for stamp in range(1, 61):

        def read(stamp=stamp):
            decoded.append(stamp)
            return frame_with("a")

        replay.wait(1 / 30)
        replay.engine.answer(Image(stamp * 10**7, b"jpeg", read, compressed=True), replay.now)
        replay.engine.learn()
    assert len(decoded) == replay.engine.counts["answered"] == pytest.approx(20, abs=1)
    skipped = min(set(range(1, 61)) - set(decoded))
    for _ in range(2):
        replay.choose(skipped * 10**7, PLACES["a"])
    assert replay.primary == ("2", "tracking")
    assert len(decoded) == len(set(decoded)) == replay.engine.counts["answered"] + 1


def test_the_buffer_is_bounded_by_time_and_by_size():
    for limits, held in (({"buffer_seconds": 0.51}, 16), ({"buffer_megabytes": 0}, 1)):
        replay = Replay(**limits)
        hold(replay, "", 50)
        assert len(replay.engine.history.frames) == held


@pytest.mark.parametrize("limit, passed", [(0, 300), (30, 300), (10, 100), (20, 200)])
def test_a_rate_limit_on_a_jittery_camera(limit, passed):
    rate_limit = RateLimit()
    times = [index / 30 + 0.003 * (index % 2) for index in range(300)]
    assert sum(rate_limit.allows(now, limit) for now in times) == pytest.approx(passed, abs=2)
