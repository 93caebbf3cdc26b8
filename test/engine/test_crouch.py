"""The range by `target_height` of someone who crouches, and of a walker who does not."""

import math

import numpy as np
import pytest

from kcf_ros import Box
from kcf_ros.core.pose import Pose
from kcf_ros.engine.ranging import KnownSize
from kcf_ros.imaging.lens import Calibration, Lens
from testbed.replay import Replay
from testbed.stage import Stage

SIZE, FOCAL = (640, 480), 320 / math.tan(math.radians(35))
LENS = Lens(Calibration.from_fov(70, SIZE), False, SIZE)


def box_at(camera, metres, height=1.7, width=0.5):
    scale = FOCAL / metres
    top = 240 + (camera - height) * scale
    return Box(320 - width * scale / 2, top, width * scale, height * scale)


def depth_of(size, box):
    return size.distance(Pose.of(box), LENS, SIZE, 1.7).metres * LENS.ray(*box.centre)[2]


@pytest.mark.parametrize("camera", [0.5, 1.2])
def test_the_real_tracker_keeps_the_range_of_someone_who_crouches(camera):
    stage, replay = Stage(*SIZE), Replay(15, horizontal_fov=70, target_height=1.7)
    replay.choose(replay.show(stage.frame(box_at(camera, 2.6))), box_at(camera, 2.6))
    heights = []
    for height in np.interp(range(45), (0, 15, 25, 40), (1.7, 1.05, 1.05, 1.7)):
        replay.show(stage.frame(box_at(camera, 2.6, height)))
        assert replay.reports[-1].position.point[2] == pytest.approx(2.6, rel=0.12)
        heights.append(replay.seen["1"].height)
    assert min(heights) < 0.85 * heights[0]


@pytest.mark.parametrize("then", [2, 4])
def test_a_camera_that_moves_has_the_range_of_one_who_stays_crouched(then):
    size = KnownSize()
    for height in np.linspace(1.7, 1, 20):
        assert depth_of(size, box_at(0.6, 3, height)) == pytest.approx(3, rel=0.02)
    for metres in np.linspace(3, then, 20):
        assert depth_of(size, box_at(0.6, metres, 1)) == pytest.approx(metres, rel=0.02)
    assert depth_of(size, box_at(0.6, 5)) == pytest.approx(5, rel=0.02)


@pytest.mark.parametrize("camera", [0.2, 0.6, 1.2])
@pytest.mark.parametrize("widths", [(0.3, 0.55), (0.55, 0.3), (0.3, 0.7) * 4])
def test_a_walker_who_turns_or_strides_as_they_leave_is_not_crouching(camera, widths):
    size, knots = KnownSize(), np.linspace(3, 4.5, len(widths))
    for metres in np.linspace(3, 7, 60):
        box = box_at(camera, metres, width=np.interp(metres, knots, widths))
        assert depth_of(size, box) == pytest.approx(metres, rel=0.1)
