"""What callers may hand to the tracker, and what it leaves alone."""

import gc
import math
import subprocess
import sys
import tracemalloc
import weakref
from collections import deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.config import PATCH_SIZES, SETTINGS
from testbed.stage import PLAIN_PRESETS, Stage, walk

BOXES = walk(6)
FRAMES = Stage().frames(BOXES)


def run(frames, config=None):
    tracker = Tracker(frames[0], BOXES[0], config)
    return [tracker.update(frame) for frame in frames[1:]]


class Lazy:
    def __init__(self, pixels):
        self.shape, self._pixels = pixels.shape, pixels

    def crop(self, left, top, right, bottom):
        return self._pixels[top:bottom, left:right].copy()


def read_only(frame):
    return np.frombuffer(frame.tobytes(), np.uint8).reshape(frame.shape)


@pytest.mark.parametrize(
    "view",
    [
        read_only,
        np.asfortranarray,
        lambda frame: frame[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda frame: frame.repeat(2, 1)[:, ::2],
        Lazy,
    ],
)
def test_a_frames_layout_changes_nothing(view):
    for found, expected in zip(run([view(frame) for frame in FRAMES]), run(FRAMES), strict=True):
        assert found.box == pytest.approx(expected.box, abs=0.02)


def test_frames_are_not_written_to_and_results_repeat():
    copies = [frame.copy() for frame in FRAMES]
    assert run(copies) == run(FRAMES)
    assert np.array_equal(copies, Stage().frames(BOXES))


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
@given(st.floats(16, 320), st.floats(16, 240), st.floats(0, 1), st.floats(0, 1), st.booleans())
def test_any_box_in_the_frame_is_accepted(preset, width, height, x, y, plain):
    frames = [np.full_like(frame, 200) for frame in FRAMES] if plain else FRAMES
    box = (x * (320 - width), y * (240 - height), width, height)
    tracker = Tracker(frames[0], box, TrackerConfig.from_preset(preset))
    for frame in frames[1:4]:
        found, score, visible = tracker.update(frame)
        assert all(type(value) is float and math.isfinite(value) for value in found)
        assert 0 <= score <= 1 and type(visible) is bool


PLAIN_SETTINGS = [name for name in SETTINGS if name not in ("network", "model_dir", "reid_model")]


def values_of(setting):
    if setting.name == "patch_size":
        return st.sampled_from(PATCH_SIZES[:6])
    if setting.choices:
        return st.sampled_from(setting.choices[:3] if setting.name == "kernel" else setting.choices)
    return st.booleans() if setting.type is bool else st.floats(setting.low, setting.high)


@pytest.mark.filterwarnings("error")
@given(st.fixed_dictionaries({name: values_of(SETTINGS[name]) for name in PLAIN_SETTINGS}))
def test_any_allowed_settings_give_finite_results(values):
    for found in run(FRAMES, TrackerConfig(**values)):
        assert np.isfinite(found.box).all() and 0 <= found.score <= 1


@pytest.mark.parametrize(
    "box, cause",
    [
        ((10, 10, 0, 0), "at least"),
        ((10, 10, -30, 30), "at least"),
        ((10, 10, math.nan, 30), "not finite"),
        ((10, 10, 1e12, 1e12), "twice the size"),
        ((500, 10, 30, 30), "outside"),
        ((1, 2, 3), "four numbers"),
        ("1234", "four numbers"),
        (None, "four numbers"),
    ],
)
def test_a_bad_box(box, cause):
    with pytest.raises(ValueError, match=cause):
        Tracker(FRAMES[0], box)


@pytest.mark.parametrize(
    "frame, cause",
    [
        (None, "NumPy array"),
        (FRAMES[0].astype(float), "uint8"),
        (FRAMES[0][:, :, :2], "shape"),
        (FRAMES[0][:0], "shape"),
        (FRAMES[0][:100], "320 x 100"),
    ],
)
def test_a_bad_frame_leaves_the_track_alone(frame, cause):
    tracker = Tracker(FRAMES[0], BOXES[0])
    with pytest.raises(ValueError, match=cause):
        tracker.update(frame)
    assert [tracker.update(good) for good in FRAMES[1:]] == run(FRAMES)


@pytest.mark.parametrize(
    "changes, cause",
    [
        ({"update_rate": 1.5}, "from 0 to 1"),
        ({"update_rate": math.nan}, "from 0 to 1"),
        ({"kernel": "rbf"}, "gaussian"),
        ({"kernal": "linear"}, "Did you mean 'kernel'"),
        ({"patch_size": 100}, "96, 120"),
        ({"kernel": "chi2", "features": "gray"}, "negative"),
    ],
)
def test_a_bad_setting(changes, cause):
    with pytest.raises(ValueError, match=cause):
        TrackerConfig.from_preset("kcf", **changes)


@pytest.mark.parametrize("preset", ["robust", "kcf"])
@pytest.mark.parametrize("kind", [list, tuple, deque, iter, np.array])
def test_move_takes_any_run_of_frames_and_the_box_follows_at_once(preset, kind):
    tracker = Tracker(FRAMES[0], (200, 150, 48, 40), TrackerConfig.from_preset(preset))
    tracker.move(kind(FRAMES[:1]), BOXES[0], teach=True)
    assert tracker.box == pytest.approx(BOXES[0])
    tracker = Tracker(FRAMES[0], BOXES[0], TrackerConfig.from_preset(preset))
    tracker.move(kind(FRAMES), BOXES[0])
    assert tracker.box == pytest.approx(BOXES[-1], abs=2)


@pytest.mark.parametrize("frames", [[], deque(), None, 3, FRAMES[0], FRAMES[0][:, :, 0]])
def test_move_refuses_what_is_no_run_of_frames(frames):
    tracker = Tracker(FRAMES[0], BOXES[0])
    with pytest.raises(ValueError, match="list of one frame or more"):
        tracker.move(frames, BOXES[0])
    assert [tracker.update(good) for good in FRAMES[1:]] == run(FRAMES)


def timed(start, rate):
    tracker = Tracker(FRAMES[0], BOXES[0], time=start)
    return [tracker.update(frame, start + n / rate).box for n, frame in enumerate(FRAMES[1:], 1)]


def test_frames_with_no_time_are_taken_at_30_hz():
    assert np.allclose(timed(0, 30), [each.box for each in run(FRAMES)], rtol=0, atol=0.01)


def test_the_clocks_start_changes_nothing():
    """At 32 Hz, a float holds every time exactly."""
    assert timed(1.7e9, 32) == timed(0, 32)


@pytest.mark.parametrize("time", [math.nan, math.inf, "5", 4.0, 3.9])
def test_a_bad_time_leaves_the_track_alone(time):
    tracker = Tracker(FRAMES[0], BOXES[0], time=4.0)
    with pytest.raises(ValueError, match="a frame's time must be"):
        tracker.update(FRAMES[1], time)
    assert [tracker.update(good) for good in FRAMES[1:]] == run(FRAMES)


@given(st.lists(st.sampled_from([1e-6, 0.001, 0.03, 0.5, 60, 1e5]), min_size=5, max_size=5))
def test_any_steps_of_time_keep_the_target(steps):
    tracker = Tracker(FRAMES[0], BOXES[0], time=0)
    for frame, time, box in zip(FRAMES[1:], np.cumsum(steps), BOXES[1:], strict=True):
        found = tracker.update(frame, time)
        assert found.visible and found.box.overlap(box) > 0.8


def test_new_settings_wait_until_the_target_is_visible():
    tracker = Tracker(FRAMES[0], BOXES[0])
    tracker.reconfigure(TrackerConfig.from_preset("mosse"))
    assert not any(tracker.update(Stage().background).visible for _ in range(5))
    assert [tracker.update(FRAMES[1]).visible for _ in range(8)][-1]
    assert tracker.response.shape == (48, 48)
    assert tracker.box.overlap(BOXES[1]) > 0.8


def test_no_frame_is_kept():
    tracker = Tracker(FRAMES[0], BOXES[0])
    for _ in range(20):
        tracker.update(frame := FRAMES[0].copy())
        alive, frame = weakref.ref(frame), None
        assert alive() is None


def test_memory_is_small_and_flat():
    def held_after(restarts):
        for index in range(restarts):
            tracker = Tracker(FRAMES[0], Box(60, 70, 30 + index / 7, 40))
            for frame in FRAMES:
                tracker.update(frame)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        early = held_after(20)
        assert held_after(150) - early < 50_000
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()


def test_the_core_loads_neither_ros_nor_opencv_and_changes_no_setting(tmp_path):
    code = """
import os, sys, numpy
state = lambda: (dict(os.environ), numpy.geterr(), float(numpy.float32(1e-40) * 2))
before = state()
from kcf_ros import Tracker
frame = numpy.eye(99, dtype="uint8")
Tracker(frame, (9, 9, 30, 30)).update(frame)
assert state() == before and not {"rclpy", "cv2"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == 0
