"""The overlay says what it is given, and hides no target."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box
from kcf_ros.core.pose import Pose
from kcf_ros.draw import Mark, overlay

GRAY = 128
RESPONSE = np.eye(16, dtype=np.float32)


def blank(width=640, height=480):
    return np.full((height, width, 3), GRAY, np.uint8)


def inside(picture, box):
    rows = slice(max(math.floor(box.y), 0), max(math.ceil(box.y + box.height), 0))
    return picture[rows, max(math.floor(box.x), 0) : max(math.ceil(box.x + box.width), 0)]


def drawn(picture):
    return (picture != GRAY).any(axis=2)


@given(st.data(), st.sampled_from([(1, 1), (40, 30), (128, 96), (640, 480), (1920, 1080)]))
def test_nothing_covers_the_smallest_target_and_only_outlines_cross_the_others(data, size):
    places = [st.floats(-20, side) for side in size]
    boxes = st.builds(Box, *places, st.floats(4, 300), st.floats(4, 300))
    marks = st.builds(
        Mark,
        *(boxes, st.floats(0, 1), st.booleans(), st.text()),
        *(st.booleans(), st.none() | st.floats(0, 99), st.sampled_from(["", "looks different"])),
        st.none(),
    )
    marks = data.draw(st.lists(marks, min_size=1, max_size=10, unique_by=lambda m: m.box.side))
    frame = blank(*size)
    picture = overlay(frame, marks, "tracking at 30 frames a second", RESPONSE)

    assert picture.shape == frame.shape and not drawn(frame).any()
    assert not drawn(inside(picture, min((m.box for m in marks), key=lambda box: box.side))).any()
    for mark in marks:
        pixels = inside(picture, mark.box)
        colours = set(map(tuple, pixels[drawn(pixels)].tolist()))
        assert colours <= {(110, 230, 70), (40, 170, 255)}


@pytest.mark.parametrize("x", [0, 600])
@pytest.mark.parametrize("y", [0, 440])
def test_the_banner_and_the_inset_move_out_of_a_targets_way(x, y):
    marks = [Mark(Box(x, y, 40, 40), 0.9, True)]
    bare = drawn(overlay(blank(), marks)).sum()
    for extra in ({"status": "tracking"}, {"response": RESPONSE}):
        whole = drawn(overlay(blank(), [], **extra)).sum()
        assert drawn(overlay(blank(), marks, **extra)).sum() == bare + whole > bare


def test_ten_close_targets_keep_ten_separate_labels():
    marks = [Mark(Box(200 + 26 * i, 240, 21, 12), 0.9, True, str(i)) for i in range(10)]
    paper = (overlay(blank(), marks) == (30, 26, 24)).all(axis=2).astype(np.uint8)
    widths = cv2.connectedComponentsWithStats(paper)[2][1:, cv2.CC_STAT_WIDTH]
    assert (widths > 25).sum() == 10


def test_a_small_targets_marks_are_small():
    picture = overlay(blank(1280, 720), [Mark(Box(519, 314, 21, 12), 0.77, True, "1", True)])
    assert 0 < drawn(picture).sum() < 6 * 21 * 12


@pytest.mark.parametrize(
    "visible, change, shown",
    [
        (True, {"primary": True}, True),
        (True, {"range": 3.0}, True),
        (False, {"range": 3.0}, False),
        (False, {"reason": "left the frame"}, True),
        (True, {"reason": "left the frame"}, False),
        (True, {"visible": False}, True),
    ],
)
def test_what_a_mark_shows(visible, change, shown):
    mark = Mark(Box(300, 200, 40, 60), 0.5, visible, "1")
    assert (overlay(blank(), [mark]) != overlay(blank(), [mark._replace(**change)])).any() == shown


@pytest.mark.parametrize("shape", [(48, 64), (48, 64, 1)])
def test_a_gray_frame_becomes_bgr(shape):
    assert np.array_equal(overlay(np.full(shape, GRAY, np.uint8), []), blank(64, 48))


@given(st.floats(0.01, 6.28), st.sampled_from([0.5, 1, 2]))
def test_a_turned_outline_runs_round_its_target_with_a_tick_on_top(angle, zoom):
    pose = Pose(170 + 150j, 60, 120, angle)
    mark = Mark(pose.box, 0.9, True, pose=pose).zoomed(zoom, 10, 30)
    y, x = np.nonzero(drawn(overlay(blank(), [mark])))
    # From the middle, along the target's own axes.
    own = (x + 0.5 + 1j * (y + 0.5) - zoom * (160 + 120j)) * np.exp(-1j * angle)
    assert not ((abs(own.real) < 30 * zoom - 1.5) & (abs(own.imag) < 60 * zoom - 1.5)).any()
    for corner in 30 + 60j, -30 + 60j, 30 - 60j, -30 - 60j:
        assert abs(own - zoom * corner - 3 * corner / abs(corner)).min() < 2
    assert abs(own + 1j * (60 * zoom + 10)).min() < 1.5
