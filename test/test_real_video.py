"""Long runs and hard camera moves on particular videos, in the folder that KCF_DATA names."""

import math
import os
from pathlib import Path

import numpy as np
import pytest

from evaluation.drawn import follow
from evaluation.videos import find_videos
from kcf_ros import Box, Tracker
from testbed.episodes import Episode
from testbed.replay import Replay
from testbed.stage import noisy

pytestmark = pytest.mark.skipif("KCF_DATA" not in os.environ, reason="KCF_DATA is not set")


def opening(name, count):
    """Only a video outside the test split can be had."""
    (video,) = (each for each in find_videos(Path(os.environ["KCF_DATA"])) if each.name == name)
    clip = video.read(count)
    return clip.frames, clip.truth


def box_after(frames, box):
    tracker = Tracker(frames[0], box)
    for frame in frames[1:]:
        tracker.update(frame)
    return tracker.box


def test_a_still_noisy_scene_does_not_creep():
    (frame,), (box,) = opening("David", 1)
    frames = [noisy(frame, 5, seed) for seed in range(100)]
    order = np.random.default_rng(0).integers(len(frames), size=10_000)
    found = box_after([frames[0], *(frames[number] for number in order)], box)
    assert math.dist(found.centre, Box(*box).centre) < 1


@pytest.mark.parametrize("name", ["Girl", "David", "FaceOcc2"])
def test_the_size_does_not_wander_in_twenty_laps_forward_and_back(name):
    frames, truth = opening(name, 150)
    found = box_after(frames[:1] + (frames[1:] + frames[-2::-1]) * 20, truth[0])
    assert found.width == pytest.approx(truth[0, 2], rel=0.25)


def test_the_size_keeps_up_with_a_zoom():
    episode = Episode(*opening("uav_person12_1", 50))
    episode.close_in(10, 3, over=40)
    found = box_after([episode.frame(number) for number in range(50)], episode.box(0))
    assert found.height == pytest.approx(episode.box(49).height, rel=0.2)


def test_a_blurred_pan_of_60_pixels_a_frame():
    swing = np.abs((60 * np.maximum(np.arange(150) - 5, 0) - 240) % 960 - 480) - 240
    held = []
    for name in "Basketball", "Jogging-1", "uav_person11", "uav_person12_1":
        episode = Episode(*opening(name, 150))
        episode.film((640, 480), np.column_stack((320 + swing, np.full(150, 240))), blur=20)
        held.append(follow(episode).held(0.3).mean())
    assert np.mean(held) > 0.85


def test_a_target_sent_30_frames_late_gives_the_same_track():
    compared = 0
    for name in "Basketball", "FaceOcc1", "Skating1", "dtb_Surfing06", "uavdt_S1001":
        (first, *frames), truth = opening(name, 100)
        prompt, late, box = Replay(), Replay(), Box(*truth[0])
        prompt.choose(prompt.show(first), box)
        drawn_on = late.show(first)
        for index, frame in enumerate(frames, 1):
            prompt.show(frame)
            late.show(frame)
            if index == 30:
                late.choose(drawn_on, box)
            if index > 30:
                assert late.seen == prompt.seen
                compared += bool(prompt.seen)
    assert compared > 200
