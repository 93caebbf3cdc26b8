"""The environment that lets large frames through Fast DDS quickly."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

_PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
_OTHER_DDS_SETTINGS = ("FASTDDS_BUILTIN_TRANSPORTS",)
# Otherwise glibc maps and unmaps each frame's memory, and every page of it faults.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(256 << 20)}


def large_frame_environment(given: Mapping[str, str] = os.environ) -> dict[str, str]:
    """Variables to add for each process that sends or takes frames. The user's own always win."""
    added = {name: value for name, value in _ALLOCATOR.items() if name not in given}
    own_file = Path("DEFAULT_FASTRTPS_PROFILES.xml"), Path("DEFAULT_FASTDDS_PROFILES.xml")
    if any(map(given.get, _PROFILE_VARIABLES + _OTHER_DDS_SETTINGS)) or any(
        path.exists() for path in own_file
    ):
        return added
    # Confined to one host, ROS adds its own UDP transport, and a second would undo that.
    distro = given.get("ROS_DISTRO")
    confined = given.get("ROS_AUTOMATIC_DISCOVERY_RANGE") == "LOCALHOST" and distro != "humble"
    if given.get("ROS_LOCALHOST_ONLY") == "1" and not confined:
        # Kilted and later ignore that variable. Wheels name no distro, and either profile could
        # be wrong for them: one would cut the node off, and the other open it to the network.
        if not distro:
            return added
        confined = distro in ("humble", "iron", "jazzy")
    profile = Path(__file__).with_name("fastdds_localhost.xml" if confined else "fastdds.xml")
    return added | dict.fromkeys(_PROFILE_VARIABLES, str(profile))


def loopback_environment() -> dict[str, str]:
    """Variables that keep a demo, test or benchmark on this host and away from a robot's domain."""
    private = {"ROS_DOMAIN_ID": str(30 + os.getpid() % 70), "ROS_STATIC_PEERS": ""}
    if os.environ.get("ROS_DISTRO") == "humble":
        return private | {"ROS_LOCALHOST_ONLY": "1"}
    return private | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
