"""Which of a detector's boxes count, and where they lie in the image."""

from __future__ import annotations

from collections.abc import Sequence

from ..core.box import Box, checked_box
from .inputs import Detection, by_score
from .settings import NodeSettings

_MOST_DETECTIONS = 300


def usable_detections(
    found: Sequence[Detection], size: tuple[int, int], settings: NodeSettings
) -> tuple[list[Detection], str]:
    """Those that pass, in the image's pixels and best first; and why the best other did not."""
    classes = {name.strip().lower() for name in settings.detector_classes.split(",")} - {""}
    usable, reason = [], ""
    for each in sorted(found, key=lambda each: -by_score(each.score)):
        try:
            if classes and each.class_id.strip().lower() not in classes:
                raise ValueError(f"the class '{each.class_id}' is not in detector_classes")
            if not each.score >= settings.detector_min_score:
                raise ValueError(f"the score {each.score:.2f} is under detector_min_score")
            usable.append(
                each._replace(box=checked_box(_in_image(each.box, size, settings), *size))
            )
        except ValueError as error:
            reason = reason or str(error)
    return usable[:_MOST_DETECTIONS], reason


def _in_image(box: Box, size: tuple[int, int], settings: NodeSettings) -> Box:
    width, height = settings.detector_width or size[0], settings.detector_height or size[1]
    across, down = width / size[0], height / size[1]
    if settings.detector_fit != "stretch":
        across = down = (max if settings.detector_fit == "crop" else min)(across, down)
    if settings.detector_fit != "top_left":
        box = box.moved((across * size[0] - width) / 2, (down * size[1] - height) / 2)
    return Box(box.x / across, box.y / down, box.width / across, box.height / down)
