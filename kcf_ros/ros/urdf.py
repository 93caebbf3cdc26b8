"""What the follower needs of `robot_description`."""

from __future__ import annotations

from xml.etree import ElementTree


def joint_limits(urdf: str) -> dict[str, tuple[float, float]]:
    """Of each revolute joint; ValueError if the text is no URDF."""
    try:
        joints = ElementTree.fromstring(urdf).findall("joint[@type='revolute']")
    except ElementTree.ParseError as error:
        raise ValueError(error) from None
    return {
        joint.get("name", ""): (float(limit.get("lower", 0)), float(limit.get("upper", 0)))
        for joint in joints
        for limit in joint.findall("limit")
    }
