"""Bearings against OpenCV's projection, and depth on known surfaces."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sensor_msgs.msg import CameraInfo

from kcf_ros import Box
from kcf_ros.imaging.depth import DepthImage
from kcf_ros.imaging.lens import Lens

K = np.array([[520.0, 0, 331], [0, 515, 236], [0, 0, 1]])
P = np.array([[470.0, 0, 325, 0], [0, 468, 241, 0], [0, 0, 1, 0]])
LENSES = {
    "plumb_bob": [-0.29, 0.11, 0.002, -0.001, -0.01],
    "rational_polynomial": [0.6, -0.05, 0.001, 0.002, 0.01, 0.9, 0.1, 0.02],
    "equidistant": [-0.02, 0.04, -0.03, 0.005],
}
shares = st.floats(0, 1)


def info_of(model):
    return CameraInfo(
        width=640, height=480, distortion_model=model, d=LENSES[model], k=K.ravel(), p=P.ravel()
    )


def project(ray, model):
    """To pixels from the sensor's corner."""
    function = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixel = function(np.array([[ray]]), np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0]
    return pixel.ravel() + 0.5


@pytest.mark.parametrize("model", LENSES)
@given(shares, shares)
def test_a_bearing_projects_back(model, x, y):
    ray = Lens(info_of(model), False).ray((640 * x, 480 * y), (640, 480))
    assert np.linalg.norm(ray) == pytest.approx(1)
    assert project(ray, model) == pytest.approx((640 * x, 480 * y), abs=0.01)


@pytest.mark.parametrize("model", LENSES)
@given(shares, shares)
def test_binning_and_roi(model, x, y):
    info = info_of(model)
    info.binning_x, info.binning_y = 2, 4
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 100, 40, 400, 320
    ray = Lens(info, False).ray((200 * x, 80 * y), (200, 80))
    assert project(ray, model) == pytest.approx((100 + 400 * x, 40 + 320 * y), abs=0.01)


def test_rectified_images_use_p():
    x, y, z = P @ (*Lens(info_of("plumb_bob"), True).ray((30, 400), (640, 480)), 1)
    assert (x / z, y / z) == pytest.approx((29.5, 399.5))


def test_no_bearing_is_better_than_a_wrong_one():
    with pytest.raises(ValueError, match="not calibrated"):
        Lens(CameraInfo(), False)
    with pytest.raises(ValueError, match="640 x 480 images, not 320 x 240"):
        Lens(info_of("plumb_bob"), False).ray((1, 1), (320, 240))
    unknown = info_of("plumb_bob")
    unknown.distortion_model = "double_sphere"
    with pytest.raises(ValueError, match="double_sphere"):
        Lens(unknown, False)


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_depth_ignores_holes_background_and_a_thin_wire(hole):
    box, metres = Box(100, 60, 80, 120), np.full((240, 320), 6, np.float32)
    metres[70:180, 128:152] = 2
    metres[:, 110:113] = 0.5
    metres[np.random.default_rng(0).random(metres.shape) < 0.4] = hole
    assert DepthImage(metres, 1.0).of(box, (320, 240)) == 2
    assert DepthImage(metres[::2, ::2], 1.0).of(box, (320, 240)) == 2
    metres[:] = hole
    assert DepthImage(metres, 1.0).of(box, (320, 240)) is None
