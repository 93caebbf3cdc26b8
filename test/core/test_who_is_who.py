"""Who is who: by colour alone, and with an embedder that knows, or that only claims to."""

import numpy as np
import pytest

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.tracker import prepare
from testbed.embedders import Badges, Constant, Noise, badged
from testbed.stage import Stage, noisy, paste, texture

HOME, ELSEWHERE = Box(80, 90, 48, 64), Box(300, 200, 48, 64)


def settled(stage, embedder, *others):
    """On the one with the first badge, with these others in view."""
    frame = with_people(stage, (0, HOME), *others)
    parts = prepare(TrackerConfig())._replace(embedder=embedder)
    tracker = CoreTracker(frame, HOME, TrackerConfig(), lambda _: parts)
    assert all(each.visible for each in watch(tracker, frame, 45))
    return tracker


def with_people(stage, *people):
    frame = stage.frame()
    for badge, box in people:
        paste(frame, badged(stage.target, badge), box)
    return frame


def watch(tracker, frame, count):
    frames = [noisy(frame, 2, seed) for seed in range(15)]
    return [tracker.update(frames[index % 15]) for index in range(count)]


@pytest.fixture(params=range(3))
def stage(request):
    return Stage(480, 360, request.param)


def is_on(estimate, box):
    return estimate.visible and estimate.box.overlap(box) > 0.6


def test_colour_alone_never_takes_a_known_twin(stage):
    twin = 0, HOME.moved(110, 0)
    tracker = settled(stage, None, twin)
    assert not any(each.visible for each in watch(tracker, with_people(stage, twin), 45))
    found = watch(tracker, with_people(stage, twin, (0, ELSEWHERE)), 60)
    assert all(is_on(each, ELSEWHERE) for each in found if each.visible)


def test_a_model_takes_a_return_beside_a_known_twin(stage):
    twin = 1, HOME.moved(110, 0)
    tracker = settled(stage, Badges(), twin)
    assert not any(each.visible for each in watch(tracker, with_people(stage, twin), 45))
    assert is_on(watch(tracker, with_people(stage, twin, (0, ELSEWHERE)), 60)[-1], ELSEWHERE)


def test_a_model_declines_a_stranger_in_like_clothes_and_takes_the_target_in_that_place(stage):
    tracker = settled(stage, Badges())
    watch(tracker, stage.frame(), 45)
    assert not any(each.visible for each in watch(tracker, with_people(stage, (2, ELSEWHERE)), 60))
    watch(tracker, stage.frame(), 15)
    assert is_on(watch(tracker, with_people(stage, (0, ELSEWHERE)), 60)[-1], ELSEWHERE)


@pytest.mark.parametrize("embedder", [Constant, Noise])
def test_a_model_that_tells_nothing_changes_nothing(stage, embedder):
    runs = []
    for each in None, embedder():
        tracker = settled(stage, each)
        found = watch(tracker, stage.frame(), 30) + watch(
            tracker, with_people(stage, (0, ELSEWHERE)), 40
        )
        runs.append([estimate.visible for estimate in found])
    assert runs[0] == runs[1] and runs[0][-1]


def test_the_model_gets_under_half_a_box_a_frame(stage):
    embedder = Badges()
    tracker = settled(stage, embedder, (1, ELSEWHERE))
    for frame in with_people(stage, (0, HOME)), with_people(stage, (1, HOME), (2, ELSEWHERE)):
        embedder.boxes = 0
        watch(tracker, frame, 600)
        assert 0 < embedder.boxes < 0.52 * 600


def test_the_real_target_is_found_although_a_look_alike_came_first(stage):
    tracker, own = settled(stage, None), badged(stage.target, 0)
    watch(tracker, stage.frame(), 15)
    alike = (own * 0.75 + texture(70) * 0.25).astype(np.uint8)
    stranger = paste(stage.frame(), alike, HOME.moved(15, 30))
    watch(tracker, stranger, 30)
    back = HOME.moved(90, 0)
    assert is_on(watch(tracker, paste(stranger, own, back), 45)[-1], back)


def test_new_settings_keep_the_portraits_and_reach_a_target_that_is_yet_to_be_seen(stage):
    portraits = settled(stage, None).portraits * 2
    frame, embedder = with_people(stage, (0, ELSEWHERE)), Badges()

    def parts_for(config):
        return prepare(TrackerConfig())._replace(embedder=embedder if config.reid_model else None)

    tracker = CoreTracker(stage.frame(), portraits, TrackerConfig(), parts_for)
    tracker.reconfigure(TrackerConfig(reid_model="badges"))
    tracker.update(stage.frame())
    assert embedder.boxes and watch(tracker, frame, 60)[-1].visible
    kept = len(tracker.portraits)
    tracker.reconfigure(TrackerConfig(window=2.4))
    assert watch(tracker, frame, 2)[-1].visible and len(tracker.portraits) >= kept >= 4


@pytest.mark.parametrize("size", [(30, 96), (56, 56), (96, 30)])
def test_a_unique_target_of_any_shape_is_found_after_the_camera_has_looked_away(stage, size):
    home, back = Box(80, 90, *size), Box(300, 200, *size)
    tracker = CoreTracker(stage.frame(home), home, TrackerConfig(), prepare)
    assert all(each.visible for each in watch(tracker, stage.frame(home), 45))
    assert not any(each.visible for each in watch(tracker, Stage(480, 360, 9).background, 120))
    assert is_on(watch(tracker, stage.frame(back), 45)[-1], back)
