"""A script written for OpenCV's trackers."""

import cv2
import numpy as np
import pytest

from kcf_ros import Box, OpenCVTracker
from testbed.stage import Stage, walk

FORMS = {
    "bgr": lambda frame: frame,
    "bgra": lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2BGRA),
    "gray": lambda frame: cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY),
    "umat": cv2.UMat,
    "uint16": lambda frame: frame.astype(np.uint16) * 16,
    "float": lambda frame: frame.astype(np.float32) / 255,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_whole_numbers_that_slice_and_draw(form):
    boxes = walk(24, Box(36, 70, 48, 40), dx=-2)
    first, *frames = Stage().frames(boxes)
    tracker = OpenCVTracker()
    tracker.init(form(first), (36, 70, 48, 40))
    for frame, truth in zip(frames, boxes[1:], strict=True):
        ok, box = tracker.update(form(frame))
        x, y, width, height = box
        assert ok is True and {type(value) for value in box} == {int}
        assert frame[y : y + height, x : x + width].shape == (height, width, 3)
        assert Box(*box).overlap(truth.intersection(Box(0, 0, 320, 240))) > 0.75
        cv2.rectangle(frame, box, (0, 255, 0))


def test_a_lost_target_and_a_new_start():
    stage, tracker = Stage(), OpenCVTracker()
    with pytest.raises(ValueError, match="init"):
        tracker.update(stage.frame())
    tracker.init(stage.frame(*walk(1)), *walk(1))
    assert [tracker.update(stage.frame()) for _ in range(5)][-1] == (False, (0, 0, 0, 0))
    box = Box(200, 150, 48, 40)
    tracker.init(stage.frame(box), box)
    with pytest.raises(ValueError, match="at least"):
        tracker.init(stage.frame(box), (0, 0, 0, 0))
    assert tracker.update(stage.frame(box)) == (True, box)
