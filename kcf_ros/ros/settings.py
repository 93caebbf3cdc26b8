"""The tracker node's own parameters. The core's are in `kcf_ros.core.config`."""

from __future__ import annotations

import dataclasses

from ..core.settings import check_fields, setting, settings_of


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
    buffer_megabytes: float = setting(128.0, "Most memory for those frames.", 0, 16384)
    max_targets: int = setting(1, "Targets followed at once.", 1, 100)
    click_size: float = setting(64.0, "Side of the box that a click starts, in pixels.", 8, 4096)
    detector_classes: str = setting(
        "", "Class ids taken from the detector, separated by commas; empty takes all."
    )
    detector_min_score: float = setting(0.5, "Lowest score taken from the detector.", 0, 1)
    rectified: bool = setting(False, "The images are rectified: use CameraInfo's P, not K and D.")
    depth_tolerance: float = setting(
        0.1, "Most seconds between the stamps of an image and its depth.", 0, 10
    )

    def __post_init__(self) -> None:
        check_fields(self)


NODE_SETTINGS = settings_of(NodeSettings)
