"""A click finds the extent of what is there."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker
from kcf_ros.core.click.candidates import candidates_in_steps
from kcf_ros.core.click.choice import box_at_point_in_steps, finished
from kcf_ros.scene import clutter
from kcf_ros.weights import click_weights


class Counting:
    """A LazyFrame that counts the pixels asked of it."""

    def __init__(self, pixels):
        self.pixels, self.shape, self.read = pixels, pixels.shape[:2], 0

    def crop(self, left, top, right, bottom):
        assert 0 <= left < right <= self.shape[1] and 0 <= top < bottom <= self.shape[0]
        self.read += (right - left) * (bottom - top)
        return self.pixels[top:bottom, left:right]


def with_object(box, plain=False):
    frame = np.full((480, 640, 3), 90, np.uint8) if plain else clutter(640, 480)
    x, y, width, height = box
    frame[y : y + height, x : x + width] = 40, 190, 250
    cv2.line(frame, (x + 3, y + 3), (x + width // 2, y + height // 2), (250, 250, 250), 2)
    return frame


def clicked(frame, box):
    return Box.at_point(frame, box.x + 0.6 * box.width, box.y + 0.4 * box.height)


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("gray", [False, True])
@pytest.mark.parametrize(
    "box",
    [
        Box(300, 200, 21, 12),
        Box(260, 100, 30, 90),
        Box(400, 300, 120, 50),
        Box(200, 120, 220, 240),
        Box(0, 0, 50, 60),
        Box(590, 200, 50, 50),
    ],
)
def test_the_box_fits_the_object(box, gray, plain):
    frame = with_object(box, plain)
    frame = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) if gray else frame
    assert clicked(frame, box).overlap(box) > 0.6


def test_a_lazy_8k_frame_is_read_in_part_and_gives_the_arrays_box():
    small = Box(300, 200, 60, 80)
    pixels = cv2.resize(with_object(small), None, fx=12, fy=9, interpolation=cv2.INTER_NEAREST)
    lazy, box = Counting(pixels), Box(3600, 1800, 720, 720)
    found = clicked(lazy, box)
    assert found.overlap(box) > 0.6
    assert found == pytest.approx(clicked(pixels, box), abs=0.5)
    assert lazy.read < 7680 * 4320 / 6


def test_a_click_in_steps_reads_the_frame_bit_by_bit_and_gives_the_same_box():
    lazy = Counting(with_object(Box(300, 200, 60, 80)))
    steps = box_at_point_in_steps(lazy, 330, 240, click_weights())
    next(steps)
    at_first = lazy.read
    assert finished(steps) == Box.at_point(lazy.pixels, 330, 240)
    assert 0 < at_first < lazy.read / 2


def test_the_cues_do_not_depend_on_how_many_views_a_step_takes():
    frame = with_object(Box(300, 200, 60, 80))
    at_once, singly = (finished(candidates_in_steps(frame, 330, 240, n))[1] for n in (13, 1))
    np.testing.assert_allclose(singly, at_once, atol=1e-2)


def test_a_bad_point_is_refused_on_the_first_step():
    steps = box_at_point_in_steps(np.zeros((48, 64), np.uint8), -1, 5, click_weights())
    with pytest.raises(ValueError, match="outside"):
        next(steps)


sides = st.integers(4, 90) | st.just(2000)


@given(sides, sides, st.floats(0, 1), st.floats(0, 1), st.sampled_from([1, 256]), st.booleans())
def test_any_point_of_any_frame_gives_a_box_that_can_be_tracked(width, height, x, y, levels, gray):
    shape = height, width, 1 if gray else 3
    frame = np.random.default_rng(0).integers(0, levels, shape, np.uint8)
    box = Box.at_point(frame, x * width, y * height)
    assert box.overlap(box.intersection(Box(0, 0, width, height))) == pytest.approx(1)
    assert box.x - 1e-6 <= x * width <= box.x + box.width + 1e-6
    assert box.y - 1e-6 <= y * height <= box.y + box.height + 1e-6
    Tracker(frame, box)


@pytest.mark.parametrize(
    "x, y, cause",
    [
        (-1, 5, "outside the 64 x 48 frame"),
        (5, 48.5, "outside"),
        (math.nan, 5, "not finite"),
        (5, math.inf, "not finite"),
        ("5", 5, "two numbers"),
        (5, None, "two numbers"),
    ],
)
def test_a_bad_point(x, y, cause):
    with pytest.raises(ValueError, match=cause):
        Box.at_point(np.zeros((48, 64), np.uint8), x, y)


@pytest.mark.parametrize(
    "frame, cause",
    [(None, "NumPy array"), (np.zeros((9, 9)), "uint8"), (np.zeros((3, 9), np.uint8), "too small")],
)
def test_a_bad_frame(frame, cause):
    with pytest.raises(ValueError, match=cause):
        Box.at_point(frame, 1, 1)
