"""Declare a setting once, with its default, range and meaning, and check values against it."""

from __future__ import annotations

import dataclasses
import difflib
import numbers
from collections.abc import Iterable
from typing import Any, TypeVar

Value = TypeVar("Value", bool, int, float, str)


@dataclasses.dataclass(frozen=True)
class Setting:
    """What ROS parameters, command-line options and reference tables are derived from."""

    name: str
    default: Any
    meaning: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()

    @property
    def type(self) -> type:
        return type(self.default)

    @property
    def allowed(self) -> str:
        """The accepted values, in words."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.type is bool:
            return "true or false"
        if self.type is str:
            return "text"
        kind = "a whole number" if self.type is int else "a number"
        return f"{kind} from {self.low:g} to {self.high:g}"

    def check(self, value: object) -> Any:
        """Return the value in the setting's own type and spelling, or raise ValueError."""
        if self.choices:
            for choice in self.choices:
                if isinstance(value, str) and _terms(value) == _terms(choice):
                    return choice
        elif self.type is bool:
            if str(value).lower() in ("true", "false"):
                return str(value).lower() == "true"
        elif self.type is str:
            if isinstance(value, str):
                return value
        elif (number := self._number(value)) is not None:
            return number
        raise ValueError(f"{self.name} must be {self.allowed}, not {value!r}")

    def _number(self, value: object) -> float | None:
        # Text counts because YAML 1.1 reads 1e-4 as text.
        if isinstance(value, bool) or not isinstance(value, (numbers.Real, str)):
            return None
        try:
            number = float(value)
        except (ValueError, OverflowError):
            return None
        assert self.low is not None and self.high is not None
        if not self.low <= number <= self.high:
            return None
        if self.type is int:
            return int(number) if number.is_integer() else None
        return number


def _terms(choice: str) -> list[str]:
    """`Color + HOG` names the same choice as `hog+color`."""
    return sorted(term.strip() for term in choice.lower().split("+"))


def setting(
    default: Value,
    meaning: str,
    low: float | None = None,
    high: float | None = None,
    choices: Iterable[str] = (),
) -> Value:
    """A dataclass field that carries its declaration. Numbers need `low` and `high`."""
    declared = {"meaning": meaning, "low": low, "high": high, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=declared)


def settings_of(declaring: Any) -> dict[str, Setting]:
    """The settings of a dataclass, by name."""
    return {
        field.name: Setting(field.name, _plain(field.default), **field.metadata)
        for field in dataclasses.fields(declaring)
    }


def _plain(default: Any) -> Any:
    return float(default) if isinstance(default, float) else default


def check_fields(instance: Any) -> None:
    """Check and tidy every field of a frozen dataclass; for its `__post_init__`."""
    for name, declared in settings_of(instance).items():
        object.__setattr__(instance, name, declared.check(getattr(instance, name)))


def nearest(name: str, names: Iterable[str]) -> str:
    """A sentence that suggests the name that was probably meant, or nothing."""
    matches = difflib.get_close_matches(name.lower(), list(names), n=1)
    return f" Did you mean '{matches[0]}'?" if matches else ""
