"""Write config/tracker.yaml and docs/parameters.md from the settings' declarations."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path

from kcf_ros.control.settings import FOLLOW_SETTINGS
from kcf_ros.core.config import PRESET, PRESETS, SETTINGS, TrackerConfig
from kcf_ros.core.settings import Setting
from kcf_ros.engine.settings import NODE_SETTINGS

ROOT = Path(__file__).parents[1]


def shown(value: object) -> str:
    return value if value and isinstance(value, str) else json.dumps(value)


def parameter_file() -> str:
    lines = [
        "# Applies under any node name and namespace. A value that you set outranks the preset's,",
        "# so the others stay commented out; they show the defaults of `robust`.",
        "/**:",
        "  ros__parameters:",
    ]
    for each in (PRESET, *SETTINGS.values(), *NODE_SETTINGS.values(), *FOLLOW_SETTINGS.values()):
        if each is FOLLOW_SETTINGS["gain"]:
            lines += ["    # The rest are kcf_follow's.", ""]
        active = "" if each is PRESET else "# "
        lines += [
            f"    # {each.meaning}",
            f"    # Takes {each.allowed}.",
            f"    {active}{each.name}: {shown(each.default)}",
            "",
        ]
    return "\n".join(lines)


def table(header: list[str], rows: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def described(settings: Iterable[Setting]) -> str:
    rows = ((f"`{s.name}`", f"`{shown(s.default)}`", s.allowed, s.meaning) for s in settings)
    return table(["Parameter", "Default", "Takes", "Meaning"], rows)


def page() -> str:
    presets = [dataclasses.asdict(TrackerConfig.from_preset(name)) for name in PRESETS]
    by_preset = ([f"`{name}`", *(shown(values[name]) for values in presets)] for name in SETTINGS)
    return f"""# Parameters

<!-- Written by `make reference`. -->

Every parameter can change while the node runs. A request applies whole or not at all, and a whole
number may stand for a float. A value that you set stays when the preset changes.

## The tracker

These are also the fields of `TrackerConfig` and the options of `kcf track`. `update_rate` and
`min_score` apply at once. The others need a new model, which is made on the next frame with the
target visible; the target keeps its id.

{described((PRESET, *SETTINGS.values()))}

## Presets

{table(["Setting", *(f"`{name}`" for name in PRESETS)], by_preset)}

`assisted` needs [ONNX Runtime and the network's files](install.md#the-assisted-preset). If one is
missing or wrong, the node exits at the start with a line that says what to do. A live change is
refused with that line, and the track goes on. All targets share one network.

## The node

{described(NODE_SETTINGS.values())}

## The follower

These are `kcf_follow`'s, and may stand in the tracker's file.
[Its own page](follower.md) shows their use.

{described(FOLLOW_SETTINGS.values())}
"""


FILES = {ROOT / "config/tracker.yaml": parameter_file, ROOT / "docs/parameters.md": page}

if __name__ == "__main__":
    for path, write in FILES.items():
        path.write_text(write())
