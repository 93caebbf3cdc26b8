"""Declared settings as ROS parameters."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.node import Node
from rclpy.parameter import Parameter

from ..core.config import TrackerConfig
from ..core.settings import Setting, settings_of
from ..engine.settings import NodeSettings
from ..names import complaints, entries
from ..parameter_file import PARAMETERS, resolve
from .tether import is_tethered

Declared = TypeVar("Declared")


def declare_fixed(node: Node, declaring: type[Declared], strict: bool = False) -> Declared:
    """Read-only parameters from a dataclass of settings; ValueError if one is bad.

    `strict` is for a node that moves a robot: a setting that would be lost is a ValueError too.
    """
    settings = settings_of(declaring)
    values = declaring(**_given(node, settings, strict))
    for name, declared in settings.items():
        _declare(node, declared, getattr(values, name), read_only=True)
    return values


def declare_live(
    node: Node, declaring: type[Declared], apply: Callable[[Declared], None], strict: bool = False
) -> Declared:
    """The same, but a change is checked as a whole and then given to `apply`."""
    settings = settings_of(declaring)
    first = declaring(**_given(node, settings, strict))
    for name, declared in settings.items():
        _declare(node, declared, getattr(first, name), read_only=False)

    def on_set(parameters: list[Parameter]) -> SetParametersResult:
        changes = {change.name: change.value for change in parameters if change.name in settings}
        values = {name: node.get_parameter(name).value for name in settings}
        return _attempt(node, lambda: apply(declaring(**values | changes)) if changes else None)

    node.add_on_set_parameters_callback(on_set)
    return first


class LiveParameters:
    """The tracker's parameters. A value that the user gave stays when the preset changes.

    `apply` refuses by raising ValueError.
    """

    def __init__(self, node: Node, apply: Callable[[TrackerConfig, NodeSettings], None]) -> None:
        self._node, self._apply = node, apply
        self._chosen = _given(node, PARAMETERS)
        self._showing = False
        self._stale = False
        apply(*resolve(self._chosen))
        for name, value in self._effective().items():
            _declare(node, PARAMETERS[name], value, read_only=False)
        node.add_on_set_parameters_callback(self._on_set)

    def show_effective(self) -> None:
        """Make `ros2 param get` agree with the tracker. Humble has no hook after a change."""
        if self._stale:
            self._showing = True
            shown = [Parameter(name, value=value) for name, value in self._effective().items()]
            self._node.set_parameters_atomically(shown)
            self._showing = self._stale = False

    def _effective(self) -> dict[str, Any]:
        config, settings = resolve(self._chosen)
        preset = PARAMETERS["preset"]
        return {
            "preset": preset.check(self._chosen.get("preset", preset.default)),
            **dataclasses.asdict(config),
            **dataclasses.asdict(settings),
        }

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        changes = {change.name: change.value for change in parameters if change.name in PARAMETERS}

        def change() -> None:
            if changes and not self._showing:
                self._apply(*resolve({**self._chosen, **changes}))
                self._chosen.update(changes)
                self._stale = True

        return _attempt(self._node, change)


def _attempt(node: Node, change: Callable[[], None]) -> SetParametersResult:
    try:
        change()
    except ValueError as error:
        node.get_logger().warning(f"Parameter change refused: {error}")
        return SetParametersResult(successful=False, reason=str(error))
    return SetParametersResult(successful=True)


def _given(node: Node, settings: Mapping[str, Setting], strict: bool = False) -> dict[str, Any]:
    """What files and arguments set. rclpy has no public list that includes misspelt names."""
    given = {name: parameter.value for name, parameter in node._parameter_overrides.items()}
    full_name = node.get_fully_qualified_name()
    # Under launch, -p is how an including file's SetParameter reaches every node.
    typed = list(entries(sys.argv, "/**" if is_tethered() else full_name))
    found = complaints(given, settings, full_name, typed)
    if strict and (refusal := next((each for each in found if each.certain), None)):
        raise ValueError(refusal.text)
    for complaint in found:
        node.get_logger().warning(complaint.text)
    return {name: value for name, value in given.items() if name in settings}


def _declare(node: Node, declared: Setting, value: Any, read_only: bool) -> None:
    # Dynamic typing lets 50 stand for 50.0; the setting does the checking.
    descriptor = ParameterDescriptor(
        description=declared.meaning,
        additional_constraints=declared.allowed,
        dynamic_typing=True,
        read_only=read_only,
    )
    if declared.low is not None and declared.high is not None:
        ends = {"from_value": declared.type(declared.low), "to_value": declared.type(declared.high)}
        if declared.type is int:
            descriptor.integer_range = [IntegerRange(**ends, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(**ends)]
    node.declare_parameter(declared.name, value, descriptor, ignore_override=True)
