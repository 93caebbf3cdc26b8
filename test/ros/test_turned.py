"""What kcf_tracker publishes while its camera rolls."""

import math

import cv2
import pytest

from kcf_ros import Box
from testbed.driven import Driven
from testbed.stage import Stage

BOX = Box(140, 80, 40, 80)


def test_boxes_are_upright_unless_turned_ones_are_asked_for(rig):
    node, frame = Driven(rig), Stage().frame(BOX)
    node.begin(frame, BOX)
    for degrees in range(0, 61, 3):
        # OpenCV's angle is anticlockwise, as the message's is.
        roll = cv2.getRotationMatrix2D((159.5, 119.5), degrees, 1)
        rolled = cv2.warpAffine(frame, roll, (320, 240), borderMode=cv2.BORDER_REFLECT)
        (upright,) = node.step(rolled)
    assert upright.bbox.center.theta == 0 and upright.bbox.size_x > upright.bbox.size_y
    assert node.set(turned_boxes=True).successful
    (turned,) = node.step(rolled)
    assert turned.bbox.center.theta == pytest.approx(math.radians(60), abs=0.1)
    assert (turned.bbox.size_x, turned.bbox.size_y) == pytest.approx((40, 80), rel=0.1)
