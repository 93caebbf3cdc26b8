"""A picture of the target, from which any model can learn it again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..box import Box
from ..frame import Frame, as_pixels, sample
from ..pose import Pose

# The box's longer side in pixels at most, and the margin round it as a share of its side.
_LONGEST, _MARGIN = 128, 0.4


class Portrait(NamedTuple):
    """A uint8 picture, BGR or gray, and the target's box in it."""

    picture: np.ndarray
    box: Box

    @classmethod
    def take(cls, frame: Frame, pose: Pose) -> Portrait:
        """Upright, however the target is turned."""
        scale = min(_LONGEST / max(pose.width, pose.height), 1)
        margin = 2 * _MARGIN * pose.side
        width, height = (max(round(scale * (side + margin)), 8) for side in pose[1:3])
        region = pose._replace(width=width / scale, height=height / scale)
        picture = as_pixels(sample(frame, [region], width, height)[0])
        across, down = max(scale * pose.width, 4), max(scale * pose.height, 4)
        return cls(picture, Box.around(width / 2, height / 2, across, down))
