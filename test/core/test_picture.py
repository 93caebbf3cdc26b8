"""The picture is poor, or has things in it that are no part of the scene."""

import numpy as np
import pytest

from evaluation.drawn import follow
from kcf_ros import Box, Tracker
from testbed import damage
from testbed.episodes import Episode
from testbed.stage import Stage, noisy, walk

BOXES = walk(70, Box(150, 130, 48, 40), 1, 0.5)
DAMAGE = {
    "streak": damage.streak(0.025),
    "defocus": damage.defocus(0.015),
    "snow": damage.snow(25),
    "blocks": damage.blocks(6),
    "coarse": damage.coarse(4),
    "colour dropouts": damage.colour_dropouts(10, 4),
    "negative": damage.negative,
}


@pytest.fixture(scope="module", params=range(3))
def frames(request):
    clean = Stage(480, 360, request.param).frames(BOXES)
    return [noisy(frame, 2, seed) for seed, frame in enumerate(clean)]


@pytest.fixture
def episode(frames):
    return Episode(frames, np.array(BOXES))


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_that_comes_and_goes_costs_a_few_frames_at_most(episode, kind):
    episode.damage(15, DAMAGE[kind], 30)
    _, reported, overlaps = follow(episode)
    assert (~reported).sum() <= 4 and reported[-10:].all() and overlaps.min() > 0.6


@pytest.mark.parametrize("kind", DAMAGE)
def test_damage_does_not_excuse_a_cover(episode, kind):
    episode.damage(15, DAMAGE[kind])
    episode.cover(15, 20, Stage(seed=77).background, closing=1)
    _, reported, overlaps = follow(episode)
    assert not reported[17:35].any() and (overlaps[reported] > 0.5).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_small_target_leaves_the_crosshair_that_it_was_held_under(seed):
    boxes = walk(90, Box(300, 200, 20, 24), 2, 0.5)
    episode = Episode(Stage(900, 500, seed).frames(boxes), np.array(boxes))
    away = 2 * np.maximum(np.arange(90) - 40, 0)
    episode.film((640, 360), np.column_stack((320 - away, np.full(90, 180))))
    episode.damage(0, damage.crosshair)
    _, reported, overlaps = follow(episode)
    assert reported[-20:].all() and overlaps[-20:].min() > 0.5


@pytest.mark.parametrize("seed", range(3))
def test_a_target_that_the_camera_holds_exactly_is_no_overlay(seed):
    boxes = walk(90, Box(300, 200, 48, 40), 3, 0)
    episode = Episode(Stage(1000, 500, seed).frames(boxes), np.array(boxes))
    episode.film((480, 360), np.tile((240, 180), (90, 1)))
    _, reported, overlaps = follow(episode)
    assert reported.all() and overlaps.min() > 0.8


@pytest.mark.parametrize("seed", range(3))
def test_one_who_comes_near_and_is_cut_by_top_and_bottom_keeps_their_size(seed):
    """The background stays as it is, so the camera's zoom does not tell."""
    stage = Stage(640, 360, seed)
    heights = 360 / np.r_[np.full(10, 1.6), np.linspace(1.6, 0.55, 70), np.full(20, 0.55)]
    boxes = [Box.around(320, 180, height / 2.5, height) for height in heights]
    tracker = Tracker(stage.frame(boxes[0]), boxes[0])
    found = [tracker.update(noisy(stage.frame(box), 2, at)) for at, box in enumerate(boxes)]
    assert all(each.visible for each in found)
    assert found[-1].box[2:] == pytest.approx(boxes[-1][2:], rel=0.2)
