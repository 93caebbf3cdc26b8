"""Shrunk frames keep the camera's coordinates."""

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.imaging.images import whole
from kcf_ros.imaging.shrinking import halved, stored_bytes
from testbed.stage import Stage

SMOOTH = cv2.GaussianBlur(Stage().background, (0, 0), 6)[:237, :319]


@given(st.integers(0, 318), st.integers(0, 236), st.integers(1, 50), st.booleans())
def test_a_crop_is_that_part_of_the_picture(x, y, side, as_rgb):
    frame = halved(halved(SMOOTH[:, :, ::-1].copy()[:, :, ::-1] if as_rgb else SMOOTH))
    right, bottom = min(x + side, 319), min(y + side, 237)
    assert np.array_equal(frame.crop(x, y, right, bottom), whole(frame)[y:bottom, x:right])
    assert cv2.absdiff(whole(frame), SMOOTH).mean() < 0.6
    assert stored_bytes(frame) == 80 * 60 * 3
