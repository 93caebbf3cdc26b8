"""Accuracy on annotated video must not drop. KCF_SEQUENCES names the folder of docs/accuracy.md."""

import itertools
import os
from pathlib import Path

import pytest

from fitting.videos import find_videos
from kcf_ros import Box, TrackerConfig
from kcf_ros.offline.bench import bench
from kcf_ros.offline.contenders import contender
from kcf_ros.offline.report import means
from kcf_ros.offline.sequences import find_sequences
from testbed import cases, crowds, detectors, field, ordeals
from testbed.replay import Replay

pytestmark = pytest.mark.skipif(
    "KCF_SEQUENCES" not in os.environ, reason="KCF_SEQUENCES is not set"
)
needs_model = pytest.mark.skipif(
    "KCF_MODEL_DIR" not in os.environ, reason="KCF_MODEL_DIR is not set"
)
BOTH = ["robust", pytest.param("assisted", marks=needs_model)]


@pytest.fixture(scope="module")
def named():
    return {each.name: each for each in find_sequences(Path(os.environ["KCF_SEQUENCES"]))}


@pytest.fixture(scope="module")
def subset(named):
    return list(named.values())[::3]


def test_accuracy(subset):
    found = means(bench(subset, {name: contender(name) for name in ("robust", "kcf")}, 0.02, 3))
    # The margins allow for one sequence that goes the other way on another processor.
    assert found["robust"]["auc"] > 0.58 and found["robust"]["held"] > 0.79
    assert found["robust"]["wrong"] < 0.05
    assert found["kcf"]["auc"] > 0.38


@needs_model
def test_accuracy_with_the_network(subset):
    found = means(bench(subset, {"assisted": contender("assisted")}, 0, 1))["assisted"]
    assert found["auc"] > 0.63 and found["held"] > 0.83 and found["wrong"] < 0.05


@pytest.mark.parametrize("preset", BOTH)
def test_hiding_and_recovery(subset, preset):
    figures, config = [], TrackerConfig.from_preset(preset)
    sceneries = [next(sequence.frames()) for sequence in subset] * 2
    for index, sequence in enumerate(subset):
        opening = cases.opening(sequence, 150)
        for shut, scenery in itertools.product((45, 90), sceneries[index + 1 : index + 4]):
            figures.append(ordeals.hiding(*opening, shut, scenery, config))
    found = ordeals.means(figures)
    assert found["ghost"] < 0.05 and found["recovered"] > 0.68


@pytest.mark.parametrize("preset", BOTH)
def test_events(subset, preset):
    config = TrackerConfig.from_preset(preset)
    found = ordeals.means(
        [ordeals.events(*cases.opening(each, ordeals.EVENT_FRAMES), config) for each in subset]
    )
    assert found.pop("wrong") < 0.03 and found["none"] > 0.83
    assert min(found.values()) > found["none"] - 0.1


def test_a_still_noisy_scene_does_not_creep(named):
    assert cases.creep(named["David"], TrackerConfig()) < 1


@pytest.mark.parametrize("name", ["Girl", "David", "FaceOcc2"])
def test_the_size_does_not_wander(named, name):
    assert cases.width_after_laps(named[name], TrackerConfig()) == pytest.approx(1, abs=0.25)


def test_the_size_keeps_up_with_a_zoom(named):
    found = cases.height_after_zoom(named["uav_person12_1"], TrackerConfig())
    assert found == pytest.approx(1, abs=0.2)


def test_a_fast_pan(named):
    names = "Basketball", "Jogging-1", "uav_person11", "uav_person12_1"
    assert sum(cases.held_in_pan(named[name], TrackerConfig()) for name in names) / 4 > 0.85


def test_what_cameras_and_links_do(subset):
    runs = [field.survived(*cases.opening(each, field.FRAMES), "robust") for each in subset[::2]]
    by_situation = [ordeals.means([run[name] for run in runs if run]) for name in field.SITUATIONS]
    found = ordeals.means(by_situation)
    assert found["held"] > 0.68 and found["wrong"] < 0.05


def test_a_target_sent_30_frames_late_gives_the_same_track(subset):
    compared = 0
    for sequence in subset[::4]:
        prompt, late, box = Replay(), Replay(), Box(*sequence.truth[0])
        frames = itertools.islice(sequence.frames(), 100)
        first = next(frames)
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


@pytest.mark.skipif("KCF_CROWDS" not in os.environ, reason="KCF_CROWDS is not set")
def test_crowds_alone_and_with_a_detector():
    rows = {"alone": [], "with": []}
    for video in find_videos(Path(os.environ["KCF_CROWDS"]).parent)[:5]:
        for walk, (way, figures) in itertools.product(video.walks(*video.read()), rows.items()):
            run = detectors.followed(walk, detectors.recorded(walk) if way == "with" else None)
            figures.append(crowds.figures(*run, walk))
    alone, helped = map(ordeals.means, rows.values())
    assert alone["held"] > 0.80 and alone["wrong"] < 0.075
    assert helped["held"] > 0.84 and helped["wrong"] < min(alone["wrong"], 0.055)
