"""Known motion and size are recovered."""

import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.filter.features import FEATURES
from kcf_ros.core.filter.kernels import ADDITIVE_KERNELS, KERNELS
from testbed.stage import PLAIN_PRESETS, Stage, walk

STAGE = Stage()
COMBINATIONS = [
    (kernel, features)
    for kernel in KERNELS
    for features in FEATURES
    if kernel not in ADDITIVE_KERNELS or features == "hog"
]


def follow(frames, box, config=None):
    tracker = Tracker(frames[0], box, config)
    return [tracker.update(frame) for frame in frames[1:]]


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
@given(dx=st.floats(-4, 4), dy=st.floats(-4, 4))
def test_a_sub_pixel_shift(preset, dx, dy):
    box = Box(130, 90, 48, 40)
    first = STAGE.frame(box)
    shifted = cv2.warpAffine(first, np.array([[1, 0, dx], [0, 1, dy]]), first.shape[1::-1])
    (found,) = follow([first, shifted], box, TrackerConfig.from_preset(preset))
    assert math.dist(found.box.centre, box.moved(dx, dy).centre) < 0.75


@pytest.mark.parametrize("gray", [False, True])
@pytest.mark.parametrize("preset", ["robust", "kcf"])
@pytest.mark.parametrize("kernel, features", COMBINATIONS)
def test_every_kernel_and_feature_follows(kernel, features, preset, gray):
    boxes = walk(15)
    frames = [frame[:, :, 1] if gray else frame for frame in STAGE.frames(boxes)]
    config = TrackerConfig.from_preset(preset, kernel=kernel, features=features)
    found = follow(frames, boxes[0], config)
    assert all(estimate.visible for estimate in found)
    assert found[-1].box.overlap(boxes[-1]) > 0.8


@pytest.mark.parametrize("preset", ["robust", "multiscale"])
@pytest.mark.parametrize("factor", [2, 0.5])
def test_size_follows_both_ways(preset, factor):
    boxes = [Box(130, 90, 60, 50).scaled(*[factor ** (i / 60)] * 2) for i in range(61)]
    last = follow(STAGE.frames(boxes), boxes[0], TrackerConfig.from_preset(preset))[-1]
    assert last.visible
    assert last.box.width == pytest.approx(boxes[-1].width, rel=0.15)


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
@pytest.mark.parametrize("box", [(100, 80, 48, 40), (100, 80, 47, 33), (99.3, 80.6, 45.5, 38.25)])
def test_a_still_scene_gives_the_same_box(preset, box):
    frames = [STAGE.frame(Box(*box))] * 501
    found = follow(frames, box, TrackerConfig.from_preset(preset))
    assert np.abs([np.subtract(estimate.box, box) for estimate in found]).max() < 0.25


@pytest.mark.parametrize("dx, dy, zoom", [(0.1, 0.1, 1), (-0.1, 0, 1), (0, 0, 1.1), (0, 0, 0.9)])
def test_a_first_box_that_is_a_tenth_off(dx, dy, zoom):
    boxes = walk(60)
    first, last = (b.moved(dx * b.width, dy * b.height).scaled(zoom, zoom) for b in boxes[::59])
    found = follow(STAGE.frames(boxes), first)
    assert all(estimate.visible for estimate in found)
    assert found[-1].box.overlap(last) > 0.75


def test_a_jerking_camera():
    wide, box = Stage(480, 360), Box(210, 160, 48, 40)
    picture = wide.frame(box)
    corners = np.random.default_rng(0).integers((68, 48), (92, 72), (40, 2))
    frames = [picture[y : y + 240, x : x + 320] for x, y in corners]
    found = follow(frames, box.moved(*-corners[0]))
    for estimate, corner in zip(found, corners[1:], strict=True):
        assert estimate.visible and estimate.box.overlap(box.moved(*-corner)) > 0.7


def test_fine_detail_in_a_large_frame_does_not_alias_into_error():
    boxes = walk(12, dx=3.3, dy=1.7)
    grain = np.random.default_rng(0).integers(0, 60, (2880, 3840, 1), np.uint8).repeat(3, 2)
    frames = [cv2.add(cv2.resize(frame, (3840, 2880)), grain) for frame in STAGE.frames(boxes)]
    last = follow(frames, np.multiply(boxes[0], 12))[-1]
    assert last.visible and last.box.overlap(Box(*np.multiply(boxes[-1], 12))) > 0.85


def test_a_jump_of_the_targets_own_size_is_followed_at_once():
    boxes = [Box(60, 100, 48, 48)] * 10 + [Box(110, 100, 48, 48)]
    last = follow(Stage(960, 480).frames(boxes), boxes[0])[-1]
    assert last.visible and last.box.overlap(boxes[-1]) > 0.9
