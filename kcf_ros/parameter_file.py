"""The node's parameters without ROS: checking them, and reading and writing their YAML."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from .control.settings import FOLLOW_SETTINGS
from .core.config import PRESET, SETTINGS, TrackerConfig
from .core.settings import Setting, nearest, settings_of
from .engine.settings import NODE_SETTINGS, NodeSettings
from .mavlink.settings import MavlinkSettings

PARAMETERS: dict[str, Setting] = {"preset": PRESET, **SETTINGS, **NODE_SETTINGS}

# The node that takes each.
OWNERS = (
    dict.fromkeys(settings_of(MavlinkSettings), "kcf_mavlink")
    | dict.fromkeys(FOLLOW_SETTINGS, "kcf_follow")
    | dict.fromkeys(PARAMETERS, "kcf_tracker")
)
_ROS_OWN = ("use_sim_time", "qos_overrides", "start_type_description_service")
_MAX_BYTES, _MAX_VALUES = 1_000_000, 100_000


def resolve(values: Mapping[str, Any]) -> tuple[TrackerConfig, NodeSettings]:
    """The preset with the given values on top; ValueError if one is bad."""
    core = {name: value for name, value in values.items() if name in SETTINGS}
    node = {name: value for name, value in values.items() if name in NODE_SETTINGS}
    preset = values.get("preset", PRESET.default)
    return TrackerConfig.from_preset(preset, **core), NodeSettings(**node)


def is_ros_parameter(name: str) -> bool:
    return name.partition(".")[0] in _ROS_OWN


def read_parameters(path: Path) -> dict[str, Any]:
    """The tracker's values in a ROS parameter file; ValueError names the file and the cause."""
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise ValueError(f"it is over the limit of {_MAX_BYTES:,} bytes")
        values = _tracker_values(_document(path.read_bytes()))
        for name in values:
            # One file may hold the values of all the package's nodes.
            if name not in OWNERS and not is_ros_parameter(name):
                raise ValueError(f"There is no parameter '{name}'.{nearest(name, PARAMETERS)}")
        values = {
            name: PARAMETERS[name].check(values[name]) for name in PARAMETERS if name in values
        }
        resolve(values)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path}: {' '.join(str(error).split())}") from None
    return values


def parameters_text(values: Mapping[str, Any]) -> str:
    """A file that applies under any node name. What the preset implies is left to the preset."""
    preset = values.get("preset", PRESET.default)
    implied = dataclasses.asdict(TrackerConfig.from_preset(preset))
    own = {name: value for name, value in values.items() if value != implied.get(name)}
    return yaml.safe_dump({"/**": {"ros__parameters": {"preset": preset, **own}}}, sort_keys=False)


class _Loader(yaml.SafeLoader):
    def construct_document(self, node: yaml.Node) -> Any:
        # An alias stands for all that its anchor holds, so a few lines can stand for billions.
        nodes = [node]
        for each in nodes:
            if isinstance(each, yaml.MappingNode):
                nodes.extend(part for pair in each.value for part in pair)
            elif isinstance(each, yaml.SequenceNode):
                nodes.extend(each.value)
            if len(nodes) > _MAX_VALUES:
                raise ValueError(f"with its aliases expanded it has over {_MAX_VALUES:,} values")
        return super().construct_document(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(keys)) < len(keys):
            raise ValueError(f"'{next(key for key in keys if keys.count(key) > 1)}' is set twice")
        return super().construct_mapping(node, deep)


def _document(data: bytes) -> Any:
    try:
        return yaml.load(data, _Loader)
    except yaml.YAMLError as error:
        # Text from a web page brings these, and they look like any other space.
        hint = ". It has no-break spaces; retype them" * ("\xa0".encode() in data)
        raise ValueError(f"{error}{hint}") from None


def _tracker_values(document: Any) -> dict[str, Any]:
    sections = _sections(document, "")
    wildcards = [name for name in sections if name.endswith("*")]
    named = [name for name in sections if name.endswith("/kcf_tracker")]
    if len(named) > 1:
        raise ValueError(f"it has values for several trackers: {', '.join(named)}")
    # A file with a single section is for the tracker, whatever the user has called it.
    chosen = wildcards + named if len(sections) > 1 else list(sections)
    if not chosen:
        raise ValueError("it has no 'ros__parameters' under '/**' or 'kcf_tracker'")
    return {str(key): value for name in chosen for key, value in sections[name].items()}


def _sections(document: Any, name: str) -> dict[str, dict[Any, Any]]:
    if not isinstance(document, dict):
        return {}
    sections = {}
    for key, value in document.items():
        if key == "ros__parameters" and isinstance(value, dict | None):
            sections[name] = value or {}
        elif isinstance(value, dict) and name.count("/") < 8:
            sections.update(_sections(value, f"{name}/{str(key).strip('/')}"))
        else:
            raise ValueError(f"'{key}' must be indented under a node's 'ros__parameters'")
    return sections
