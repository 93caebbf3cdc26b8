"""A damaged header gives a frame or a ValueError, which the node counts as a broken frame."""

from types import SimpleNamespace

import cv2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros.imaging.compressed import read_compressed
from kcf_ros.imaging.images import MAX_PIXELS
from kcf_ros.imaging.levels import Levels
from testbed.stage import Stage, walk

FRAME = Stage().frame(walk(1)[0])


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
@given(changes=st.dictionaries(st.integers(0, 200), st.integers(0, 255), min_size=1, max_size=4))
def test_any_damage_to_a_header(suffix, changes):
    data = bytearray(cv2.imencode(suffix, FRAME)[1])
    for at, value in changes.items():
        data[at] = value
    try:
        height, width = read_compressed(SimpleNamespace(format="a\nb", data=data), Levels()).shape[
            :2
        ]
    except ValueError as error:
        assert str(error).isprintable()
    else:
        assert 0 < height * width <= MAX_PIXELS
