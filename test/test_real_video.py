"""Accuracy on annotated video must not drop. KCF_SEQUENCES names the folder of docs/accuracy.md."""

import itertools
import os
from pathlib import Path

import pytest

from kcf_ros import Box
from kcf_ros.offline.bench import bench
from kcf_ros.offline.contenders import contender
from kcf_ros.offline.measures import mean_of
from kcf_ros.offline.report import means
from kcf_ros.offline.sequences import find_sequences
from testbed.occlusion import Occlusion
from testbed.replay import Replay

pytestmark = pytest.mark.skipif(
    "KCF_SEQUENCES" not in os.environ, reason="KCF_SEQUENCES is not set"
)


@pytest.fixture(scope="module")
def subset():
    return find_sequences(Path(os.environ["KCF_SEQUENCES"]))[::3]


def test_accuracy(subset):
    found = means(bench(subset, {name: contender(name) for name in ("robust", "kcf")}, 0.02, 3))
    # The margins allow for one sequence that goes the other way on another processor.
    assert found["robust"]["auc"] > 0.58 and found["robust"]["held"] > 0.79
    assert found["robust"]["wrong"] < 0.05
    assert found["kcf"]["auc"] > 0.38


def test_hiding_and_recovery(subset):
    figures = []
    for sequence, other in itertools.pairwise(subset):
        frames = list(itertools.islice(sequence.frames(), 150))
        for shut in (45, 90):
            if Occlusion.fits(sequence.truth, shut):
                hiding = Occlusion(frames, sequence.truth, shut, next(other.frames()))
                figures.append(hiding.measure(contender("robust")))
    found = mean_of(figures)
    assert found["ghost"] < 0.05 and found["recovered"] > 0.68


def test_a_target_sent_30_frames_late_gives_the_same_track(subset):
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
            if index >= 30:
                assert late.targets.primary.track.estimate == prompt.targets.primary.track.estimate
