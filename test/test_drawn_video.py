"""Accuracy on drawn scenes, where the right answer is plain. It needs no files."""

import functools

import numpy as np

from evaluation import events, measures, scenarios
from evaluation.clips import Clip
from evaluation.figures import pooled
from evaluation.trackers import Tracker
from evaluation.trials import Trial
from kcf_ros import Box
from testbed.stage import Stage, noisy, paste, texture

SEEDS = range(100, 104)


@functools.cache
def scene(seed):
    """The target wanders, grows and changes its look, and something else crosses behind it."""
    stage, steps = Stage(400, 300, seed), np.linspace(0, 1, events.LONG)
    frames, boxes = [], []
    for at, step in enumerate(steps):
        x, y = 110 + 170 * step, 150 + 45 * np.sin(7 * step + seed)
        boxes.append(Box.around(x, y, 36 * (1 + 0.4 * step), 48 * (1 + 0.3 * step)))
        look = (stage.target * (1 - step / 2) + texture(seed + 50) * step / 2).astype(np.uint8)
        frame = paste(stage.frame(), texture(seed + 90), Box(320 - 260 * step, 120, 40, 50))
        frames.append(noisy(paste(frame, look, boxes[-1]), 3, at))
    return Clip.of(frames, np.array(boxes))


def figures(tasks):
    runs = (measure(Tracker().run(trial), trial.clip) for trial, measure, _ in tasks)
    return {name: figure.mean for name, figure in pooled(runs).items()}


def test_undisturbed():
    found = figures(scenarios.Task(Trial(scene(seed)), measures.of_tracking) for seed in SEEDS)
    assert found["held"] > 0.97 and found["wrong"] == 0


def test_what_cameras_and_links_do():
    named = events.EVENTS["camera"] | events.EVENTS["picture"]
    long = {name: event for name, event in named.items() if event.frames == events.LONG}
    found = figures(
        scenarios.disturbed(scene(seed), *pair) for seed in SEEDS for pair in long.items()
    )
    assert found["held"] > 0.9 and found["wrong"] < 0.02
    assert min(found[name] for name in long) > 0.6


def test_hiding_and_recovery():
    found = figures(
        scenarios.covered(scene(seed), shut, Stage(seed=seed + 7).background)
        for seed in SEEDS
        for shut in (25, 55)
    )
    assert found["ghost"] < 0.04 and found["recovered"] > 0.8
