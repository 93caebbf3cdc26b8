"""Deep images as eight bits, over time."""

import numpy as np
import pytest

from kcf_ros import Tracker
from kcf_ros.imaging.images import plain_frame, whole
from kcf_ros.imaging.levels import Levels
from testbed.stage import Stage, walk

BOXES = walk(40)
COUNTS = [7500 + 4 * frame[:, :, 1].astype(np.uint16) for frame in Stage().frames(BOXES)]


def hot_spot(counts, side=24):
    counts[-side:, -side:] = 12000


def hot_wall(counts):
    hot_spot(counts, 100)


def shutter_shifts_all(counts):
    counts += 3000


@pytest.mark.parametrize("event", [hot_spot, hot_wall, shutter_shifts_all])
def test_a_thermal_track_goes_on(event):
    levels = Levels()
    tracker = Tracker(plain_frame(COUNTS[0], levels), BOXES[0])
    for index in range(1, 40):
        counts = COUNTS[index].copy()
        if 10 <= index < 30:
            event(counts)
        found = tracker.update(plain_frame(counts, levels))
        assert found.visible and found.box.overlap(BOXES[index]) > 0.8


def test_the_range_recovers_from_a_blank_start():
    levels = Levels()
    plain_frame(np.zeros_like(COUNTS[0]), levels)
    assert np.ptp(whole(plain_frame(COUNTS[0], levels))) > 180
