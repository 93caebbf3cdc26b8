"""The table of a comparison, and the losses that fail a gate."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from .figures import Figures
from .intervals import BySubject, Interval, differences, interval
from .measures import gain_sign
from .scenarios import SCENARIOS, WITH_DETECTOR, WITH_SIMULATED

# A gate looks at some 60 figures. At the table's confidence, chance alone would fail most changes.
SHOWN, GATED = 0.9, 0.995
_FIRST = "auc", "held", "wrong", "overlap"


def table(by_tracker: Mapping[str, Figures]) -> str:
    """Each tracker's figures, and each later one's differences from the first."""
    names, every = list(by_tracker), [_with_gains(each) for each in by_tracker.values()]
    header = ["Scenario", "Figure", "Recordings", "Runs", names[0]]
    rows = [header + [title for name in names[1:] for title in (name, "Difference")]]
    for scenario, name in _rows(every):
        first, *others = columns = [each.get(scenario, {}).get(name, {}) for each in every]
        counted = next(filter(None, columns))
        counts = interval(counted, SHOWN).recordings, sum(each.runs for each in counted.values())
        row = [scenario, name, *map(str, counts), _cell(first)]
        for other in others:
            row += _cell(other), _difference_cell(differences(other, first), name)
        rows.append(row)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def losses(figures: Figures, baseline: Figures) -> Iterator[str]:
    """A line for each figure of the baseline that is missing, or worse beyond its interval."""
    figures = _with_gains(figures)
    for scenario, by_name in _with_gains(baseline).items():
        for name, before in by_name.items():
            if not gain_sign(name):
                continue
            change = interval(differences(figures.get(scenario, {}).get(name, {}), before), GATED)
            if not change.recordings:
                yield f"{scenario}, {name}: not measured"
            elif change.sign == -gain_sign(name):
                yield f"{scenario}, {name}: {_text(change, '+')}"


def _with_gains(figures: Figures) -> Figures:
    """Adds what a detector changes in the same runs, as a scenario of its own."""
    gains = {}
    for scenario, by_name in figures.items():
        if scenario.endswith((WITH_DETECTOR, WITH_SIMULATED)):
            alone = figures[scenario.split()[0]]
            gains[f"{scenario}: gain"] = {
                name: differences(by_subject, alone[name])
                for name, by_subject in by_name.items()
                if gain_sign(name)
            }
    return figures | gains


def _rows(every: list[Figures]) -> list[tuple[str, str]]:
    def order(row: tuple[str, str]) -> tuple[int, str, int, str]:
        scenario, name = row
        rank = _FIRST.index(name) if name in _FIRST else len(_FIRST)
        return SCENARIOS.index(scenario.split()[0]), scenario, rank, name

    found = {(scenario, name) for each in every for scenario in each for name in each[scenario]}
    return sorted(found, key=order)


def _cell(figures: BySubject) -> str:
    return _text(interval(figures, SHOWN)) if figures else ""


def _difference_cell(changes: BySubject, name: str) -> str:
    if not changes:
        return ""
    change = interval(changes, SHOWN)
    verdict = {1: " better", -1: " worse", 0: " *"}[change.sign * gain_sign(name)]
    return _text(change, "+") + verdict * bool(change.sign)


def _text(found: Interval, sign: str = "") -> str:
    return f"{found.mean:{sign}.3f} ± {found.half_width:.3f}"
