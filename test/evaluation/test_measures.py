"""The figures of made-up answers, which can be counted by hand, and the clips that give them."""

import numpy as np
import pytest

from evaluation import measures
from evaluation.clips import Clip
from evaluation.figures import pooled
from evaluation.node import Node
from evaluation.starts import starts_in
from evaluation.trials import Detector, Trial
from evaluation.videos import TEST_SPLIT, find_videos, recording_of
from kcf_ros import Box, Estimate
from kcf_ros.offline.measures import Run
from testbed.stage import Stage, walk

HOME = Box(20, 20, 40, 40)
# Right; loosely on it, with an overlap of 1/4; on something else; and unreported.
ANSWERS = {
    "r": Estimate(HOME, 0.95, True),
    "l": Estimate(HOME.moved(24, 0), 0.8, True),
    "w": Estimate(HOME.moved(100, 0), 0.8, True),
    ".": Estimate(HOME, 0.1, False),
}


def figures(measure, answers, absent="", rate=4, **options):
    truth = np.array([HOME] * len(answers), float)
    truth[[index for index, mark in enumerate(absent) if mark == "x"]] = np.nan
    clip = Clip.of([np.zeros((100, 200, 3), np.uint8)] * len(answers), truth, rate)
    samples = measure(Run([ANSWERS[mark] for mark in answers]), clip, **options)
    return {name: figure.mean for name, figure in pooled([samples]).items()}


def test_plain_video():
    found = figures(measures.of_plain_video, "rrrrlw..r.", "        xx")
    assert (found["held"], found["wrong"]) == (5 / 8, 2 / 10)
    assert found["auc"] == pytest.approx((6 * 20 + 5) / 21 / 8, abs=1e-4)
    assert (found["score 0.9 to 1"], found["score 0.7 to 0.9"]) == (3 / 4, 1 / 2)
    assert "score 0.3 to 0.7" not in found


def test_a_crowd_needs_a_closer_box_and_a_second_of_wrong_ones_misleads():
    assert figures(measures.of_crowd, "rrllwww.")["held"] == 2 / 8
    assert [figures(measures.of_crowd, "r" + "w" * n)["misled"] for n in (3, 4)] == [0, 1]


def test_a_cover_forgives_three_frames_and_needs_five_afterwards():
    hidden = slice(1, 8)
    assert figures(measures.of_cover, "rrrrr...rrrrr", hidden=hidden) == {
        "ghost": 1 / 4,
        "recovered": 1,
    }
    assert figures(measures.of_cover, "r.......rrrrl", hidden=hidden)["recovered"] == 0


def test_a_return_counts_only_if_the_target_is_back_for_a_second():
    assert figures(measures.of_return, "ww...wrr", back=2) == {"found": 1, "stranger": 0}
    assert figures(measures.of_return, "rr...wwr", back=2) == {"found": 0, "stranger": 1}
    assert figures(measures.of_return, "rr...rrr", "  xxx", back=2) == {"stranger": 0}


def test_jitter_is_blind_to_steady_motion():
    steady = [Estimate(HOME.moved(3 * step, step), 1, True) for step in range(9)]
    shaking = [Estimate(HOME.moved(step % 2, step % 2), 1, True) for step in range(9)]
    assert [measures.of_jitter(Run(each), None)["jitter"] for each in (steady, shaking)] == [
        [0],
        [100 * 2 / 40],
    ]


def target_in(clip, number):
    x, y, width, height = map(round, clip.box(number))
    return clip.frames[number][y + 4 : y + height - 4, x + 4 : x + width - 4].mean(axis=(0, 1))


def test_mirrored_and_backward_starts_keep_their_truth_on_the_target(data):
    video = find_videos(data)[0]
    colour, starts = target_in(video.read(), 0), list(starts_in(video, quick=False))
    assert [start.clip.length for start in starts] == [80, 41, 80]
    assert [start.clip.truth[0, 0] for start in starts] == [60, 320 - 140 - 48, 218]
    for start in starts:
        for number in 0, start.clip.length - 1:
            assert target_in(start.clip, number) == pytest.approx(colour, abs=4)
    (quick,) = starts_in(video, quick=True)
    assert quick.turn in [start.turn for start in starts]


@pytest.mark.parametrize("rate, frames_to_loss", [(7, 14), (30, 60)])
def test_the_engine_runs_on_the_frames_own_times(rate, frames_to_loss):
    stage, node = Stage(), Node({"lost_timeout": 2})
    frames = [stage.frame(HOME)] * 5 + [stage.background] * 70
    trial = Trial(Clip.of(frames, np.array([HOME] * 75), rate))
    states = [node.targets.primary.phase.value for _ in node.play(trial)]
    assert states.index("lost") == pytest.approx(5 + frames_to_loss, abs=1)


def test_a_detectors_boxes_reach_the_target():
    boxes = walk(20)
    clip = Clip.of(Stage().frames(boxes), np.array(boxes))
    node, detector = Node({}), Detector([[box] for box in boxes], every=6, late=4)
    classes = [node.targets.primary.class_id for _ in node.play(Trial(clip, detector))]
    assert classes == [""] * 4 + ["person"] * 16


def test_the_splits_share_no_video(data):
    assert [video.name for video in find_videos(data, test_split=True)] == ["Soccer"]
    assert sorted(video.name for video in find_videos(data)) == [*"abcde"]
    assert all(recording_of(name) == name for name in TEST_SPLIT)


@pytest.mark.parametrize(
    "one, other, are_one",
    [
        ("Jogging-1", "Jogging-2", True),
        ("uav_car16_1", "uav_car16_2", True),
        ("Dog", "Dog1", True),
        ("bobot_Ja_person_floor_left", "bobot_Jb_person_floor_right", True),
        ("uavdt_S0601", "uavdt_S1001", False),
        ("KITTI-17 1", "KITTI-17 12", False),
    ],
)
def test_parts_of_one_recording_stay_together(one, other, are_one):
    assert (recording_of(one) == recording_of(other)) == are_one
