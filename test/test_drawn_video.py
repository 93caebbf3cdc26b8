"""Accuracy on drawn scenes must not drop. Unlike the gates on real video, it needs no files."""

import functools

import numpy as np
import pytest

from kcf_ros import Box, TrackerConfig
from testbed import field, ordeals
from testbed.stage import Stage, noisy, paste, texture

SEEDS = range(100, 104)


@functools.cache
def scene(seed):
    """The target wanders, grows and changes its look, and something else crosses behind it."""
    stage, steps = Stage(400, 300, seed), np.linspace(0, 1, field.FRAMES)
    frames, boxes = [], []
    for at, step in enumerate(steps):
        x, y = 110 + 170 * step, 150 + 45 * np.sin(7 * step + seed)
        boxes.append(Box.around(x, y, 36 * (1 + 0.4 * step), 48 * (1 + 0.3 * step)))
        look = (stage.target * (1 - step / 2) + texture(seed + 50) * step / 2).astype(np.uint8)
        frame = paste(stage.frame(), texture(seed + 90), Box(320 - 260 * step, 120, 40, 50))
        frames.append(noisy(paste(frame, look, boxes[-1]), 3, at))
    return frames, np.array(boxes)


@pytest.fixture(scope="module")
def by_situation():
    runs = [field.survived(*scene(seed), "robust", none=True) for seed in SEEDS]
    return {name: ordeals.means([run[name] for run in runs]) for name in runs[0]}


def test_undisturbed(by_situation):
    assert by_situation["none"]["held"] > 0.97 and by_situation["none"]["wrong"] == 0


def test_what_cameras_and_links_do(by_situation):
    found = ordeals.means([by_situation[name] for name in field.SITUATIONS])
    assert found["held"] > 0.9 and found["wrong"] < 0.02
    assert min(each["held"] for each in by_situation.values()) > 0.6


def test_hiding_and_recovery():
    found = ordeals.means(
        [
            ordeals.hiding(*scene(seed), shut, Stage(seed=seed + 7).background, TrackerConfig())
            for seed in SEEDS
            for shut in (25, 55)
        ]
    )
    assert found["ghost"] < 0.04 and found["recovered"] > 0.8
