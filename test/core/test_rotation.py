"""The camera rolls, and the target turns."""

import cmath
import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box, Tracker
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracking.camera_motion import Thumbnail
from testbed.episodes import Episode, Shot
from testbed.stage import Stage, noisy, paste, walk

BOXES = walk(70, Box(190, 150, 60, 36), 0.5, 0.2)


@pytest.fixture(scope="module", params=range(3))
def frames(request):
    clean = Stage(480, 360, request.param).frames(BOXES)
    return [noisy(frame, 2, seed) for seed, frame in enumerate(clean)]


def follow(episode):
    tracker = Tracker(episode.frame(0), episode.box(0))
    return [tracker.update(episode.frame(index)) for index in range(1, episode.length)]


def degrees_apart(angle, degrees):
    return abs(math.remainder(math.degrees(angle) - degrees, 360))


@given(st.floats(5, 200), st.floats(5, 200), st.floats(-4, 4))
def test_the_upright_box_is_the_one_round_the_turned_ellipse(width, height, angle):
    turns = np.linspace(0, 2 * np.pi, 2000)
    outline = (
        7 + 9j + (width * np.cos(turns) + 1j * height * np.sin(turns)) / 2 * cmath.rect(1, angle)
    )
    expected = outline.real.min(), outline.imag.min(), np.ptp(outline.real), np.ptp(outline.imag)
    assert Pose(7 + 9j, width, height, angle).box == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("size", [(640, 480), (960, 400)])
@pytest.mark.parametrize("degrees", [-90, -14, -3, 4, 9, 25, 180])
def test_the_cameras_roll_is_measured(size, degrees):
    picture, gain = Stage(*size).background, cmath.rect(1, math.radians(degrees))
    middle = complex(*size) / 2
    shot = Shot(gain, middle * (1 - gain) + 12 - 7j)
    found = Thumbnail(shot.film(picture, size)).motion_since(Thumbnail(picture))
    assert degrees_apart(cmath.phase(found.gain), degrees) < 1
    assert abs(found.gain * middle + found.shift - (middle + 12 - 7j)) < 5


@pytest.mark.parametrize("degrees, over", [(45, 15), (-180, 55), (40, 55)])
def test_a_roll_loses_no_frame_and_changes_no_size(frames, degrees, over):
    episode = Episode(frames, np.array(BOXES))
    level = follow(episode)
    episode.roll(10, degrees, over)
    found = follow(episode)
    assert all(
        each.visible and each.box.overlap(episode.box(at)) > 0.6 for at, each in enumerate(found, 1)
    )
    assert degrees_apart(found[-1].angle, degrees) < 10
    assert found[-1].size == pytest.approx(level[-1].size, rel=0.06)


def test_a_picture_that_is_turned_over_loses_a_frame_at_most(frames):
    episode = Episode(frames, np.array(BOXES))
    episode.turn_over(30)
    found = follow(episode)
    assert sum(not each.visible for each in found) <= 1
    assert found[-1].box.overlap(episode.box(69)) > 0.8 and degrees_apart(found[-1].angle, 180) < 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("step", [3, -5])
def test_a_target_turns_a_full_circle_before_a_still_camera(seed, step):
    stage, box = Stage(480, 360, seed), Box(200, 150, 60, 60)
    drawn = paste(np.zeros_like(stage.background), stage.target, box)
    shape = paste(np.zeros_like(drawn), np.full_like(stage.target, 255), box)
    tracker = Tracker(stage.frame(box), box)
    for degrees in [0] * 10 + [*range(0, 361 * np.sign(step), step)]:
        turn = cv2.getRotationMatrix2D(box.centre, -degrees, 1)
        layer, cover = (cv2.warpAffine(each, turn, (480, 360)) for each in (drawn, shape))
        found = tracker.update(np.where(cover > 127, layer, stage.background))
        assert found.visible and found.box.overlap(box) > 0.6
        assert degrees_apart(found.angle, degrees) < 25


@pytest.mark.parametrize("seed", range(3))
def test_an_upright_target_does_not_tilt_as_another_crosses_it(seed):
    stage, box, other = Stage(480, 360, seed), Box(200, 120, 36, 90), Stage(seed=9).target
    tracker = Tracker(stage.frame(box), box)
    for passing in walk(60, Box(130, 150, 30, 90), 3, -0.5):
        found = tracker.update(noisy(paste(stage.frame(box), other, passing), 3, int(passing.x)))
    assert found.visible and found.angle == 0
