"""Bearings against OpenCV's projection."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.imaging.lens import Calibration, Lens

K = np.array([[520.0, 0, 331], [0, 515, 236], [0, 0, 1]])
P = np.array([[470.0, 0, 325, 0], [0, 468, 241, 0], [0, 0, 1, 0]])
LENSES = {
    "plumb_bob": [-0.29, 0.11, 0.002, -0.001, -0.01],
    "rational_polynomial": [0.6, -0.05, 0.001, 0.002, 0.01, 0.9, 0.1, 0.02],
    "equidistant": [-0.02, 0.04, -0.03, 0.005],
    "fisheye": [-0.02, 0.04, -0.03, 0.005],
    "thin_prism": [-0.2, 0.1, 0.001, 0, 0, 0, 0, 0, 0.004, -0.002, 0.003, 0.001],
    "tilted": [-0.2, 0.1, 0.001, 0, 0, 0, 0, 0, 0.004, -0.002, 0.003, 0.001, 0.02, -0.01],
}
shares = st.floats(0, 1)


def calibration(model="plumb_bob", **changes):
    sound = Calibration(model, tuple(LENSES[model]), tuple(K.ravel()), tuple(P.ravel()), (640, 480))
    return sound._replace(**changes)


def project(ray, model):
    """To pixels from the sensor's corner."""
    function = cv2.fisheye.projectPoints if len(LENSES[model]) == 4 else cv2.projectPoints
    pixel = function(np.array([[ray]]), np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0]
    return pixel.ravel() + 0.5


@pytest.mark.parametrize("model", LENSES)
@given(shares, shares)
def test_a_bearing_projects_back(model, x, y):
    ray = Lens(calibration(model), False, (640, 480)).ray(640 * x, 480 * y)
    assert np.linalg.norm(ray) == pytest.approx(1)
    assert project(ray, model) == pytest.approx((640 * x, 480 * y), abs=0.01)


@pytest.mark.parametrize("model", LENSES)
@given(shares, shares)
def test_binning_and_roi(model, x, y):
    part = calibration(model, binning=(2, 4), roi=(100, 40, 400, 320))
    ray = Lens(part, False, (200, 80)).ray(200 * x, 80 * y)
    assert project(ray, model) == pytest.approx((100 + 400 * x, 40 + 320 * y), abs=0.01)


def test_rectified_images_use_p():
    x, y, z = P @ (*Lens(calibration(), True, (640, 480)).ray(30, 400), 1)
    assert (x / z, y / z) == pytest.approx((29.5, 399.5))


def test_a_fisheye_sees_behind_itself():
    wide = calibration("equidistant", d=(0.0,) * 4, k=(150, 0, 319.5, 0, 150, 239.5, 0, 0, 1))
    assert Lens(wide, False, (640, 480)).ray(620, 240) == pytest.approx((np.sin(2), 0, np.cos(2)))


@pytest.mark.parametrize(
    "changes, size, cause",
    [
        ({"k": (0.0,) * 9}, (640, 480), "not calibrated"),
        ({"k": tuple(np.eye(3).ravel())}, (640, 480), "not calibrated"),
        ({}, (320, 240), "640 x 480 images, not 320 x 240"),
        ({"size": (1280, 720)}, (1280, 720), "another resolution than 1280 x 720"),
        ({"size": (320, 240)}, (320, 240), "another resolution"),
        ({"size": (640, 360)}, (640, 360), "another resolution"),
        ({"size": (0, 0)}, (1920, 1080), "another resolution"),
        ({"d": (-0.9, 0, 0, 0, 0)}, (640, 480), "does not reach"),
    ],
)
def test_no_bearing_is_better_than_a_wrong_one(changes, size, cause):
    with pytest.raises(ValueError, match=cause):
        Lens(calibration(**changes), False, size).ray(1, 1)


def test_an_unknown_model_is_named():
    with pytest.raises(ValueError, match="double_sphere"):
        Lens(calibration()._replace(model="double_sphere"), False, (640, 480))
