"""The demo's nodes, for both `make demo` and demo.launch.py."""

from __future__ import annotations

import json
from typing import Any

NAMESPACE = "/kcf_demo"
# The demo is over when this one ends.
LEADER = "kcf_demo"
# These carry frames, and get the large shared-memory segment.
LARGE_FRAMES = ("kcf_camera", "kcf_tracker")


def demo_arguments(video: str, roi: str, output: str) -> dict[str, list[str]]:
    """Each executable's ROS arguments."""
    source = video or "scene"
    parameters: dict[str, dict[str, Any]] = {
        LEADER: {"source": source, "roi": roi, "output": output},
        "kcf_camera": {"source": source, "paused": True, "loop": False},
        "kcf_tracker": {"debug_rate_hz": 0},
        "kcf_follow": {},
    }
    common = ["-r", f"__ns:={NAMESPACE}", "-r", "head/command:=kcf_follow/command"]
    return {
        executable: common + parameter_arguments(values)
        for executable, values in parameters.items()
    }


def parameter_arguments(values: dict[str, Any]) -> list[str]:
    """ROS reads each value as YAML, so quoting keeps a file's name text."""
    return [
        part
        for name, value in values.items()
        for part in ("-p", f"{name}:={json.dumps(value, ensure_ascii=False)}")
    ]
