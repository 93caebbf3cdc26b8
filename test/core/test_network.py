"""The second opinion, without NanoTrack's weights: on a tiny ONNX graph, and on a known answer."""

import math

import numpy as np
import pytest

from kcf_ros import Box, TrackerConfig
from kcf_ros.core.network import Guesses
from kcf_ros.core.pose import Pose
from kcf_ros.core.tracker import CoreTracker
from kcf_ros.network.nanotrack import FULL_VIEW, NEAR_VIEW, NanoTrack
from kcf_ros.tracker import prepare
from testbed.stage import Stage, paste, texture, walk

# Its features are mean colours, and it likes the cells that have the template's middle one.
BACKBONE = """
backbone (float[1, 3, 255, 255] input) => (float[1, 3, 16, 16] output) {
    output = AveragePool <kernel_shape = [16, 16], strides = [16, 16], pads = [0, 0, 1, 1]> (input)
}"""
HEAD = """
head (float[1, 3, 8, 8] input1, float[1, 3, 16, 16] input2)
=> (float[1, 2, 15, 15] logits, float[1, 4, 15, 15] edges) {
    from = Constant <value = int64[2] {3, 3}> ()
    to = Constant <value = int64[2] {5, 5}> ()
    axes = Constant <value = int64[2] {2, 3}> ()
    middle = Slice (input1, from, to, axes)
    colour = GlobalAveragePool (middle)
    points = AveragePool <kernel_shape = [2, 2]> (input2)
    difference = Sub (points, colour)
    distance = ReduceL2 <axes = [1]> (difference)
    slopes = Constant <value = float[1, 2, 1, 1] {0, -0.2}> ()
    bias = Constant <value = float[1, 2, 1, 1] {0, 12}> ()
    scaled = Mul (distance, slopes)
    logits = Add (scaled, bias)
    shape = Shape (distance)
    ones = ConstantOfShape <value = float[1] {1}> (shape)
    halves = Constant <value = float[1, 4, 1, 1] {31.75, 31.75, 31.75, 31.75}> ()
    edges = Mul (ones, halves)
}"""


@pytest.fixture(scope="module", params=[NEAR_VIEW, FULL_VIEW])
def tiny(request):
    pytest.importorskip("onnxruntime")
    parser = pytest.importorskip("onnx.parser")
    models = (f'<ir_version: 8, opset_import: ["" : 13]> {graph}' for graph in (BACKBONE, HEAD))
    return NanoTrack(
        *(parser.parse_model(text).SerializeToString() for text in models), request.param
    )


def assisted(frame, box, network, **settings):
    config = TrackerConfig.from_preset("assisted", **settings)
    return CoreTracker(
        frame, box, config, lambda _: prepare(TrackerConfig())._replace(network=network)
    )


def red_stage(seed):
    stage = Stage(480, 360, seed)
    stage.target = stage.target // 4 + np.array((0, 0, 190), np.uint8)
    stage.target[25:75, 25:75] = 10, 10, 250
    return stage


@pytest.mark.parametrize("dx, dy", [(0, 0), (60, 0), (-24, 48), (36, -60)])
@pytest.mark.parametrize("x", [200, 30])
def test_guesses_come_back_in_the_frames_pixels(tiny, x, dx, dy):
    stage, box = red_stage(0), Box(x, 150, 48, 48)
    template = tiny.template(stage.frame(box), Pose.of(box))
    centres, sizes, logits = tiny.guess(template, stage.frame(box.moved(dx, dy)), Pose.of(box))
    found = Pose(centres[logits.argmax()], *sizes[logits.argmax()])
    assert found.box == pytest.approx(box.moved(dx, dy), abs=1)


@pytest.mark.parametrize("seed", range(3))
def test_two_trackers_share_a_network_and_say_when_the_target_is_gone(tiny, seed):
    stage = red_stage(seed)
    paths = walk(40, Box(60, 60, 48, 48)), walk(40, Box(350, 250, 48, 48), -2)
    trackers = [assisted(stage.frame(path[0]), path[0], tiny) for path in paths]
    for boxes in zip(*paths, strict=True):
        for tracker, box in zip(trackers, boxes, strict=True):
            found = tracker.update(stage.frame(box))
            assert found.visible and found.box.overlap(box) > 0.6
    assert not any(trackers[0].update(stage.background).visible for _ in range(40))
    assert [trackers[0].update(stage.frame(paths[0][-1])).visible for _ in range(12)][-1]


class Informed:
    """Knows the true box, and counts how often it is asked."""

    def __init__(self, box):
        self.box, self.looks = box, 0

    def template(self, frame, box):
        return np.zeros(1)

    def guess(self, template, frame, around):
        self.looks += 1
        near = self.box and abs(Pose.of(self.box).centre - around.centre) < 2 * around.side
        centre, *size, _ = Pose.of(self.box) if near else around
        return Guesses(np.array([centre]), np.array([size]), np.array([12.0 if near else -4]))


@pytest.mark.parametrize("seed", range(3))
def test_the_box_takes_a_new_shape_without_a_jump(seed):
    stage, first = Stage(480, 360, seed), Box(200, 150, 60, 60)
    network = Informed(first)
    tracker = assisted(stage.frame(first), first, network)
    for step in np.linspace(0, 1, 80).tolist() + [1] * 20:
        network.box, before = first.scaled(1.5**step, 0.65**step), tracker.box
        look = (stage.target * (1 - step) + texture(seed + 20) * step).astype(np.uint8)
        found = tracker.update(paste(stage.frame(), look, network.box))
        assert found.visible and found.box.overlap(before) > 0.85
    assert found.box.overlap(network.box) > 0.8


def test_a_move_drops_the_networks_correction():
    stage, box = Stage(480, 360), Box(200, 150, 48, 40)
    network = Informed(box)
    tracker = assisted(stage.frame(box), box, network)
    for step in np.linspace(0, 1, 60):
        network.box = box.scaled(1 + 0.4 * step, 1 + 0.4 * step)
        look = (stage.target * (1 - step) + texture(20) * step).astype(np.uint8)
        found = tracker.update(frame := paste(stage.frame(), look, box))
    assert found.box.width > 1.15 * box.width
    tracker.move([frame], box)
    assert tracker.box == pytest.approx(box)
    assert tracker.answer(frame).box.overlap(box) > 0.85


def test_it_is_asked_more_often_in_doubt_but_never_on_most_frames():
    stage, box = Stage(), Box(100, 90, 48, 40)
    network = Informed(box)
    tracker, looks = assisted(stage.frame(box), box, network), []
    for frame, there in (stage.frame(box), box), (paste(stage.frame(), texture(30), box), None):
        network.box, network.looks = there, 0
        for _ in range(400):
            tracker.update(frame)
        looks.append(network.looks / 400)
    assert looks[0] < 0.15 < looks[1] < 0.55


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("place", [(20, 20), (400, 280), (30, 290)])
def test_the_network_finds_a_return_anywhere_that_nothing_else_looks_for(seed, place):
    stage, box = Stage(480, 360, seed), Box(380, 40, 48, 48)
    network = Informed(box)
    back = Box(*place, 48, 48)
    trackers = [assisted(stage.frame(box), box, each, search=False) for each in (network, None)]
    for network.box, count in (box, 20), (None, 60), (back, 50):
        frame = stage.frame(network.box) if network.box else stage.background
        helped, alone = [[tracker.update(frame) for _ in range(count)][-1] for tracker in trackers]
    assert helped.visible and math.dist(helped.box.centre, back.centre) < 5 and not alone.visible


@pytest.mark.parametrize("seed", range(3))
def test_a_twin_that_the_network_likes_as_well_does_not_steal_the_track(tiny, seed):
    stage, box = red_stage(seed), Box(80, 90, 48, 48)
    twin = box.moved(150, 60)
    tracker = assisted(stage.frame(box, twin), box, tiny)
    assert all(tracker.update(stage.frame(box, twin)).visible for _ in range(40))
    assert not any(tracker.update(stage.frame(twin)).visible for _ in range(120))
