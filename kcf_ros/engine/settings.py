"""The tracker node's own parameters. The core's are in `kcf_ros.core.config`."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

from ..core.settings import Setting, check_fields, setting, settings_of


@dataclasses.dataclass(frozen=True)
class NodeSettings:
    image_transport: str = setting(
        "raw",
        "compressed reads JPEG or PNG from the image topic's /compressed.",
        choices=("raw", "compressed"),
    )
    reliability: str = setting(
        "auto",
        "Of the image subscription; auto matches the publisher.",
        choices=("auto", "reliable", "best_effort"),
    )
    max_rate_hz: float = setting(0.0, "Most frames processed a second; 0 is every frame.", 0, 1000)
    debug_rate_hz: float = setting(15.0, "Most debug images a second; 0 is every frame.", 0, 1000)
    input_timeout: float = setting(
        1.0, "Seconds without a good frame before the state is no_input.", 0.2, 3600
    )
    lost_timeout: float = setting(
        10.0, "Seconds unseen before a target is lost; 0 searches for ever.", 0, 86400
    )
    buffer_seconds: float = setting(3.0, "How long frames are kept for late boxes.", 0, 60)
    buffer_megabytes: float = setting(
        128.0, "Most memory for those frames; they are shrunk to fit.", 0, 16384
    )
    max_targets: int = setting(1, "Targets followed at once.", 1, 100)
    auto_select: bool = setting(
        False, "With nobody chosen, make a detected target primary. A robot then moves unasked."
    )
    target: str = setting(
        "", "A saved target's file, or a photo of the target, to search for; empty is none."
    )
    target_dir: str = setting("~/.ros/kcf_targets", "The folder of the topics save and load.")
    click_size: float = setting(
        0.0,
        "Side of the square that a click starts, in pixels; 0 finds the object's extent.",
        0,
        4096,
    )
    detector_classes: str = setting("", "Class ids taken from the detector; empty takes all.")
    detector_min_score: float = setting(0.5, "Lowest score taken from the detector.", 0, 1)
    detector_width: int = setting(
        0, "Width of the picture that the detector's boxes are in; 0 is the image's.", 0, 16384
    )
    detector_height: int = setting(0, "Height of that picture; 0 is the image's.", 0, 16384)
    detector_fit: str = setting(
        "stretch",
        "How the image was fitted to that picture: letterbox pads two sides evenly, top_left pads "
        "the right or the bottom, and crop keeps the middle.",
        choices=("stretch", "letterbox", "top_left", "crop"),
    )
    turned_boxes: bool = setting(
        False, "Publish a box turned with its target, by center.theta, and not an upright one."
    )
    rectified: bool = setting(False, "The images are rectified: use CameraInfo's P, not K and D.")
    horizontal_fov: float = setting(
        0.0,
        "Degrees across the image, for a bearing without CameraInfo, which it outranks; 0 is none.",
        0,
        160,
    )
    optical_frame: str = setting(
        "", "The outputs' frame, if the images' frame_id is no optical frame; empty keeps theirs."
    )
    depth_unit: float = setting(
        0.0, "Metres in one unit of depth; 0 is 0.001 for 16UC1 and 1 for 32FC1.", 0, 1000
    )
    depth_aligned: bool = setting(
        False, "The depth is aligned with the images although its frame_id is another."
    )
    depth_tolerance: float = setting(
        0.1, "Most seconds between the stamps of an image and its depth, up to half a frame.", 0, 10
    )
    target_height: float = setting(
        0.0, "Metres that the box spans, for a range without depth; 0 gives none.", 0, 1000
    )
    target_frame: str = setting("", "The primary target's TF frame; empty sends none.")

    def __post_init__(self) -> None:
        classes = NODE_SETTINGS["detector_classes"].check(self.detector_classes)
        object.__setattr__(self, "detector_classes", classes)
        check_fields(self)
        # TF refuses a leading slash.
        for name in ("target_frame", "optical_frame"):
            object.__setattr__(self, name, getattr(self, name).strip().lstrip("/"))


class _ListSetting(Setting):
    """Kept as text with commas. YAML turns `0` and `[0, 2]` into other types on the way here."""

    @property
    def allowed(self) -> str:
        return "names or whole numbers, as a list or separated by commas"

    def check(self, value: object) -> Any:
        if value is None:  # ROS's reading of []
            return ""
        items = value if isinstance(value, Sequence) and not isinstance(value, str) else [value]
        if not all(type(item) in (str, int) for item in items):
            raise ValueError(f"{self.name} must be {self.allowed}, not {value!r}")
        return ",".join(map(str, items))


NODE_SETTINGS = settings_of(NodeSettings)
NODE_SETTINGS["detector_classes"] = _ListSetting(**vars(NODE_SETTINGS["detector_classes"]))
