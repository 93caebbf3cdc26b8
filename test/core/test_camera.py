"""What cameras do: light changes, jolts and zooms. Each scenario runs on several scenes."""

import itertools

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evaluation.drawn import follow
from kcf_ros import Box, Tracker
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracking.camera_motion import CameraMotion, Thumbnail
from kcf_ros.scene import Scene
from testbed.episodes import Episode, Light
from testbed.stage import Stage, noisy, walk

BOXES = walk(50, Box(150, 130, 48, 40), 1, 0.5)
PICTURE = Stage(640, 480).background
LIGHTS = {
    "dark": Light((0.35,) * 3),
    "bright": Light((1.6,) * 3),
    "warm": Light((0.75, 1, 1.25)),
    "gamma": Light(gamma=1.7),
    "haze": Light((0.5,) * 3, offset=100),
    "night mode": Light((0.7,) * 3, saturation=0),
}


@pytest.fixture(scope="module", params=range(4))
def frames(request):
    clean = Stage(480, 360, request.param).frames(BOXES)
    return [noisy(frame, 2, seed) for seed, frame in enumerate(clean)]


@pytest.fixture
def episode(frames):
    return Episode(frames, np.array(BOXES))


@given(st.floats(-200, 200), st.floats(-120, 120), st.floats(0.4, 1.4))
def test_the_cameras_shift_is_measured_in_any_light(dx, dy, gain):
    moved = cv2.warpAffine(PICTURE, np.array([[1, 0, dx], [0, 1, dy]]), (640, 480))
    found = Thumbnail(cv2.convertScaleAbs(moved, alpha=gain)).motion_since(Thumbnail(PICTURE))
    assert (found.shift.real, found.shift.imag) == pytest.approx((dx, dy), abs=5)


@pytest.mark.parametrize("zoom", [0.5, 0.7, 1.4, 2])
@pytest.mark.parametrize("x, y", [(320, 240), (220, 300)])
def test_the_cameras_zoom_is_measured(zoom, x, y):
    matrix = cv2.getRotationMatrix2D((x, y), 0, zoom)
    zoomed = cv2.warpAffine(PICTURE, matrix, (640, 480), borderMode=cv2.BORDER_REPLICATE)
    box = Box.around(x, y, 80, 80)
    found = Thumbnail(zoomed).motion_since(Thumbnail(PICTURE))
    assert found.carry(Pose.of(box)).box.overlap(box.scaled(zoom, zoom)) > 0.7


def test_a_cut_to_another_scene_is_no_zoom():
    scenes = [Stage(320, 240, seed).background for seed in range(20)]
    pairs = itertools.permutations(scenes, 2)
    assert {Thumbnail(a).motion_since(Thumbnail(b)).gain for a, b in pairs} == {1}


def test_a_blank_picture_shows_no_motion():
    assert Thumbnail(np.full_like(PICTURE, 90)).motion_since(Thumbnail(PICTURE)) == CameraMotion()


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("over", [1, 12])
def test_a_change_of_light_loses_no_frame(episode, light, over):
    episode.relight(15, LIGHTS[light], over)
    _, reported, overlaps = follow(episode)
    assert reported.all() and overlaps.min() > 0.7


def test_a_change_of_light_does_not_excuse_a_cover(episode):
    episode.relight(15, LIGHTS["dark"])
    episode.cover(15, 20, Stage(seed=77).background, closing=1)
    _, reported, overlaps = follow(episode)
    assert not reported[17:35].any() and reported[-5:].all() and overlaps[-1] > 0.7


@pytest.mark.parametrize(
    "event", [lambda e: e.jolt(15, 3), lambda e: e.zoom(15, 2), lambda e: e.zoom(15, 0.55)]
)
def test_the_box_moves_with_the_camera(episode, event):
    event(episode)
    _, reported, overlaps = follow(episode)
    assert reported[20:].all() and overlaps[20:].min() > 0.6 and (overlaps[reported] > 0.1).all()


def test_a_twin_moves_with_the_camera_too(episode):
    """The jolt puts it just where the target was."""
    episode.twin(-3, 0)
    episode.jolt(25, 3 * 48 / BOXES[0].side, over=1)
    _, reported, overlaps = follow(episode)
    assert reported[-15:].all() and (overlaps[reported] > 0.5).all()


@pytest.mark.parametrize("seed", range(2))
def test_the_search_reaches_every_place_within_60_frames(seed):
    stage, home = Stage(1280, 720, seed), Box(200, 500, 32, 32)
    first = stage.frame(home)
    for wait, (x, y) in enumerate(itertools.product(range(0, 1249, 208), range(0, 689, 172))):
        tracker, there = Tracker(first, home), Box(x, y, 32, 32)
        for frame in [first] * 5 + [stage.background] * (10 + 3 * wait):
            tracker.update(frame)
        back = stage.frame(there)
        assert any(tracker.update(back).visible for _ in range(60)), there
        assert tracker.box.overlap(there) > 0.5


def test_the_demos_scene_is_followed_through_its_events():
    scene = Scene()
    tracker = Tracker(scene.render(0), scene.target_box(0))
    for index in range(1, scene.count):
        box, _, visible = tracker.update(scene.render(index))
        if not any(map(scene.hidden_share, range(index - 8, index + 1))):
            assert visible and box.overlap(scene.target_box(index)) > 0.6, index
        assert not (visible and scene.hidden_share(index) == 1), index
