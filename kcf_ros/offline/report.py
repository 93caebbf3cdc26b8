"""A benchmark's results as a table, JSON and plots."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..extras import require
from .bench import Results
from .measures import DISTANCES, OVERLAPS, mean_of

_COLUMNS = ("auc", "precision", "held", "wrong", "ms", "mean_ms", "p99_ms")


def means(results: Results) -> dict[str, dict[str, np.ndarray]]:
    return {name: mean_of(list(by_sequence.values())) for name, by_sequence in results.items()}


def table(results: Results) -> str:
    width = max(map(len, ("tracker", *results)))
    lines = ["tracker".ljust(width) + "".join(f"{column:>11}" for column in _COLUMNS)]
    for name, figures in means(results).items():
        lines.append(name.ljust(width) + "".join(f"{figures[key]:11.3f}" for key in _COLUMNS))
    return "\n".join(lines)


def as_json(results: Results, skipped: dict[str, str]) -> str:
    def plain(figures: dict[str, np.ndarray]) -> dict[str, Any]:
        return {key: None if np.isnan(v).any() else v.tolist() for key, v in figures.items()}

    trackers = {
        name: {
            "mean": plain(mean),
            "sequences": {sequence: plain(figures) for sequence, figures in results[name].items()},
        }
        for name, mean in means(results).items()
    }
    return json.dumps({"format": 1, "trackers": trackers, "skipped": skipped}, indent=1)


def blank_figure() -> Any:
    plotting = require("matplotlib.figure", "--plot", "matplotlib")
    return plotting.Figure(figsize=(11, 4.4), constrained_layout=True)


def save_plots(results: Results, figure: Any, path: Path) -> None:
    """The success and precision plots, side by side."""
    plots = (
        ("Success (AUC)", "Overlap above", OVERLAPS, "success_curve", "auc"),
        ("Precision (at 20 px)", "Centre within, px", DISTANCES, "precision_curve", "precision"),
    )
    for axes, (title, label, thresholds, curve, key) in zip(
        figure.subplots(1, 2), plots, strict=True
    ):
        lines, names = [], []
        for name, mean in means(results).items():
            lines += axes.plot(thresholds, mean[curve], "--" if name.startswith("opencv") else "-")
            # A file's name is text, not Matplotlib's mathematics.
            names.append(f"{mean[key]:.3f}  {name}".replace("$", r"\$"))
        axes.set(title=title, xlabel=label, ylabel="Share of frames", ylim=(0, 1))
        axes.margins(x=0)
        axes.grid(alpha=0.3)
        axes.legend(lines, names, fontsize="small")
    figure.savefig(path, dpi=100)
