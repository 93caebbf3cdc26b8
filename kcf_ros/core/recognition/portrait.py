"""A picture of the target, from which any model can learn it again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..box import Box, checked_box
from ..frame import Frame, as_pixels, frame_size, sample
from ..pose import Pose

# The box's longer side in pixels at most, and the margin round it as a share of its side.
_LONGEST, _MARGIN = 128, 0.4
MOST_PORTRAITS = 64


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


def are_portraits(target: object) -> bool:
    """Rather than a box: a portrait, or a list with one in it."""
    some = target if isinstance(target, (list, tuple)) else ()
    return any(isinstance(each, Portrait) for each in (target, *some))


def checked_portraits(given: object) -> list[Portrait]:
    """A user's, with each box cut to its picture; ValueError if they cannot be learned."""
    given = [given] if isinstance(given, Portrait) else given
    if not (isinstance(given, Sequence) and all(isinstance(each, Portrait) for each in given)):
        raise ValueError("portraits must be a list with nothing but Portrait in it")
    if not 0 < len(given) <= MOST_PORTRAITS:
        raise ValueError(f"a target takes 1 to {MOST_PORTRAITS} portraits")
    portraits = []
    for number, (picture, box) in enumerate(given, 1):
        try:
            if not isinstance(picture, np.ndarray):
                raise ValueError(f"it must be a NumPy array, not {type(picture).__name__}")
            portraits.append(Portrait(picture, checked_box(box, *frame_size(picture))))
        except ValueError as error:
            raise ValueError(f"picture {number} of the target: {error}") from None
    return portraits
