"""The tracker says when it cannot see the target, and finds it again."""

import numpy as np
import pytest

from evaluation.drawn import follow
from kcf_ros import Box, Tracker, TrackerConfig
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracking.redetection import best_in_tile
from testbed.episodes import Episode
from testbed.stage import PLAIN_PRESETS, Stage, noisy, paste, texture, walk

HOME = Box(80, 90, 48, 40)


@pytest.fixture(params=range(5))
def stage(request):
    return Stage(480, 360, seed=request.param)


def settled(stage, *others, frames=40):
    frame = stage.frame(HOME, *others)
    tracker = Tracker(frame, HOME)
    assert all(tracker.update(noisy(frame, 2, seed)).visible for seed in range(frames))
    return tracker


def answer_to(tracker, frame):
    """What its models make of the target at home. The score has a history too."""
    if not tracker.config.trust:
        return tracker.assess(frame, HOME)
    model = tracker.track.model
    return model.locator.locate(frame, Pose.of(HOME)).response.tolist(), model.gallery.own.tolist()


def reports(tracker, frame, count):
    return [tracker.update(frame).visible for _ in range(count)]


def test_a_hidden_target_is_unseen_and_back_within_a_few_frames(stage):
    tracker = settled(stage)
    assert not any(reports(tracker, stage.frame(), 300))
    assert reports(tracker, stage.frame(HOME), 6)[-1]
    assert tracker.box.overlap(HOME) > 0.8


def test_nothing_is_learned_while_it_is_hidden(stage):
    tracker, frame = settled(stage), stage.frame(HOME)
    before = answer_to(tracker, frame)
    reports(tracker, paste(stage.frame(), texture(50), HOME), 60)
    assert answer_to(tracker, frame) == before


def test_an_occluder_that_slides_in_is_not_followed(stage):
    tracker, cover = settled(stage), Stage(120, 120, seed=9).background
    for box in walk(40, Box(-40, 50, 120, 120), dy=0):
        frame = paste(stage.frame(HOME), cover, box)
        tracker.update(frame)
    assert not any(reports(tracker, frame, 60))


@pytest.mark.parametrize("place", [(400, 290), (10, 300), (420, 10)])
@pytest.mark.parametrize("zoom", [1, 1.3])
def test_it_is_found_anywhere_but_only_once_confirmed(stage, place, zoom):
    tracker, there = settled(stage), Box(*place, 48, 40).scaled(zoom, zoom)
    reports(tracker, stage.frame(), 10)
    seen = reports(tracker, stage.frame(there), 40)
    assert not seen[0] and seen[-1]
    assert tracker.box.overlap(there) > 0.6


@pytest.mark.parametrize("seed", range(10))
def test_a_twin_that_was_in_view_does_not_steal_the_track(seed):
    stage, twin = Stage(480, 360, seed=seed), HOME.moved(150, 60)
    tracker = settled(stage, twin)
    assert not any(reports(tracker, stage.frame(twin), 200))
    assert reports(tracker, stage.frame(twin, HOME), 6)[-1]
    assert tracker.box.overlap(HOME) > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_a_row_of_twins_is_known_from_the_first_frame(seed):
    stage, twins = Stage(480, 360, seed=seed), [HOME.moved(80 * n, 60) for n in (0, 1, 2)]
    known = Tracker(stage.frame(HOME, *twins), HOME).track.model.gallery.distractors
    assert all(max(twin.overlap(each.pose.box) for each in known) > 0.6 for twin in twins)


def test_a_passing_twin_does_not_steal_the_track(stage):
    tracker = settled(stage)
    for twin in walk(60, HOME.moved(-70, 42), dx=3, dy=0):
        estimate = tracker.update(stage.frame(twin, HOME))
        assert estimate.visible and estimate.box.overlap(HOME) > 0.7


@pytest.mark.parametrize("level, sigma", [(0, 0), (255, 0), (128, 0), (8, 4), (120, 10)])
def test_a_blank_or_covered_lens_is_never_a_target(stage, level, sigma):
    tracker, blank = settled(stage, frames=5), np.full_like(stage.background, level)
    assert not any(tracker.update(noisy(blank, sigma, seed)).visible for seed in range(40))
    assert reports(tracker, stage.frame(HOME), 6)[-1]


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
@pytest.mark.parametrize("start_blank", [False, True])
def test_no_preset_sees_anything_in_a_blank_frame(preset, start_blank):
    stage = Stage()
    blank = np.full_like(stage.background, 90)
    first = blank if start_blank else stage.frame(HOME)
    assert not any(reports(Tracker(first, HOME, TrackerConfig.from_preset(preset)), blank, 200))


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
@pytest.mark.parametrize("dx, dy", [(x, y) for x in (-6, 0, 6) for y in (-4.5, 0, 4.5) if x or y])
def test_a_target_leaves_by_every_edge_and_corner(preset, dx, dy):
    boxes = walk(50, Box(136, 100, 48, 40), dx, dy)
    frames = Stage().frames(boxes)
    tracker = Tracker(frames[0], boxes[0], TrackerConfig.from_preset(preset))
    found = [tracker.update(frame) for frame in frames[1:]]
    assert all(np.isfinite(e.box).all() and min(e.box[2:]) > 0 for e in found)
    if preset == "robust":
        assert not any(estimate.visible for estimate in found[-15:])


@pytest.mark.parametrize("preset", PLAIN_PRESETS)
def test_an_update_rate_of_zero_freezes_the_model(preset):
    stage = Stage()
    first = stage.frame(HOME)
    config = TrackerConfig.from_preset(preset, update_rate=0, search=False)
    tracker = Tracker(first, HOME, config)
    before = answer_to(tracker, first)
    for box in walk(20, HOME):
        assert tracker.update(stage.frame(box)).visible
    assert answer_to(tracker, first) == before


def test_a_target_that_returns_is_reported_on_the_second_frame(stage):
    tracker = settled(stage)
    reports(tracker, stage.frame(), 40)
    assert reports(tracker, stage.frame(HOME), 3) == [False, True, True]


@pytest.mark.parametrize("edge", range(4))
def test_a_target_that_is_partly_out_of_the_picture_is_held(stage, edge):
    episode = Episode(
        [noisy(stage.frame(HOME), 2, seed) for seed in range(70)], np.array([HOME] * 70)
    )
    episode.push_out(10, 0.4, edge, over=40)
    _, reported, overlaps = follow(episode)
    assert reported.all() and overlaps.min() > 0.7


def test_a_twin_stays_one_distractor_through_a_pan():
    wide, twin = Stage(900, 360), Box(450, 150, 48, 40)
    picture, home = wide.frame(twin, twin.moved(-150, -60)), twin.moved(-150, -60)
    tracker = Tracker(picture[:, :640], home)
    for left in range(2, 240, 2):
        assert tracker.update(picture[:, left : left + 640]).visible
    twins = [
        each.pose.box for each in tracker.track.model.gallery.distractors if each.to_usual > 0.7
    ]
    assert len(twins) == 1 and twins[0].overlap(twin.moved(-left, 0)) > 0.5


def test_the_first_view_outlasts_anything_that_is_taught(stage):
    tracker, other = settled(stage), paste(stage.frame(), texture(50), HOME)
    for _ in range(30):
        tracker.move([other], HOME, teach=True)
    back = HOME.moved(120, 70)
    frame = paste(other.copy(), stage.target, back)
    home = Pose.of(HOME)
    assert best_in_tile(frame, home, [home], tracker.track.model).box.overlap(back) > 0.6


def test_without_trust_min_score_is_a_peak():
    boxes = walk(20)
    frames, config = Stage().frames(boxes), TrackerConfig(trust=False)
    tracker = Tracker(frames[0], boxes[0], config)
    assert all(tracker.update(frame).visible for frame in frames[1:])
    assert TrackerConfig.from_preset("kcf", trust=True).min_score == TrackerConfig().min_score
    assert TrackerConfig(trust=False, min_score=0.7).min_score == 0.7


def test_the_networks_folder_is_nothing_to_robust(stage):
    changed, left = settled(stage), settled(stage)
    changed.reconfigure(TrackerConfig(model_dir="elsewhere"))
    for box in walk(5, HOME):
        assert changed.update(stage.frame(box)) == left.update(stage.frame(box))


@pytest.mark.parametrize("apart", [60, 70, 90])
def test_a_twin_within_the_filters_reach_does_not_steal_the_track(stage, apart):
    twin = HOME.moved(apart, 0)
    tracker = settled(stage, twin, frames=20)
    assert not any(reports(tracker, stage.frame(twin), 60))
